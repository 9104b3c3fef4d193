"""Vitality: a workspace's topics, found by k-means, and how much each has been used of late."""

import numpy as np

from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.project.project import Project
from ember_core.recall.calibration import Matrix, active_keys, evenly, matrix
from ember_core.text.times import DAY, now

SAMPLE = 4000
ROUNDS = 12
PER_REGION = 3  # memories, at the least
INJECTION = 0.2  # of a read or a citation


def learn_regions(project: Project, model: str) -> int:
    """Divide the memories into regions afresh, and return how many. None are needed until one is used."""
    heat = _heat(project)
    used = MEMORIES.vectors(project.db, model, heat)
    sample = MEMORIES.vectors(project.db, model, evenly(active_keys(project), SAMPLE)) if used else {}
    rows = []
    if count := min(project.settings.ranking.regions, -(-len(sample) // PER_REGION)):
        centres = _centres(matrix(sample.values()), count)
        nearest = (matrix(used.values()) @ centres.T).argmax(axis=1)
        totals = np.bincount(nearest, [heat[key] for key in used], len(centres))
        shares = totals / max(totals.max(), 1)
        rows = [
            (project.workspace.id, model, float(s), c.tobytes()) for s, c in zip(shares, centres, strict=True)
        ]
    with project.db:
        project.db.execute("DELETE FROM regions WHERE workspace = ?", (project.workspace.id,))
        project.db.executemany("INSERT INTO regions VALUES (?, ?, ?, ?)", rows)
    return len(rows)


def _heat(project: Project) -> dict[int, float]:
    """By key, how recently each of the last used memories was read, cited or injected."""
    where, bindings = queries.belonging(project, "active")
    rows = project.db.execute(
        "SELECT key, coalesce(used_at, 0) AS used, coalesce(served_at, 0) AS served FROM memory_use"
        f" CROSS JOIN memories ON key = memory WHERE {where} ORDER BY max(used, served) DESC LIMIT {SAMPLE}",
        bindings,
    )
    half_life = project.settings.ranking.vitality_days * DAY

    def warmth(moment: float) -> float:
        return 2 ** (min(moment - now(), 0) / half_life)

    return {key: warmth(used) + INJECTION * warmth(served) for key, used, served in rows}


def _centres(points: Matrix, count: int) -> Matrix:
    """Spherical k-means, begun from points far apart, so that the same store gives the same regions."""
    chosen, nearness = [0], points @ points[0]
    while len(chosen) < count:
        chosen.append(int(nearness.argmin()))
        nearness = np.maximum(nearness, points @ points[chosen[-1]])
    centres = points[chosen]
    for _ in range(ROUNDS):
        nearest = (points @ centres.T).argmax(axis=1)
        sums = np.stack([points[nearest == cell].sum(axis=0) for cell in np.unique(nearest)])
        centres = (sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)
    return centres
