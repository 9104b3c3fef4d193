"""HESTIA: the factors that order relevant memories.

score = relevance x (1 - shadow)^2 x vitality x utility x age x importance x scope
"""

from __future__ import annotations

from math import prod

from ember_core import quickjson
from ember_core.memory.record import MEMORIES
from ember_core.recall.scorer import closeness, rescaled
from ember_core.search.hybrid import cosines
from ember_core.text.terms import overlap, query_terms
from ember_core.text.times import DAY, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypedDict

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.recall.relevance import Match, Matcher
    from ember_core.settings.recall import RankingSettings

    class Via(TypedDict):
        id: str
        kind: str
        outgoing: bool
        depth: int


HALVING = 1.3  # relevance halves with each so much that a match scores below the best
SHADOWS_AMONG = 40  # best matches, which are compared pair by pair


class Recalled:
    """A judged memory with its `factors`, whose product is its `score`.

    `match` says how well it matches the query, from 0 to 1. One that a link led to has `via` instead.
    """

    def __init__(
        self, memory: Memory, factors: dict[str, float], via: Via | None = None, found: Match | None = None
    ) -> None:
        self.memory, self.factors, self.via = memory, factors, via
        self.score = prod(factors.values())
        self.match = closeness(found.margin) if found else None
        self.is_close = bool(found and found.margin >= 0)
        self.part = found.part if found else 0

    def report(self, explain: bool = False) -> dict[str, Any]:
        report = {**self.memory.report(), "score": _rounded(self.score), "match": self.match, "via": self.via}
        if explain:
            report["factors"] = {name: _rounded(factor) for name, factor in self.factors.items()}
        return report


def _rounded(number: float) -> float:
    return float(f"{number:.4g}")


def scored(project: Project, matcher: Matcher, found: Sequence[tuple[Match, Memory]]) -> list[Recalled]:
    """Servable matches, given best first, with their factors and in the same order."""
    standing = standings(project, matcher.model, [memory for _, memory in found])
    shadows = _shadows(project, matcher, found[:SHADOWS_AMONG])
    results = []
    for match, memory in found:
        relevance = 2 ** ((match.margin - found[0][0].margin) / HALVING)
        shadow = (1 - shadows.get(memory.key, 0)) ** 2
        factors = {"relevance": relevance, "shadow": shadow, **standing[memory.key]}
        results.append(Recalled(memory, factors, found=match))
    return results


def standings(project: Project, model: str, memories: Sequence[Memory]) -> dict[int, dict[str, float]]:
    """By key, the factors that do not depend on the query."""
    settings, keys = project.settings.ranking, [memory.key for memory in memories]
    sql = "SELECT memory, utility FROM memory_use WHERE memory IN (SELECT value FROM json_each(?))"
    utility = dict(project.db.execute(sql, (quickjson.dumps(keys),)))
    vitality = _vitality(project, model, keys)
    return {
        memory.key: {
            "vitality": 1 + settings.vitality_weight * vitality.get(memory.key, 0),
            "utility": 1 + settings.utility_weight * utility.get(memory.key, 0),
            "age": _age(settings, memory),
            "importance": 1 + settings.importance_weight * (2 * memory.importance - 1),
            "scope": settings.global_scope if memory.scope == "global" else 1.0,
        }
        for memory in memories
    }


def _age(settings: RankingSettings, memory: Memory) -> float:
    days = 0 if memory.pinned else max(now() - memory.created_at, 0) / DAY
    half_life: float = getattr(settings.half_life, memory.kind)
    return 1 - settings.age_weight * (1 - 2 ** (-days / half_life))


def _vitality(project: Project, model: str, keys: list[int]) -> dict[int, float]:
    """The vitality of the region whose centre is nearest to each memory."""
    sql = "SELECT vitality, centre FROM regions WHERE workspace = ? AND model = ?"
    regions = list(project.db.execute(sql, (project.workspace.id, model)))
    if not regions:
        return {}
    nearness = cosines(project.db, MEMORIES.table, model, [centre for _, centre in regions], keys)
    return {key: regions[row.index(max(row))][0] for key, row in nearness.items()}


def coverage(settings: RankingSettings, similarity: float) -> float:
    """How far one memory covers another, from 0 to 1."""
    share = (similarity - settings.shadow_start) / (settings.shadow_full - settings.shadow_start)
    return min(max(share, 0), 1)


def _shadows(project: Project, matcher: Matcher, found: Sequence[tuple[Match, Memory]]) -> dict[int, float]:
    """A newer memory covers an older only if it has the query's words too.

    One sentence about two services is nearly the same vector, but only one of them answers the query.
    """
    settings, shadows = project.settings.ranking, dict[int, float]()
    if len(found) < 2:
        return shadows
    similarity = Similarities(project, matcher.model, matcher.chance.baseline, [m for _, m in found])
    for match, older in found:
        covering = [
            similarity.between(older, newer)
            for rival, newer in found
            if (newer.created_at, newer.key) > (older.created_at, older.key)
            and rival.signals["words"] >= match.signals["words"] - 1e-9
        ]
        shadows[older.key] = settings.shadow_weight * coverage(settings, max(covering, default=0))
    return shadows


class Similarities:
    """How alike a few memories are: by cosine, or without vectors by the share of terms in common."""

    def __init__(self, project: Project, model: str, baseline: float, memories: Sequence[Memory]) -> None:
        vectors = MEMORIES.vectors(project.db, model, [memory.key for memory in memories])
        table = cosines(project.db, MEMORIES.table, model, list(vectors.values()), vectors) if vectors else {}
        self._cosines = {key: dict(zip(vectors, row, strict=True)) for key, row in table.items()}
        self._baseline = baseline
        self._terms: dict[int, set[str]] = {}

    def between(self, first: Memory, second: Memory) -> float:
        if first.key in self._cosines and second.key in self._cosines:
            return rescaled(self._cosines[first.key][second.key], self._baseline)
        for memory in (first, second):
            if memory.key not in self._terms:
                self._terms[memory.key] = set(query_terms(memory.text))
        return overlap(self._terms[first.key], self._terms[second.key])
