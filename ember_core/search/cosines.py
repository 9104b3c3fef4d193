"""Exact cosines, scored inside SQLite."""

from __future__ import annotations

import os

import apsw

from ember_core import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

# apsw.sqlite_extra knows this path too, but costs two interpreter starts to import.
EXTENSION = os.path.join(os.path.dirname(apsw.__file__), "sqlite_extra_binaries", "vec1")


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
