"""Hybrid search: filter, gather candidates by keyword and by vector, score each both ways, fuse."""

from __future__ import annotations

import os
from itertools import islice

import apsw

from ember_core import quickjson
from ember_core.search.corpus import Distances

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from ember_core.search.corpus import Corpus

EXACT_ROWS = 1500  # up to this many eligible rows, every one is scored
KEYWORD_BUDGET = 50_000
SIMILAR = 0.3  # the cosine from which a row that shares no word with the query still matches
SKETCH_SURPLUS = 150  # sketches rank roughly, so more are compared than are wanted
# apsw.sqlite_extra knows this path too, but costs two interpreter starts to import.
EXTENSION = os.path.join(os.path.dirname(apsw.__file__), "sqlite_extra_binaries", "vec1")


class Hit:
    """A row with its BM25 score, its cosine with each query vector (none if it has no vector), and their fusion."""

    __slots__ = ("cosines", "key", "keyword", "score")

    def __init__(self, key: int, keyword: float, cosines: tuple[float, ...]) -> None:
        self.key = key
        self.keyword = keyword
        self.cosines = cosines
        self.score = 0.0

    @property
    def is_similar(self) -> bool:
        return max(self.cosines, default=0) >= SIMILAR

    @property
    def matches(self) -> bool:
        """False for a row that is merely among the nearest: it shares neither a word nor the meaning."""
        return bool(self.keyword) or self.is_similar


class Search:
    """One query over the rows of a corpus that pass an SQL filter. The filter acts before any limit."""

    def __init__(
        self,
        db: apsw.Connection,
        corpus: Corpus,
        terms: Sequence[str],
        where: str = "1",
        bindings: Sequence[apsw.SQLiteValue] = (),
        *,
        keyword_budget: int = KEYWORD_BUDGET,
        is_large: bool = False,
    ) -> None:
        """Does the keyword half at once, so that the encoder can work on the vectors meanwhile.

        With `is_large`, it does not first look whether so few rows pass that every one can be scored.
        """
        self._db, self._corpus, self._where, self._bindings = db, corpus, where, tuple(bindings)
        self.every_key = None if is_large else self._keys_if_few()
        if self.every_key is None:
            terms = rarest_terms(db, corpus, terms, keyword_budget)
        self.keyword = bm25(db, corpus, terms, self.every_key)
        self._distances: dict[tuple[str, tuple[bytes, ...]], Distances] = {}

    def _keys_if_few(self) -> list[int] | None:
        first = f"SELECT key FROM {self._corpus.table} WHERE {self._where} LIMIT {EXACT_ROWS + 1}"
        found = self._db.execute(f"SELECT json_group_array(key) FROM ({first})", self._bindings)
        keys: list[int] = quickjson.loads(found.get)
        return keys if len(keys) <= EXACT_ROWS else None

    def hits(self, model: str, vectors: Sequence[bytes], depth: int, also: Iterable[int] = ()) -> list[Hit]:
        """The best `depth` rows by keyword and by each vector, and the eligible ones of `also`; unordered."""
        table = self._corpus.table
        keys = set(self.eligible(sorted(self.keyword, key=self.keyword.__getitem__, reverse=True), depth))
        keys.update(self.eligible(also))
        scored = {}
        if vectors:
            scored = cosines(self._db, table, model, vectors, keys.union(self._near(model, vectors, depth)))
            for column in zip(*scored.values(), strict=True):
                keys.update(key for _, key in sorted(zip(column, scored, strict=True), reverse=True)[:depth])
        return [Hit(key, self.keyword.get(key, 0.0), scored.get(key, ())) for key in keys]

    def _near(self, model: str, vectors: Sequence[bytes], depth: int) -> list[int]:
        if self.every_key is not None:
            return self.every_key
        if (query := (model, tuple(vectors))) not in self._distances:
            self._distances[query] = Distances(self._db, self._corpus.table, model, vectors)
        nearest_first, most = self._distances[query].nearest_first, 2 * depth + SKETCH_SURPLUS
        return [key for vector in vectors for key in self.eligible(nearest_first(vector), most)]

    def eligible(self, keys: Iterable[int], most: int | None = None) -> list[int]:
        """The first `most` of `keys` that pass the filter, in order."""
        if self.every_key is not None:
            return list(islice(filter(set(self.every_key).__contains__, keys), most))
        found: list[int] = []
        remaining, size = iter(keys), most or EXACT_ROWS
        sql = (
            "SELECT key FROM (SELECT value AS wanted FROM json_each(?))"
            f" CROSS JOIN {self._corpus.table} NOT INDEXED ON key = wanted WHERE {self._where}"
        )
        while (most is None or len(found) < most) and (batch := list(islice(remaining, size))):
            found += [key for (key,) in self._db.execute(sql, (quickjson.dumps(batch), *self._bindings))]
            size *= 2
        return found[:most]


def standard_scores(values: Sequence[float]) -> list[float]:
    """Each value's distance from the mean, in standard deviations."""
    mean = sum(values) / (len(values) or 1)
    spread = (sum((value - mean) ** 2 for value in values) / (len(values) or 1)) ** 0.5
    return [(value - mean) / (spread or 1) for value in values]


def fuse(hits: list[Hit], keyword_weight: float = 0.5) -> list[Hit]:
    """Best first, by the weighted sum of standardised scores. A row without a vector counts as average."""
    embedded = [hit for hit in hits if hit.cosines]
    for hit, score in zip(hits, standard_scores([hit.keyword for hit in hits]), strict=True):
        hit.score = keyword_weight * score
    for hit, score in zip(embedded, standard_scores([max(hit.cosines) for hit in embedded]), strict=True):
        hit.score += (1 - keyword_weight) * score
    return sorted(hits, key=lambda hit: (-hit.score, -hit.key))


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def rows_with(db: apsw.Connection, corpus: Corpus, term: str, most: int) -> int:
    """How many rows hold a term, counting no further than `most`."""
    fts = f"{corpus.table}_fts"
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {fts} WHERE {fts} MATCH ? LIMIT ?)"
    return int(db.execute(sql, (_quoted(term), most)).get)


def rarest_terms(db: apsw.Connection, corpus: Corpus, terms: Sequence[str], budget: int) -> list[str]:
    """The rarest terms that together match about `budget` rows. Common ones cost most and say least.

    Terms that no row has cost nothing, and are kept.
    """
    counts = {term: rows_with(db, corpus, term, budget + 1) for term in terms}
    kept: list[str] = []
    for term in sorted(filter(counts.get, terms), key=counts.__getitem__):
        budget -= counts[term]
        if kept and budget < 0:
            break
        kept.append(term)
    return kept + [term for term in terms if not counts[term]]


def bm25(
    db: apsw.Connection, corpus: Corpus, terms: Sequence[str], among: Sequence[int] | None = None
) -> dict[int, float]:
    """The score, above zero, of every row that holds any of the terms."""
    if not terms:
        return {}
    fts = f"{corpus.table}_fts"
    sql = f"SELECT rowid, -bm25({fts}, {', '.join(map(str, corpus.weights.values()))}) FROM {fts} WHERE {fts} MATCH ?"
    bindings = [" OR ".join(map(_quoted, terms))]
    if among is not None:
        sql += (
            " AND +rowid IN (SELECT value FROM json_each(?))"  # `+` keeps this from running a match per key
        )
        bindings.append(quickjson.dumps(list(among)))
    return dict(db.execute(sql, bindings))


def keys_with(db: apsw.Connection, corpus: Corpus, term: str, most: int = -1) -> list[int]:
    """The keys of up to `most` rows that hold a term. Several times quicker than scoring them with `bm25`."""
    fts = f"{corpus.table}_fts"
    sql = f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM {fts} WHERE {fts} MATCH ? LIMIT ?)"
    keys: list[int] = quickjson.loads(db.execute(sql, (_quoted(term), most)).get)
    return keys


def cosine(first: bytes, second: bytes) -> float:
    """The cosine of two unit vectors."""
    return sum(map(float.__mul__, memoryview(first).cast("f"), memoryview(second).cast("f")))


def _python_distance(*vectors: Any) -> float:
    return 1 - cosine(*vectors)


def _provide_distance(db: apsw.Connection) -> None:
    try:
        db.enable_load_extension(True)
        db.load_extension(EXTENSION)
    except (apsw.Error, AttributeError):
        db.create_scalar_function("vec1_cos_distance", _python_distance, 2, deterministic=True)
    else:
        db.enable_load_extension(False)


def cosines(
    db: apsw.Connection, table: str, model: str, vectors: Sequence[bytes], keys: Iterable[int]
) -> dict[int, tuple[float, ...]]:
    """For each key that has a vector of this model, its cosine with each of `vectors`."""
    columns = ", ".join(["1 - vec1_cos_distance(vector, ?)"] * len(vectors))
    sql = (
        f"SELECT v.key, {columns} FROM json_each(?) k CROSS JOIN {table}_vectors v"
        " ON v.key = k.value WHERE model = ? AND length(vector) = ?"
    )
    bindings = (*vectors, quickjson.dumps(sorted(keys)), model, len(vectors[0]))
    try:
        rows = db.execute(sql, bindings)
    except apsw.SQLError:  # the first use on this connection
        _provide_distance(db)
        rows = db.execute(sql, bindings)
    return {row[0]: row[1:] for row in rows}
