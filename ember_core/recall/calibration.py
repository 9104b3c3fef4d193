"""Measuring what chance reaches in a store: how near do prompts that need nothing come to its memories?

That is the mean best cosine of the nearest fifth of the probes. It is raised where memories lie close together,
since being near one of them then says less. This takes seconds, so it is left to the worker and to imports.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ember_core import quickjson
from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import EmbeddingError
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.project.project import Project
from ember_core.recall.everyday import probes
from ember_core.recall.scorer import rescaled
from ember_core.store.connection import try_write
from ember_core.text.digest import digest

Matrix = NDArray[np.float32]

SMALLEST = 30  # memories; below this the default model needs no calibration
DRIFT = 0.2  # the share of a store that changes before it is calibrated again
BEST_SHARE = 0.2
SAMPLE, BLOCK = 200, 2000
EMBEDDED_SHARE = 0.9  # of the sample, before a model counts as having embedded the store
CROWDING_FROM, CROWDING_WEIGHT, CROWDING_RANGE = 0.5, 0.7, (-0.025, 0.09)


def calibrate(project: Project) -> None:
    """Calibrate the gate if the store has changed enough since the last time."""
    size, embedder = queries.count(project, "active"), project.embedder
    smallest = SMALLEST if project.settings.embedder == "minilm" else 1
    if embedder and size >= smallest and _is_due(project, embedder.tag, size):
        try:
            _measure(project, embedder)
        except EmbeddingError as error:
            project.embedding_failed(error)


def _is_due(project: Project, model: str, size: int) -> bool:
    sql = "SELECT size, newest FROM calibrations WHERE workspace = ? AND model = ?"
    before, newest = project.db.execute(sql, (project.workspace.id, model)).fetchone() or (0, 0)
    if abs(size - before) > DRIFT * before:
        return True
    where, bindings = queries.belonging(project, "active")
    sql = f"SELECT count(*) FROM memories NOT INDEXED WHERE key > ? AND {where}"
    return bool(project.db.execute(sql, (newest, *bindings)).get > DRIFT * before)


def active_keys(project: Project) -> list[int]:
    """The keys of this workspace's and the global active memories, oldest first."""
    where, bindings = queries.belonging(project, "active")
    sql = f"SELECT json_group_array(key) FROM memories WHERE {where}"
    return sorted(quickjson.loads(project.db.execute(sql, bindings).get))


def evenly(keys: list[int], most: int) -> list[int]:
    """At most `most` of the keys, spread over all of them."""
    return keys if len(keys) <= most else [keys[at * len(keys) // most] for at in range(most)]


def matrix(vectors: Iterable[bytes]) -> Matrix:
    return np.stack([np.frombuffer(vector, np.float32) for vector in vectors])


def _measure(project: Project, embedder: Embedder) -> None:
    keys = active_keys(project)
    sample = MEMORIES.vectors(project.db, embedder.tag, evenly(keys, SAMPLE))
    if not sample or len(sample) < EMBEDDED_SHARE * min(len(keys), SAMPLE):
        return
    asked = matrix(_probe_vectors(project, embedder, len(next(iter(sample.values())))))
    baseline = min(float((asked * np.roll(asked, len(asked) // 2, axis=0)).sum(axis=1).mean()), 0.99)
    best, neighbour = np.full(len(asked), baseline), np.full(len(sample), baseline)
    for start in range(0, len(keys), BLOCK):
        if block := MEMORIES.vectors(project.db, embedder.tag, keys[start : start + BLOCK]):
            stored = matrix(block.values()).T
            is_other = np.array(list(sample))[:, None] != np.array(list(block))
            best = np.maximum(best, (asked @ stored).max(axis=1))
            neighbour = np.maximum(neighbour, (matrix(sample.values()) @ stored * is_other).max(axis=1))
    chance = rescaled(float(np.sort(best)[-round(len(best) * BEST_SHARE) :].mean()), baseline)
    crowding = CROWDING_WEIGHT * (rescaled(float(np.median(neighbour)), baseline) - CROWDING_FROM)
    threshold = chance + float(np.clip(crowding, *CROWDING_RANGE))
    row = (project.workspace.id, embedder.tag, threshold, baseline, len(keys), keys[-1])
    sql = "INSERT OR REPLACE INTO calibrations VALUES (?, ?, ?, ?, ?, ?)"
    try_write(project.db, lambda: project.db.execute(sql, row), wait=True)


def _probe_vectors(project: Project, embedder: Embedder, length: int) -> list[bytes]:
    """A vector for each probe, made once for each model."""
    db, texts = project.db, {digest(text): text for text in probes()}
    sql = "SELECT digest, vector FROM probe_vectors WHERE model = ? AND length(vector) = ?"
    known = dict(db.execute(sql, (embedder.tag, length)))
    if missing := [name for name in texts if name not in known]:
        known |= dict(zip(missing, embedder.embed([texts[name] for name in missing]), strict=True))
        rows = [(embedder.tag, name, known[name]) for name in missing]
        sql = "INSERT OR REPLACE INTO probe_vectors VALUES (?, ?, ?)"
        try_write(db, lambda: db.executemany(sql, rows), wait=True)
    return [known[name] for name in texts]
