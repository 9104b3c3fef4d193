"""Whether the store holds something already: as a memory, as a proposal, or as one that was turned down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ember_core.archive.record import Turn
from ember_core.embedding.models import EmbeddingError
from ember_core.learning.quotes import is_quoted
from ember_core.memory import queries
from ember_core.memory.lessons import is_users_word, lesson_of, origin_of
from ember_core.memory.record import MEMORIES, Memory
from ember_core.memory.vectors import LIVE
from ember_core.memory.verdicts import judged
from ember_core.project.project import Project
from ember_core.search.hybrid import Search
from ember_core.text.statements import opposition, repeats, restates, says
from ember_core.text.terms import query_terms

CANDIDATES = 10
DROPPED_MARGIN = 0.1  # what was rejected must not come back even in quite different words


@dataclass
class Kin:
    """The memories that bear on a new one, the nearest first. All but the retired are active or pending."""

    same: list[Memory] = field(default_factory=list)  # they hold what it says
    lesser: list[Memory] = field(default_factory=list)  # it says all that they do, and more or better
    opposed: list[Memory] = field(default_factory=list)
    unsure: list[Memory] = field(default_factory=list)  # they may be opposed
    retired: list[Memory] = field(default_factory=list)  # they held what it says


def kin_of(project: Project, new: Memory, files: Sequence[str], besides: Sequence[Memory]) -> Kin:
    """How a lesson stands to what is stored. It was made from those `besides`, so it is bound to be near them."""
    lesson = lesson_of(new)
    if lesson and lesson["key"]:
        return _kin_by_key(project, new, lesson["key"])
    kin = Kin()
    for old, cosine in like(project, new.text, "kind != 'handoff'"):
        if not _meet(old, new) or (files and old.files and set(files).isdisjoint(old.files)):
            continue
        cosine = 0.0 if any(old.id == source.id for source in besides) else cosine
        if old.status not in LIVE:
            margin = DROPPED_MARGIN * (old.status in ("rejected", "forgotten"))
            is_own_wording = origin_of(new) == "typed"  # the user means the difference; a model only rewords
            kin.retired += [old] * says(old.text, new.text, 0.0 if is_own_wording else cosine + margin)
        elif relation := _relation(project, old, new, cosine):
            getattr(kin, relation).append(old)
            if relation == "same" and _is_users_wording(old, new):
                kin.lesser.append(old)
    return kin


def counts_as_known(new: Memory) -> tuple[str, ...]:
    """The statuses of a memory that makes a lesson needless. One that waits must not hold up the user's words."""
    return ("active",) if new.status == "active" and origin_of(new) in ("typed", "command") else LIVE


def _is_users_wording(old: Memory, new: Memory) -> bool:
    """Whether the user has now said all that a model had written. Their wording is worth more."""
    return origin_of(new) == "typed" and not is_users_word(old) and says(new.text, old.text)


def _kin_by_key(project: Project, new: Memory, key: str) -> Kin:
    clause = "workspace = ? AND details ->> '$.lesson.key' = ? ORDER BY key DESC"
    found = list(queries.select(project.db, clause, [project.workspace.id, key]))
    live = [old for old in found if old.status in LIVE]
    return Kin(
        same=[old for old in live if old.status in counts_as_known(new)],
        lesser=[old for old in live if old.content != new.content or old.status not in counts_as_known(new)],
        retired=[old for old in found if old.status not in LIVE][:1],
    )


def _meet(old: Memory, new: Memory) -> bool:
    """Whether the old one applies wherever the new one does, and is the same sort of thing."""
    reaches = old.scope in ("global", new.scope) or (old.scope, new.scope) == ("workspace", "branch")
    is_elsewhere = old.scope == "branch" and old.branch != new.branch
    return reaches and not is_elsewhere and (old.kind == "question") == (new.kind == "question")


def _relation(project: Project, old: Memory, new: Memory, cosine: float) -> str:
    """The name of the list in `Kin` that a live memory belongs to, if any."""
    stance = opposition(old.text, new.text, cosine)
    if stance == "changed":  # one sitting's notes that differ in a number or a name are mostly a list
        return "opposed" if origin_of(new) == "typed" or old.session != new.session else "unsure"
    if stance:
        return stance
    if repeats(old.text, new.text, cosine) or _is_same_saying(old, new, cosine):
        is_served = old.content == new.content or not _is_withheld(project, old)
        return "same" if is_served and old.status in counts_as_known(new) else "lesser"
    return "lesser" if repeats(new.text, old.text, 0.0) else ""


def _is_withheld(project: Project, memory: Memory) -> bool:
    """A lesson must not vanish into a memory that is stale or has expired."""
    return judged(project, [memory])[0].freshness == "stale" or not queries.is_in_force(project, memory)


def _is_same_saying(old: Memory, new: Memory, cosine: float) -> bool:
    """Whether a model has put into its own words a sentence of the user's that the hook kept."""
    typed, model = (old, new) if origin_of(old) == "typed" else (new, old)
    kept, written = lesson_of(old), lesson_of(model)
    if not (kept and written and origin_of(typed) == "typed" and written["origin"] in ("agent", "model")):
        return False
    is_about_it = written["answers_user"] and restates(typed.text, written["quote"], 0.0)
    return is_about_it and new.session in kept["sessions"] and restates(typed.text, model.text, cosine)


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
        vectors = embedder.request([text], hurried=project.deadline is not None)() if embedder else []
        hits = search.hits(embedder.tag if embedder else "", vectors, CANDIDATES)
    except EmbeddingError as error:
        project.embedding_failed(error)
        hits = search.hits("", [], CANDIDATES)
    found = queries.by_keys(project.db, [hit.key for hit in hits])
    return ((found[hit.key], max(hit.cosines, default=0.0)) for hit in hits if hit.key in found)
