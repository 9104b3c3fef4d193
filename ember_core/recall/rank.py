"""Ranked recall: what `ember recall` and `memory_recall` return. It ranks, and does not gate."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.memory import queries
from ember_core.memory.verdicts import Checker
from ember_core.recall.hestia import Recalled, scored, standings
from ember_core.recall.relevance import Matcher
from ember_core.recall.situation import Situation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ember_core.memory.queries import Filter
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.recall.hestia import Via
    from ember_core.recall.relevance import Match

__all__ = ["MAX_DEPTH", "MAX_LIMIT", "Recalled", "recall"]

MAX_LIMIT, MAX_DEPTH = 1000, 5
SURPLUS = 15  # matches beyond the limit that HESTIA may lift into it
AS_GOOD = 0.5  # a match this near the best counts as relevant, even below the gate's threshold


def recall(
    project: Project,
    query: str,
    *,
    limit: int = 5,
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    depth: int = 0,
    withheld: list[Memory] | None = None,
) -> list[Recalled]:
    """The servable memories that best match a query; then up to `limit` more for each step along links.

    Relevant memories come before the others whatever their scores, so that no factor can hide one.
    The stale ones that match well are added to `withheld`.
    """
    _check(query, limit, depth)
    among = queries.recallable(project, kinds, tags)
    matcher = Matcher(project, Situation(query), among)
    with Checker(project) as checker:
        found, stale = _judged(project, matcher, checker, limit + SURPLUS)
        if withheld is not None:
            withheld += stale
        if not found:
            return []
        bar = min(found[0][0].margin - AS_GOOD, 0)
        relevant = {match.key for match, _ in found if match.margin >= bar}
        results = scored(project, matcher, found)
        results.sort(key=lambda each: (each.memory.key not in relevant, -each.score))
        level = results = results[:limit]
        for step in range(1, depth + 1):
            seen = {each.memory.id for each in results}
            reached = _linked(project, matcher.model, level, among, step)
            unseen = (each for each in reached if each.memory.id not in seen)
            servable = (each for each in unseen if checker.check(each.memory).servable)
            level = [each for _, each in zip(range(limit), servable, strict=False)]
            results = results + level
    return results


def _check(query: str, limit: int, depth: int) -> None:
    if not query.strip():
        raise EmberError("The query is empty. Say what to look for; `ember list` shows every memory.")
    if not 1 <= limit <= MAX_LIMIT:
        raise EmberError(f"The limit must be from 1 to {MAX_LIMIT:,}.")
    if not 0 <= depth <= MAX_DEPTH:
        raise EmberError(f"The depth must be from 0 to {MAX_DEPTH}.")


def _judged(
    project: Project, matcher: Matcher, checker: Checker, most: int
) -> tuple[list[tuple[Match, Memory]], list[Memory]]:
    """The best servable matches, and the good ones that were passed over as stale."""
    found, stale = [], []
    for match, memory in _candidates(project, matcher, most):
        if checker.check(memory).servable:
            found.append((match, memory))
            if len(found) == most:
                break
        elif match.margin >= 0 and memory.freshness == "stale":
            stale.append(memory)
    return sorted(found, key=lambda pair: -pair[0].margin), stale


def _candidates(project: Project, matcher: Matcher, most: int) -> Iterator[tuple[Match, Memory]]:
    for batch in matcher.batches(2 * most):
        for start in range(0, len(batch), most):
            matches = batch[start : start + most]
            memories = queries.by_keys(project.db, [match.key for match in matches])
            yield from ((match, memories[match.key]) for match in matches if match.key in memories)


def _linked(project: Project, model: str, level: list[Recalled], among: Filter, step: int) -> list[Recalled]:
    """The memories one link from `level`, either way. `related` links, which saving makes, come last."""
    relevance = {each.memory.id: each.factors["relevance"] for each in level}
    ids = quickjson.dumps(list(relevance))
    links = project.db.execute(
        "SELECT source, target, kind, 1 FROM links WHERE source IN (SELECT value FROM json_each(?1)) UNION ALL"
        " SELECT target, source, kind, 0 FROM links WHERE target IN (SELECT value FROM json_each(?1))",
        (ids,),
    )
    via: dict[str, Via] = {}
    for origin, other, kind, outgoing in sorted(
        links, key=lambda row: (row[2] == "related", -relevance[row[0]])
    ):
        via.setdefault(other, {"id": origin, "kind": kind, "outgoing": bool(outgoing), "depth": step})
    wanted = "key IN (SELECT memories.key FROM json_each(?) CROSS JOIN memories ON memories.id = value)"
    memories = list(
        queries.select(project.db, f"{wanted} AND +({among[0]})", [quickjson.dumps(list(via)), *among[1]])
    )
    standing, decay = standings(project, model, memories), project.settings.ranking.link_decay
    reached = [
        Recalled(
            m, {"relevance": relevance[via[m.id]["id"]] * decay, "shadow": 1.0, **standing[m.key]}, via[m.id]
        )
        for m in memories
    ]
    return sorted(reached, key=lambda each: (via[each.memory.id]["kind"] == "related", -each.score))
