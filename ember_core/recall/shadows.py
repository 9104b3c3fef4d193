"""Finding the memories that a newer one says over again, for the dream cycle to offer for archiving.

Ranking needs none of this: it compares a query's own matches.
"""

import time

from ember_core.memory import queries
from ember_core.memory.record import MEMORIES, Memory
from ember_core.memory.verdicts import judged
from ember_core.project.project import Project
from ember_core.recall.calibration import active_keys
from ember_core.recall.hestia import Similarities, coverage
from ember_core.recall.thresholds import Thresholds, rescaled
from ember_core.store.connection import read_meta, write_meta
from ember_core.text.times import DAY, now

ALMOST_WHOLLY = 0.85
UNUSED_FOR = 30 * DAY
BLOCK = 1000  # vectors compared at once


def learn_shadows(project: Project, model: str, deadline: float) -> int:
    """Compare the memories added since the last time with all before them. Returns the pairs found."""
    cursor, keys = f"shadows_through:{project.workspace.id}:{model}", active_keys(project)
    through, found = read_meta(project.db, cursor) or 0, 0
    added = [key for key in keys if key > through]
    for start in range(0, len(added), BLOCK):
        block = added[start : start + BLOCK]
        vectors = MEMORIES.vectors(project.db, model, block)
        if len(vectors) < len(block) or time.monotonic() > deadline:
            break
        pairs = _twins(project, model, vectors, [key for key in keys if key < block[-1]])
        with project.db:
            project.db.executemany(
                "INSERT OR IGNORE INTO shadows SELECT a.key, b.key FROM memories a, memories b"
                " WHERE a.key IN (?1, ?2) AND b.key IN (?1, ?2) AND (a.created_at, a.key) < (b.created_at, b.key)",
                pairs,
            )
            write_meta(project.db, cursor, block[-1])
        found += len(pairs)
    return found


def _twins(
    project: Project, model: str, added: dict[int, bytes], earlier: list[int]
) -> list[tuple[int, int]]:
    """For each earlier memory, the added one that is most like it, if that is nearly the same."""
    import numpy as np

    from ember_core.recall.regions import matrix

    baseline, pairs = Thresholds(project, model, None).baseline, []
    added_keys, added_vectors = np.array(list(added)), matrix(added.values())
    for start in range(0, len(earlier), BLOCK):
        if vectors := MEMORIES.vectors(project.db, model, earlier[start : start + BLOCK]):
            nearness = matrix(vectors.values()) @ added_vectors.T
            nearness[np.array(list(vectors))[:, None] >= added_keys] = -1
            for key, at, best in zip(vectors, nearness.argmax(axis=1), nearness.max(axis=1), strict=True):
                if coverage(project.settings.ranking, rescaled(float(best), baseline)) >= ALMOST_WHOLLY:
                    pairs.append((key, int(added_keys[at])))
    return pairs


def shadowed(project: Project) -> list[tuple[Memory, Memory]]:
    """Unpinned memories long unused, each with a newer active one that almost wholly covers it."""
    if not project.embedder:
        return []
    model = project.embedder.tag
    found = project.db.execute(
        "SELECT older, newer FROM shadows JOIN memories ON key = older LEFT JOIN memory_use ON memory = older"
        " WHERE workspace = ?1 AND status = 'active' AND NOT pinned AND created_at < ?2"
        " AND coalesce(used_at, 0) < ?2 AND coalesce(served_at, 0) < ?2 ORDER BY older, newer",
        (project.workspace.id, now() - UNUSED_FOR),
    )
    rows = list(found)
    memories = queries.by_keys(project.db, {key for row in rows for key in row})
    baseline, pairs = Thresholds(project, model, None).baseline, {}
    for older, newer in ((memories[first], memories[second]) for first, second in rows):
        similarity = Similarities(project, model, baseline, [older, newer]).between(older, newer)
        is_covered = coverage(project.settings.ranking, similarity) >= ALMOST_WHOLLY
        if is_covered and _can_stand_in(project, newer, older):
            pairs[older.key] = (older, newer)
    return list(pairs.values())


def _can_stand_in(project: Project, newer: Memory, older: Memory) -> bool:
    """Whether the newer memory is recalled wherever the older is, and for as long."""
    same_branch = older.scope == "branch" and older.branch == newer.branch
    as_wide = newer.scope == "global" or (
        older.scope != "global" and (newer.scope != "branch" or same_branch)
    )
    as_lasting = not newer.expires_at or bool(older.expires_at and older.expires_at <= newer.expires_at)
    return newer.status == "active" and as_wide and as_lasting and judged(project, [newer])[0].servable
