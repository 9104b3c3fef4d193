"""The gate: which memories, if any, a situation needs. The scorer alone admits them; HESTIA only orders them."""

from __future__ import annotations

import time

from ember_core.memory import queries
from ember_core.recall.relevance import Matcher
from ember_core.recall.scorer import closeness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Set

    from ember_core.memory.record import Memory
    from ember_core.project.events import Miss
    from ember_core.project.project import Project
    from ember_core.recall.relevance import Match
    from ember_core.recall.situation import Situation

DEPTH = 12
NEAR_BEST = 2.8  # a memory that scores this much less than its passage's best is left out
CONTENDERS = 3  # for each place, the memories that HESTIA chooses among


class Gated:
    """The memories to serve, the relevant ones that are stale, and if none is served, why.

    `parts` has, by id, where a long memory fits best.
    """

    def __init__(self) -> None:
        self.served: list[Memory] = []
        self.withheld: list[Memory] = []
        self.parts: dict[str, int] = {}
        self.miss: Miss | None = None


def relevant(
    project: Project,
    situation: Situation,
    *,
    held: Set[str] = frozenset(),
    is_known: Callable[[Memory], bool] = lambda _: False,
    given: float = 0,
    most: int = 3,
) -> Gated:
    """The memories that a situation needs.

    One that is `held` from an earlier prompt keeps its place, so that repeating a prompt does not bring ever
    weaker matches. One that `is_known` from the briefing or the client's own files takes no place.
    """
    gated = Gated()
    if not situation.has_subject:
        gated.miss = {"reason": "The prompt names no subject.", "nearest": None, "match": 0}
        return gated
    matcher = Matcher(project, situation, given=given)
    found, stale = _sifted(project, matcher, is_known, most)
    gated.served = [memory for memory in _ordered(project, matcher, found)[:most] if memory.id not in held]
    gated.withheld = [memory for memory in stale[:most] if memory.id not in held]
    gated.parts = {memory.id: match.part for match, memory in found}
    if not gated.served:
        gated.miss = _miss(project, matcher, stale)
    return gated


def _miss(project: Project, matcher: Matcher, stale: list[Memory]) -> Miss:
    if not (best := matcher.best):
        return {"reason": "No memory comes near the prompt.", "nearest": None, "match": 0}
    if best.margin < 0:
        reason = "The nearest memory does not match well enough."
    elif stale and stale[0].key == best.key:
        reason = "The nearest memory is withheld as outdated."
    else:
        reason = "The agent has the nearest memory already."
    nearest = project.db.execute("SELECT id FROM memories WHERE key = ?", (best.key,)).get
    return {"reason": reason, "nearest": nearest, "match": closeness(best.margin)}


def _sifted(
    project: Project, matcher: Matcher, is_known: Callable[[Memory], bool], most: int
) -> tuple[list[tuple[Match, Memory]], list[Memory]]:
    """The best matches over the bar that can be served, and the stale ones met on the way."""
    from ember_core.memory.verdicts import Checker  # this loads while the encoder is at work

    found: list[tuple[Match, Memory]] = []
    stale: list[Memory] = []
    best: dict[int, float] = {}  # by passage
    for batch in matcher.batches(DEPTH):
        if not (passing := [match for match in batch if match.margin >= 0]):
            break
        memories = queries.by_keys(project.db, [match.key for match in passing])
        with Checker(project) as checker:
            for match in passing:
                memory = memories.get(match.key)
                if not memory or match.margin < best.get(match.passage, 0) - NEAR_BEST or is_known(memory):
                    continue
                if checker.check(memory).servable:
                    best.setdefault(match.passage, match.margin)
                    found.append((match, memory))
                else:
                    stale.append(memory)
                if len(found) >= most * CONTENDERS:
                    break
        if found or len(passing) < DEPTH or (project.deadline and time.monotonic() > project.deadline):
            break
    return found, stale


def _ordered(project: Project, matcher: Matcher, found: list[tuple[Match, Memory]]) -> list[Memory]:
    """By score, but each request of a long prompt gets its best memory before any gets a second."""
    if len(found) < 2:
        return [memory for _, memory in found]
    from ember_core.recall.hestia import scored

    passage = {match.key: match.passage for match, _ in found}
    ranked = [each.memory for each in sorted(scored(project, matcher, found), key=lambda each: -each.score)]
    leaders = {passage[memory.key]: memory for memory in reversed(ranked)}
    return sorted(ranked, key=lambda memory: leaders[passage[memory.key]] is not memory)
