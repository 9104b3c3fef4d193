"""A searchable table, and keeping its indexes in step with it.

A corpus `t` has `key INTEGER PRIMARY KEY`, and three companions that its migration creates:

    CREATE VIRTUAL TABLE t_fts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE TABLE t_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE TABLE t_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));
"""

from __future__ import annotations

from ember_core import quickjson
from ember_core.search import sketches
from ember_core.text.terms import index_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import apsw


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
        sketches.write(db, self.table, model, vectors)

    def _drop_other_lengths(self, db: apsw.Connection, model: str, vectors: dict[int, bytes]) -> None:
        """A server may put another model behind the same name. Its old vectors are then made again."""
        sql = f"SELECT length(bits) FROM {self.table}_sketches WHERE model = ? LIMIT 1"
        stored, vector = db.execute(sql, (model,)).get, next(iter(vectors.values()), None)
        if stored and vector and stored != sketches.block_bytes(vector):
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
            sketches.write(db, self.table, model, blanks)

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
