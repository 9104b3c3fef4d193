"""Each new or edited memory with its nearest neighbours, once for each phase that asks."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ember_core.dream.run import Run
from ember_core.memory import queries
from ember_core.memory.links import NEIGHBOURS, neighbours
from ember_core.memory.record import Memory
from ember_core.project.project import Project

ISOLATED = "NOT EXISTS (SELECT 1 FROM links WHERE source = memories.id OR target = memories.id)"
BATCH = 200
BULK = 30  # from this many memories on, one matrix product beats a search for each

Near = list[tuple[Memory, float]]
Batch = list[tuple[Memory, Near]]


def uncompared(run: Run, project: Project, floor: float, only: str = "1") -> Iterator[Batch]:
    """Batches of active memories that the phase has not seen, with their neighbours from similarity `floor`.

    Those that fail the SQL condition `only` are passed over. Leaving a batch marks it as seen.
    """
    embedder = project.embedder
    stamp = f" {embedder.tag}" if embedder else ""  # a new model compares everything again
    rows: list[Any] = project.db.execute(
        f"SELECT key, content_hash || ?3, {only} FROM memories WHERE workspace = ?1 AND status = 'active'"
        " AND kind != 'handoff' AND NOT EXISTS (SELECT 1 FROM dream_compared c WHERE memory = key"
        " AND phase = ?2 AND c.content_hash = memories.content_hash || ?3)"
        " AND (?3 = '' OR key IN (SELECT key FROM memories_vectors WHERE model = ?4)) ORDER BY key DESC",
        (project.workspace.id, run.phase, stamp, stamp[1:]),
    ).fetchall()
    find = _by_matrix(project, stamp[1:], floor) if embedder and sum(row[2] for row in rows) >= BULK else None
    size = BATCH if find else BULK
    for start in run.in_time(range(0, len(rows), size)):
        batch = rows[start : start + size]
        memories = list(queries.by_keys(project.db, [key for key, _, wanted in batch if wanted]).values())
        near = find(memories) if find else [neighbours(project, memory) for memory in memories]
        yield [
            (m, [pair for pair in each if pair[1] >= floor]) for m, each in zip(memories, near, strict=True)
        ]
        with project.db:
            project.db.executemany(
                "INSERT OR REPLACE INTO dream_compared SELECT key, ?, ? FROM memories WHERE key = ?",
                [(run.phase, seen, key) for key, seen, _ in batch],
            )


def _by_matrix(project: Project, model: str, floor: float) -> Callable[[Sequence[Memory]], list[Near]]:
    import numpy as np

    where, bindings = queries.belonging(project, "active")
    keys, packed = [], bytearray()
    for key, vector in project.db.execute(
        "SELECT key, vector FROM memories JOIN memories_vectors USING (key)"
        f" WHERE {where} AND kind != 'handoff' AND model = ?",
        (*bindings, model),
    ):
        keys.append(key)
        packed += vector
    matrix = np.frombuffer(packed, np.float32).reshape(len(keys), -1)
    places = {key: place for place, key in enumerate(keys)}

    def find(memories: Sequence[Memory]) -> list[Near]:
        own = [places[memory.key] for memory in memories if memory.key in places]
        best: dict[int, list[tuple[int, float]]] = {}
        for place, cosines in zip(own, matrix[own] @ matrix.T, strict=True):
            cosines[place] = -1
            close = np.flatnonzero(cosines >= floor)
            closest = close[np.argsort(-cosines[close])[:NEIGHBOURS]]
            best[keys[place]] = [(keys[other], float(cosines[other])) for other in closest]
        found = queries.by_keys(project.db, {key for pairs in best.values() for key, _ in pairs})
        return [[(found[k], cosine) for k, cosine in best.get(m.key, []) if k in found] for m in memories]

    return find
