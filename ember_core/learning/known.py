"""Whether the store holds something already: as a memory, as a proposal, or as one that was turned down."""

from collections.abc import Iterator, Sequence

from ember_core.archive.record import Turn
from ember_core.embedding.models import EmbeddingError
from ember_core.learning.quotes import is_quoted
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES, Memory
from ember_core.project.project import Project
from ember_core.search.hybrid import Search
from ember_core.text.statements import says
from ember_core.text.terms import query_terms

CANDIDATES = 10
REJECTED_MARGIN = 0.1  # what was rejected must not come back even in quite different words


def is_known(project: Project, text: str, besides: Sequence[Memory] = ()) -> bool:
    """Whether a memory of any status says this. A handoff only retells its session, so it does not count.

    A text made from the memories `besides` is bound to be near them, so only their very words count.
    """
    sources = {memory.id for memory in besides}
    for memory, cosine in like(project, text, "kind != 'handoff'"):
        margin = REJECTED_MARGIN if memory.status == "rejected" else 0
        if says(memory.text, text, 0 if memory.id in sources else cosine + margin):
            return True
    return False


def is_echo(project: Project, turn: Turn, quote: str) -> bool:
    """Whether an agent's words only repeat a memory that it could have been given."""
    earlier = f"created_at < {turn.at!r} AND status != 'pending'"
    return turn.role != "user" and any(
        is_quoted(quote, memory.text) or says(memory.text, quote, cosine)
        for memory, cosine in like(project, quote, earlier)
    )


def like(
    project: Project, text: str, only: str, *, by_meaning: bool = True
) -> Iterator[tuple[Memory, float]]:
    """The memories nearest to a text, of any status, that pass the SQL condition; with a cosine, or 0."""
    where, bindings = queries.belonging(project, None)
    search = Search(project.db, MEMORIES, query_terms(text), f"{where} AND {only}", bindings)
    embedder = project.embedder if by_meaning and search.every_key != [] else None
    try:
        hits = search.hits(
            embedder.tag if embedder else "", embedder.embed([text]) if embedder else [], CANDIDATES
        )
    except EmbeddingError as error:
        project.embedding_failed(error)
        hits = search.hits("", [], CANDIDATES)
    found = queries.by_keys(project.db, [hit.key for hit in hits])
    return ((found[hit.key], max(hit.cosines, default=0.0)) for hit in hits if hit.key in found)
