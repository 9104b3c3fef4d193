"""The gate: which memories, if any, a prompt needs. Evidence alone admits them; HESTIA only orders them."""

from __future__ import annotations

import time

from ember_core.memory import queries
from ember_core.memory.verdicts import Checker
from ember_core.recall.hestia import scored
from ember_core.recall.passages import Prompt
from ember_core.recall.relevance import Evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence, Set
    from typing import TypedDict

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.recall.relevance import Match

    class Miss(TypedDict):
        reason: str
        nearest: str | None  # a memory's id
        match: float  # how well it matches, from 0 to 1


DEPTH = 12
NEAR_BEST = 0.22  # a memory with this much less evidence than its passage's best is left out
CONTENDERS = 3  # for each place, the memories that HESTIA chooses among
CROWD = 30  # so many closer matches that cannot be served distort how rare a word looks


class Gated:
    """The memories to serve, the relevant ones that are stale, and if none is served, why."""

    def __init__(self, served: list[Memory], withheld: list[Memory], miss: Miss | None) -> None:
        self.served, self.withheld, self.miss = served, withheld, miss


def relevant(
    project: Project,
    prompt: str,
    *,
    files_in_play: Sequence[str] = (),
    exclude: Set[str] = frozenset(),
    most: int = 3,
) -> Gated:
    """The memories that a prompt needs, less those whose ids are in `exclude`.

    An excluded memory keeps its place, so that repeating a prompt does not bring ever weaker matches.
    """
    read = Prompt(prompt)
    if read.is_filler:
        return Gated([], [], {"reason": "The prompt names no subject.", "nearest": None, "match": 0})
    evidence = Evidence(project, read, queries.recallable(project), files_in_play)
    with Checker(project) as checker:
        found, stale = _sifted(project, evidence, checker, most)
        if not found and len(crowd := _crowd(project, evidence, checker)) >= CROWD:
            evidence.disregard(crowd)
            found, _ = _sifted(project, evidence, checker, most)
    served = [memory for memory in _ordered(project, evidence, found)[:most] if memory.id not in exclude]
    withheld = [memory for memory in stale[:most] if memory.id not in exclude]
    return Gated(served, withheld, None if served else _miss(project, evidence, exclude))


def _miss(project: Project, evidence: Evidence, exclude: Set[str]) -> Miss:
    if not (best := evidence.best):
        return {"reason": "No memory comes near the prompt.", "nearest": None, "match": 0}
    nearest = project.db.execute("SELECT id FROM memories WHERE key = ?", (best.key,)).get
    if best.margin < 0:
        reason = "The nearest memory does not match well enough."
    elif nearest in exclude:
        reason = "The agent has the nearest memory already."
    else:
        reason = "The nearest memory is withheld as outdated."
    return {"reason": reason, "nearest": nearest, "match": round(1 / (1 + 2 ** (-20 * best.margin)), 2)}


def _sifted(
    project: Project, evidence: Evidence, checker: Checker, most: int
) -> tuple[list[tuple[Match, Memory]], list[Memory]]:
    """The best admitted matches that can be served, and the stale ones met on the way."""
    found: list[tuple[Match, Memory]] = []
    stale: list[Memory] = []
    best: dict[int, float] = {}
    for match, memory in _admitted(project, evidence, best):
        if checker.check(memory).servable:
            best.setdefault(match.passage, match.margin)
            found.append((match, memory))
        elif memory.freshness == "stale":
            stale.append(memory)
        if len(found) >= most * CONTENDERS:
            break
    return found, stale


def _crowd(project: Project, evidence: Evidence, checker: Checker) -> set[int]:
    """The closest matches that cannot be served. Without vectors, a crowd of them hides a valid match
    by making its words look common."""
    ranked, crowd = evidence.by_words_alone(), set[int]()
    servable, start, size = 0, 0, DEPTH
    while len(ranked) >= CROWD and (keys := ranked[start : start + size]) and not _is_late(project):
        memories = queries.by_keys(project.db, evidence.eligible(keys))
        for key in keys:
            if key not in memories or not checker.check(memories[key]).servable:
                crowd.add(key)
            elif (servable := servable + 1) == CONTENDERS:
                return crowd
        start, size = start + size, min(2 * size, 1000)
    return crowd


def _is_late(project: Project) -> bool:
    return project.deadline is not None and time.monotonic() > project.deadline


def _admitted(project: Project, evidence: Evidence, best: dict[int, float]) -> Iterator[tuple[Match, Memory]]:
    """Matches over the threshold. `best` is the caller's record of each passage's best servable margin."""
    for batch in evidence.batches(DEPTH):
        passing = [match for match in batch if match.margin >= 0]
        memories = queries.by_keys(project.db, [match.key for match in passing])
        for match in passing:
            if match.key in memories and match.margin >= best.get(match.passage, 0) - NEAR_BEST:
                yield match, memories[match.key]
        if best or len(passing) < DEPTH or _is_late(project):
            return


def _ordered(project: Project, evidence: Evidence, found: list[tuple[Match, Memory]]) -> list[Memory]:
    """By score, but each request of a long prompt gets its best memory before any gets a second."""
    if len(found) < 2:
        return [memory for _, memory in found]
    passage = {match.key: match.passage for match, _ in found}
    ranked = [each.memory for each in sorted(scored(project, evidence, found), key=lambda each: -each.score)]
    leaders = {passage[memory.key]: memory for memory in reversed(ranked)}
    return sorted(ranked, key=lambda memory: leaders[passage[memory.key]] is not memory)
