"""Embedding the rows that lack a vector of the current model."""

from __future__ import annotations

import time

from ember_core import quickjson
from ember_core.embedding.models import TextRefusedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    import apsw

    from ember_core.embedding.embedder import Embedder
    from ember_core.search.corpus import Corpus

    Progress = Callable[[int, int], None]  # done, total

BATCH = 64


def lacking_vectors(
    db: apsw.Connection,
    corpus: Corpus,
    model: str,
    where: str = "1",
    bindings: Sequence[apsw.SQLiteValue] = (),
) -> list[int]:
    """The keys of rows with no vector of `model`, newest first."""
    rows = db.execute(
        f"SELECT key FROM {corpus.table} WHERE ({where}) AND NOT EXISTS"
        f" (SELECT 1 FROM {corpus.table}_vectors v WHERE v.key = {corpus.table}.key AND v.model = ?)",
        (*bindings, model),
    )
    return sorted((key for (key,) in rows), reverse=True)


def embed_rows(
    db: apsw.Connection,
    corpus: Corpus,
    embedder: Embedder,
    keys: Sequence[int],
    *,
    progress: Progress | None = None,
    deadline: float | None = None,
    batch_size: int = BATCH,
) -> int:
    """Embed rows in short transactions until done, or until `time.monotonic()` passes `deadline`."""
    done = 0
    while done < len(keys) and (deadline is None or time.monotonic() < deadline):
        batch = keys[done : done + batch_size]
        texts = _texts(db, corpus, batch)
        vectors = _vectors(embedder, list(texts.items()))
        with db:
            current = _texts(db, corpus, batch)  # a row may have been edited or deleted meanwhile
            corpus.store_vectors(
                db, embedder.tag, {k: v for k, v in vectors.items() if current.get(k) == texts[k]}
            )
        done += len(batch)
        if progress:
            progress(done, len(keys))
    return done


def _vectors(embedder: Embedder, rows: list[tuple[int, str]]) -> dict[int, bytes]:
    """A text that the server refuses is set aside. It is still found by keyword, and counted as waiting."""
    try:
        return dict(zip((key for key, _ in rows), embedder.embed([text for _, text in rows]), strict=True))
    except TextRefusedError:
        half = len(rows) // 2
        return _vectors(embedder, rows[:half]) | _vectors(embedder, rows[half:]) if half else {}


def _texts(db: apsw.Connection, corpus: Corpus, keys: Sequence[int]) -> dict[int, str]:
    sql = f"SELECT key, {corpus.embedded} FROM {corpus.table} WHERE key IN (SELECT value FROM json_each(?))"
    return dict(db.execute(sql, (quickjson.dumps(list(keys)),)))
