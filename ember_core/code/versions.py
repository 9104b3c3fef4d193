"""Writing one content of a file into the index, and taking it out."""

from __future__ import annotations

from collections.abc import Iterable

import apsw

from ember_core.code.chunking import Chunk, split
from ember_core.code.gist import gist, mentioned_names
from ember_core.code.index import CHUNKS
from ember_core.code.source import Source
from ember_core.code.vectors import remove_chunks, reuse_vectors
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.digest import digest
from ember_core.text.secrets import find_secret, redact


def store_version(db: apsw.Connection, source: Source, *, again: bool = False) -> int:
    """The id of this content of this path, which is parsed only if it is new, or if asked `again`."""
    known = db.execute("SELECT id FROM versions WHERE path = ? AND hash = ?", (source.path, source.hash)).get
    if known and not again:
        return int(known)
    if known:
        _delete(db, known)
    role = role_of(source.path)
    db.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
        (known, source.path, source.hash, role, len(source.lines)),
    )
    version = db.last_insert_rowid()
    nodes, chunks = split(source)
    texts, keys = [source.between(chunk.start_line, chunk.end_line) for chunk in chunks], []
    if find_secret(source.text):
        texts = list(map(redact, texts))
        for chunk in chunks:
            chunk.symbol, chunk.names = redact(chunk.symbol), list(map(redact, chunk.names))
        nodes = [each._replace(name=redact(each.name), qualified=redact(each.qualified)) for each in nodes]
    rows = [(version, number, *node) for number, node in enumerate(nodes)]
    db.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    for chunk, text in zip(chunks, texts, strict=True):
        keys.append(
            add_chunk(db, version, source.path, chunk, text, gist(source.path, chunk.symbol, text, role))
        )
    if role == "source" and is_program(source.path):
        db.execute("INSERT INTO mentions VALUES (?, ?)", (version, mentioned_names("\n".join(texts))))
    reuse_vectors(db, keys)
    return version


def add_chunk(
    db: apsw.Connection,
    version: int,
    path: str,
    chunk: Chunk,
    text: str,
    embedded: str,
    node: int | None = None,
) -> int:
    """Insert a chunk, findable by `text` at once and by the vector of `embedded` later."""
    place = (version, chunk.start_line, chunk.end_line, chunk.kind, chunk.symbol, node)
    key: int = db.execute(
        "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
        (*place, digest(embedded), embedded),
    ).get
    names = dict.fromkeys([*chunk.symbol.split("."), *chunk.names])
    CHUNKS.index(db, key, " ".join(names), path, text)
    return key


def release_versions(db: apsw.Connection, versions: Iterable[int | None]) -> None:
    """Delete those of the versions that no checkout has any more."""
    for version in versions:
        if version and not db.execute("SELECT 1 FROM files WHERE version = ?", (version,)).fetchall():
            _delete(db, version)


def _delete(db: apsw.Connection, version: int) -> None:
    remove_chunks(db, [key for (key,) in db.execute("SELECT key FROM chunks WHERE version = ?", (version,))])
    db.execute("DELETE FROM versions WHERE id = ?", (version,))
