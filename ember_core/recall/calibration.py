"""Fitting the gate to a store: how much evidence do prompts that need nothing find in it?

The probes go through the gate's own scoring, and the threshold is the mean of their best fifth. It is
raised where memories lie close together, since being near one of them then says less.
"""

from __future__ import annotations

from statistics import fmean, median

from ember_core import quickjson
from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import EmbeddingError
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.project.project import Project
from ember_core.recall.everyday import probes
from ember_core.recall.passages import Passage, passages
from ember_core.recall.relevance import Matcher, hybrid_evidence, keyword_evidence
from ember_core.recall.thresholds import BASELINE, BY_KEYWORD, rescaled
from ember_core.search.hybrid import Search, cosine
from ember_core.store.connection import try_write
from ember_core.text.digest import digest

SMALLEST = 30  # memories; below this the floor holds, and the default model needs no calibration
DRIFT = 0.2  # the share of a store that changes before it is calibrated again
BEST_SHARE = 0.2
DEPTH = 5
SAMPLE = 64
EMBEDDED_SHARE = 0.9  # of the sample, before a model counts as having embedded the store
CROWDING_FROM, CROWDING_WEIGHT, CROWDING_RANGE = 0.5, 0.7, (-0.025, 0.09)
KEYWORD_MARGIN = 0.01


def calibrate(project: Project) -> None:
    """Calibrate the gate if the store has changed enough since the last time. Not for hooks."""
    size = queries.count(project, "active")
    if size >= SMALLEST and _is_due(project, BY_KEYWORD, size):
        _save(project, BY_KEYWORD, _keyword_threshold(project), BASELINE)
    embedder = project.embedder
    smallest = SMALLEST if project.settings.embedder == "minilm" else 1
    if embedder and size >= smallest and _is_due(project, embedder.tag, size):
        try:
            _calibrate_model(project, embedder)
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


def _save(project: Project, model: str, threshold: float, baseline: float) -> None:
    if keys := active_keys(project):
        row = (project.workspace.id, model, threshold, baseline, len(keys), keys[-1])
        sql = "INSERT OR REPLACE INTO calibrations VALUES (?, ?, ?, ?, ?, ?)"
        try_write(project.db, lambda: project.db.execute(sql, row), wait=True)


def _upper_mean(values: list[float]) -> float:
    return fmean(sorted(values)[-round(len(values) * BEST_SHARE) :])


def _keyword_threshold(project: Project) -> float:
    matcher, best = Matcher(project, queries.belonging(project, "active")), []
    for probe in probes():
        words = matcher.words(passages(probe), probe=True)
        found = [keywords for _, keywords in matcher.hits(words, "", (), DEPTH)]
        best.append(max((keyword_evidence(words, keywords)[0] for keywords in found), default=0))
    return _upper_mean(best) + KEYWORD_MARGIN


def _calibrate_model(project: Project, embedder: Embedder) -> None:
    keys = evenly(active_keys(project), SAMPLE)
    sample = MEMORIES.vectors(project.db, embedder.tag, keys)
    if not sample or len(sample) < EMBEDDED_SHARE * len(keys):
        return
    prompts = [passages(probe) for probe in probes()]
    texts = [each.text for parts in prompts for each in parts]
    vectors = _probe_vectors(project, embedder, texts, len(next(iter(sample.values()))))
    wholes = [vectors[parts[0].text] for parts in prompts]
    baseline = min(fmean(map(cosine, wholes, wholes[len(wholes) // 2 :] + wholes)), 0.99)
    matcher = Matcher(project, queries.belonging(project, "active"))
    best = [_best_evidence(matcher, embedder.tag, parts, vectors, baseline) for parts in prompts]
    threshold = _upper_mean(best) + _crowding(project, embedder.tag, sample, baseline)
    _save(project, embedder.tag, threshold, baseline)


def _best_evidence(
    matcher: Matcher, model: str, parts: list[Passage], vectors: dict[str, bytes], baseline: float
) -> float:
    words = matcher.words(parts, probe=True)
    evidence = (
        hybrid_evidence(words, keywords, enumerate(hit.cosines), baseline)[0]
        for hit, keywords in matcher.hits(words, model, [vectors[each.text] for each in parts], DEPTH)
        if hit.cosines
    )
    return max(evidence, default=0)


def _crowding(project: Project, model: str, sample: dict[int, bytes], baseline: float) -> float:
    """What to add to the threshold, by how near the typical memory is to its nearest neighbour."""
    search = Search(project.db, MEMORIES, (), *queries.belonging(project, "active"))
    nearest = [
        max((hit.cosines[0] for hit in search.hits(model, [vector], 2) if hit.key != key), default=baseline)
        for key, vector in sample.items()
    ]
    lowest, highest = CROWDING_RANGE
    return min(max(CROWDING_WEIGHT * (rescaled(median(nearest), baseline) - CROWDING_FROM), lowest), highest)


def _probe_vectors(project: Project, embedder: Embedder, texts: list[str], length: int) -> dict[str, bytes]:
    """A vector for each text, made once for each model."""
    db = project.db
    sql = "SELECT digest, vector FROM probe_vectors WHERE model = ? AND length(vector) = ?"
    known = dict(db.execute(sql, (embedder.tag, length)))
    if missing := {digest(text): text for text in texts if digest(text) not in known}:
        made = dict(zip(missing, embedder.embed(list(missing.values())), strict=True))
        rows = [(embedder.tag, *pair) for pair in made.items()]
        try_write(
            db,
            lambda: db.executemany("INSERT OR REPLACE INTO probe_vectors VALUES (?, ?, ?)", rows),
            wait=True,
        )
        known |= made
    return {text: known[digest(text)] for text in texts}
