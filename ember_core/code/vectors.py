"""The chunks' vectors. Text that was embedded once, on any branch, is not embedded again.

With a model on this machine they are static vectors, which are quick to make and rough. The model itself
then reads only a query's best few hits. A server embeds every chunk, since asking it in each search is slow.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence

import apsw

from ember_core.code.index import CHUNKS, CodeIndex
from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import EmbeddingError
from ember_core.embedding.static import StaticEmbedder
from ember_core.search.backfill import BATCH, embed_rows, lacking_vectors
from ember_core.store.connection import read_meta, write_meta

MAX_SPARE_VECTORS = 30_000
STATIC_BATCH = 2_048
_KEYS = "SELECT value FROM json_each(?)"


def chunk_embedder(index: CodeIndex) -> Embedder | None:
    """What makes the stored vectors. A query is embedded by the project's own embedder, into the same space."""
    embedder = index.project.embedder
    return StaticEmbedder(embedder, index.db) if embedder and embedder.model["kind"] == "onnx" else embedder


def inline_chunks(index: CodeIndex) -> int:
    """The most chunks that can be embedded while a user waits for a search."""
    return STATIC_BATCH if isinstance(chunk_embedder(index), StaticEmbedder) else BATCH


def backlog(index: CodeIndex) -> int:
    """How many chunks wait for the embedder; 0 without one."""
    db, embedder = index.db, chunk_embedder(index)
    if not embedder:
        return 0
    if read_meta(db, "model") != embedder.tag:
        with db:
            db.execute("DELETE FROM unembedded")
            for table in ("word_vectors", "spare_vectors"):
                db.execute(f"DELETE FROM {table} WHERE model != ?", (embedder.tag,))
            db.executemany(
                "INSERT INTO unembedded VALUES (?)", zip(lacking_vectors(db, CHUNKS, embedder.tag))
            )
            write_meta(db, "model", embedder.tag)
    return int(db.execute("SELECT count(*) FROM unembedded").get)


def embed_backlog(index: CodeIndex, progress: Callable[[int, int], None] | None = None) -> int:
    """Embed every waiting chunk, and say how many. A failure is noted in the project."""
    embedder, done, tried = chunk_embedder(index), 0, set[int]()
    try:
        while embedder and backlog(index):  # a search may add chunks meanwhile
            keys = [key for (key,) in index.db.execute("SELECT key FROM unembedded ORDER BY key")]
            if tried.issuperset(keys):
                break  # the server refuses these
            tried.update(keys)
            done += embed_rows(
                index.db, CHUNKS, embedder, keys, progress=progress, batch_size=inline_chunks(index)
            )
    except EmbeddingError as error:
        index.project.embedding_failed(error)
    return done


def reuse_vectors(db: apsw.Connection, keys: Sequence[int]) -> None:
    """Give new chunks the vectors that their text has elsewhere, or had before."""
    model = read_meta(db, "model")
    rows = db.execute(
        "SELECT key, coalesce("
        " (SELECT vector FROM chunks twin CROSS JOIN chunks_vectors USING (key)"
        "  WHERE twin.gist_hash = new.gist_hash AND model = ?2),"
        " (SELECT vector FROM spare_vectors WHERE gist_hash = new.gist_hash AND model = ?2))"
        " FROM chunks new WHERE key IN (SELECT value FROM json_each(?1))",
        (json.dumps(keys), model),
    )
    if model and (known := {key: vector for key, vector in rows if vector}):
        CHUNKS.store_vectors(db, model, known)


def remove_chunks(db: apsw.Connection, keys: Sequence[int]) -> None:
    """Delete chunks, keeping the newest MAX_SPARE_VECTORS of their vectors."""
    listed = (json.dumps(keys),)
    db.execute(
        "INSERT OR REPLACE INTO spare_vectors SELECT gist_hash, model, vector"
        f" FROM chunks JOIN chunks_vectors USING (key) WHERE key IN ({_KEYS})"
        " AND model = (SELECT value FROM meta WHERE name = 'model')",
        listed,
    )
    db.execute(
        "DELETE FROM spare_vectors WHERE rowid <= (SELECT max(rowid) FROM spare_vectors) - ?",
        (MAX_SPARE_VECTORS,),
    )
    CHUNKS.unindex(db, keys)
    db.execute(f"DELETE FROM chunks WHERE key IN ({_KEYS})", listed)
