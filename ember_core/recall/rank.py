"""Ranked recall: what `ember recall` and `memory_recall` return. It ranks, and does not gate."""

from __future__ import annotations

from ember_core.embedding.models import EmbeddingError
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.memory.verdicts import Checker
from ember_core.search.hybrid import Search, fuse
from ember_core.text.terms import query_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ember_core.memory.project import Project
    from ember_core.memory.record import Memory


class Recalled:
    def __init__(self, memory: Memory, factors: dict[str, float], via: dict[str, Any] | None = None) -> None:
        self.memory, self.factors, self.via = memory, factors, via
        self.score = 1.0
        for factor in factors.values():
            self.score *= factor

    def report(self, explain: bool = False) -> dict[str, Any]:
        report = {**self.memory.report(), "score": round(self.score, 4), "via": self.via}
        return {**report, "factors": self.factors} if explain else report


def recall(
    project: Project,
    query: str,
    *,
    limit: int = 5,
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    depth: int = 0,
) -> list[Recalled]:
    """The servable memories that best match a query, best first."""
    embedder, vectors = project.embedder, []
    try:
        vectors = embedder.embed([query]) if embedder else []
    except EmbeddingError as error:
        project.embedding_failed(error)
    search = Search(project.db, MEMORIES, query_terms(query), *queries.recallable(project, kinds, tags))
    hits = fuse(search.hits(embedder.tag if embedder else "", vectors, limit + 40))
    memories = queries.by_keys(project.db, [hit.key for hit in hits])
    found = []
    with Checker(project) as checker:
        for hit in hits:
            if len(found) < limit and checker.check(memories[hit.key]).servable:
                found.append(Recalled(memories[hit.key], {"relevance": 2 ** (hit.score - hits[0].score)}))
    return found
