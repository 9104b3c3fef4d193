"""The gate: which memories, if any, a prompt needs."""

from __future__ import annotations

from ember_core.embedding.models import EmbeddingError
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.memory.verdicts import judged
from ember_core.search.hybrid import Search
from ember_core.text.terms import query_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence, Set

    from ember_core.memory.project import Project
    from ember_core.memory.record import Memory


class Gated:
    """The memories to serve, and the relevant ones that are stale."""

    def __init__(self, served: list[Memory], withheld: list[Memory]) -> None:
        self.served, self.withheld = served, withheld


def relevant(
    project: Project,
    prompt: str,
    *,
    files_in_play: Sequence[str] = (),
    exclude: Set[str] = frozenset(),
    most: int = 3,
) -> Gated:
    """The memories that a prompt needs, less those whose ids are in `exclude`."""
    terms, embedder, vectors = query_terms(prompt[:4000]), project.embedder, []
    try:
        vectors = embedder.embed([prompt]) if embedder else []
    except EmbeddingError as error:
        project.embedding_failed(error)
    search = Search(project.db, MEMORIES, terms, *queries.recallable(project))
    hits = {hit.key: hit for hit in search.hits(embedder.tag if embedder else "", vectors, 10)}
    scored = [
        (
            max(hits[key].cosines, default=0.25) + 0.08 * len(set(terms) & set(query_terms(memory.text))),
            key,
            memory,
        )
        for key, memory in queries.by_keys(project.db, hits).items()
        if memory.id not in exclude
    ]
    passed = judged(project, [memory for score, _, memory in sorted(scored, reverse=True) if score > 0.4])
    return Gated(
        [m for m in passed if m.servable][:most], [m for m in passed if m.freshness == "stale"][:most]
    )
