"""A searchable table, and keeping its indexes in step with it.

A corpus `t` has `key INTEGER PRIMARY KEY`, and three companions that its migration creates:

    CREATE VIRTUAL TABLE t_fts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE TABLE t_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE TABLE t_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));

A sketch is a vector's sign bits. Comparing 100,000 vectors exactly reads 150 MB; their signs take 5 MB, and
rank the near ones well enough to choose a few hundred for the exact comparison. A block holds SLOTS consecutive
keys, byte position by byte position, so that `bytes.translate` and big-integer addition score them without numpy.
"""

from __future__ import annotations

from itertools import islice

from ember_core import quickjson
from ember_core.text.terms import index_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    import apsw

SLOTS = 1024
BLOCKS_AT_ONCE = 4  # few enough to stay in the processor's cache, and to reuse the same memory
DECISIVE_SHARE = 0.55  # a query's weakest dimensions carry more noise than signal
_SIGNS = b"0" * 128 + b"1" * 128
_BIT_COUNTS = bytes(map(int.bit_count, range(256)))
_EVERY_BYTE = int.from_bytes(bytes(range(256)))
_EACH = int.from_bytes(b"\1" * 256)


class Corpus:
    def __init__(self, table: str, *, embedded: str, weights: dict[str, float]) -> None:
        """`embedded` is the SQL for a row's text to embed; `weights` has each FTS column's BM25 weight."""
        self.table = table
        self.embedded = embedded
        self.weights = weights

    def index(self, db: apsw.Connection, key: int, *columns: str) -> None:
        """Make a row findable by keyword, with one text for each FTS column."""
        names = ", ".join(self.weights)
        db.execute(
            f"INSERT OR REPLACE INTO {self.table}_fts (rowid, {names}) VALUES (?{', ?' * len(columns)})",
            (key, *map(index_text, columns)),
        )

    def store_vectors(self, db: apsw.Connection, model: str, vectors: dict[int, bytes]) -> None:
        """Keep vectors by key, replacing those of any other model."""
        self._drop_other_lengths(db, model, vectors)
        self.drop_vectors(db, vectors)
        rows = [(key, model, vector) for key, vector in vectors.items()]
        db.executemany(f"INSERT INTO {self.table}_vectors VALUES (?, ?, ?)", rows)
        _write_sketches(db, self.table, model, vectors)

    def _drop_other_lengths(self, db: apsw.Connection, model: str, vectors: dict[int, bytes]) -> None:
        """A server may put another model behind the same name. Its old vectors are then made again."""
        sql = f"SELECT length(bits) FROM {self.table}_sketches WHERE model = ? LIMIT 1"
        stored, vector = db.execute(sql, (model,)).get, next(iter(vectors.values()), None)
        if stored and vector and stored != _block_bytes(vector):
            for companion in ("vectors", "sketches"):
                db.execute(f"DELETE FROM {self.table}_{companion} WHERE model = ?", (model,))

    def drop_vectors(self, db: apsw.Connection, keys: Iterable[int]) -> None:
        dropped: dict[str, dict[int, bytes]] = {}
        rows = db.execute(
            f"DELETE FROM {self.table}_vectors WHERE key IN (SELECT value FROM json_each(?))"
            " RETURNING key, model, length(vector)",
            (quickjson.dumps(list(keys)),),
        )
        for key, model, length in rows:
            dropped.setdefault(model, {})[key] = bytes(length)
        for model, blanks in dropped.items():
            _write_sketches(db, self.table, model, blanks)

    def unindex(self, db: apsw.Connection, keys: Sequence[int]) -> None:
        """Remove rows from every index, before they are deleted."""
        db.executemany(f"DELETE FROM {self.table}_fts WHERE rowid = ?", [(key,) for key in keys])
        self.drop_vectors(db, keys)

    def vectors(self, db: apsw.Connection, model: str, keys: Iterable[int]) -> dict[int, bytes]:
        """The stored vectors of those keys that have one."""
        rows = db.execute(
            f"SELECT v.key, vector FROM json_each(?) k CROSS JOIN {self.table}_vectors v"
            " ON v.key = k.value WHERE model = ?",
            (quickjson.dumps(list(keys)), model),
        )
        return dict(rows)


def _packed(bits: bytes) -> bytes:
    return int(bits, 2).to_bytes((len(bits) + 7) // 8)


def _sketch(vector: bytes) -> bytes:
    return _packed(vector[3::4].translate(_SIGNS))


def _block_bytes(vector: bytes) -> int:
    """The size of a block of vectors as long as this one."""
    return SLOTS * len(_sketch(vector))


def _write_sketches(db: apsw.Connection, table: str, model: str, vectors: dict[int, bytes]) -> None:
    """Put the vectors' signs into their blocks. A block left blank is deleted."""
    blocks: dict[int, bytearray] = {}
    for key, vector in vectors.items():
        number, slot = divmod(key, SLOTS)
        sketch = _sketch(vector)
        if number not in blocks:
            old = db.execute(
                f"SELECT bits FROM {table}_sketches WHERE model = ? AND block = ?", (model, number)
            )
            blocks[number] = bytearray(old.get or _block_bytes(vector))
        blocks[number][slot::SLOTS] = sketch
    for number, bits in blocks.items():
        if bits.strip(b"\0"):
            db.execute(
                f"INSERT OR REPLACE INTO {table}_sketches VALUES (?, ?, ?)", (model, number, bytes(bits))
            )
        else:
            db.execute(f"DELETE FROM {table}_sketches WHERE model = ? AND block = ?", (model, number))


class Distances:
    """For each of some vectors, how many of its signs differ from those of every sketch of one model."""

    def __init__(self, db: apsw.Connection, table: str, model: str, vectors: Sequence[bytes]) -> None:
        self._numbers: list[int] = []
        self._distances = {vector: bytearray() for vector in vectors}
        tables = {vector: _difference_tables(vector) for vector in vectors}
        rows = db.execute(f"SELECT block, bits FROM {table}_sketches WHERE model = ?", (model,))
        while batch := list(islice(rows, BLOCKS_AT_ONCE)):
            self._numbers += [number for number, _ in batch]
            blocks = [memoryview(bits) for _, bits in batch]
            starts = range(0, len(blocks[0]), SLOTS)
            columns = [b"".join([block[at : at + SLOTS] for block in blocks]) for at in starts]
            for vector, distances in self._distances.items():
                total = sum(map(int.from_bytes, map(bytes.translate, columns, tables[vector])))
                distances += total.to_bytes(len(batch) * SLOTS)

    def nearest_first(self, vector: bytes) -> Iterator[int]:
        """Every key in the blocks, used or not."""
        distances = self._distances[vector]
        for distance in range(256):
            at = distances.find(distance)
            while at >= 0:
                yield self._numbers[at // SLOTS] * SLOTS + at % SLOTS
                at = distances.find(distance, at + 1)


def _difference_tables(vector: bytes) -> list[bytes]:
    """For each byte of a sketch, a table from its value to the number of decisive signs in which it differs."""
    sizes = list(map(abs, memoryview(vector).cast("f")))
    kept = min(int(len(sizes) * DECISIVE_SHARE), 255)  # so that each sum fits its byte
    floor = sorted(sizes)[-kept - 1]
    mask = _packed(bytes([49 if size > floor else 48 for size in sizes]))
    return [
        ((_EVERY_BYTE ^ signs * _EACH) & decisive * _EACH).to_bytes(256).translate(_BIT_COUNTS)
        for signs, decisive in zip(_sketch(vector), mask, strict=True)
    ]
