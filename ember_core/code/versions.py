"""Writing one content of a file into the index, with its summaries, and taking it out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import apsw

from ember_core.code.chunking import WINDOW_LINES, Chunk
from ember_core.code.index import CodeIndex
from ember_core.code.parsing import PARSER, Entry, Reading, entry
from ember_core.code.vectors import remove_chunks, reuse_vectors
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.syntax.roles import role_of
from ember_core.text.digest import digest


def parsed_hashes(db: apsw.Connection, path: str) -> list[str]:
    """The contents of a path that need not be parsed again."""
    rows = db.execute("SELECT hash FROM versions WHERE path = ? AND parser = ?", (path, PARSER))
    return [content for (content,) in rows]


def store_version(db: apsw.Connection, file: Reading) -> int:
    """The id of this content of this path. If it was parsed, that replaces what the index had of it."""
    known = db.execute("SELECT id FROM versions WHERE path = ? AND hash = ?", (file.path, file.hash)).get
    if not (parsed := file.parsed):
        return int(known)
    if known:
        _delete(db, known)
    db.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)",
        (known, file.path, file.hash, role_of(file.path), parsed.nodes[0].end_line, PARSER),
    )
    version = db.last_insert_rowid()
    rows = [(version, number, *node) for number, node in enumerate(parsed.nodes)]
    db.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    if parsed.references:
        imports, names = parsed.references
        db.execute("INSERT INTO mentions VALUES (?, ?, ?)", (version, " ".join(names), " ".join(imports)))
    reuse_vectors(db, _add_chunks(db, version, parsed.entries))
    return version


def _add_chunks(
    db: apsw.Connection, version: int, entries: Sequence[Entry], node: int | None = None
) -> list[int]:
    """Insert chunks, findable by keyword at once and by vector later. `node` is what they summarise."""
    first = db.execute("SELECT coalesce(max(key), 0) + 1 FROM chunks").get
    keyed = dict(enumerate(entries, first))
    db.executemany(
        "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                key,
                version,
                c.start_line,
                c.end_line,
                c.kind,
                c.symbol,
                node,
                digest(gist),
                gist,
                c.implemented_at,
            )
            for key, (c, gist, _) in keyed.items()
        ],
    )
    db.executemany(
        "INSERT INTO chunks_fts (rowid, names, path, body) VALUES (?, ?, ?, ?)",
        [(key, *each.terms) for key, each in keyed.items()],
    )
    return list(keyed)


def release_versions(db: apsw.Connection, versions: Iterable[int | None]) -> None:
    """Delete those of the versions that no checkout has any more."""
    for version in versions:
        if version and not db.execute("SELECT 1 FROM files WHERE version = ?", (version,)).fetchall():
            _delete(db, version)


def _delete(db: apsw.Connection, version: int) -> None:
    remove_chunks(db, [key for (key,) in db.execute("SELECT key FROM chunks WHERE version = ?", (version,))])
    db.execute("DELETE FROM versions WHERE id = ?", (version,))


def index_summaries(index: CodeIndex, *, files_changed: bool) -> None:
    """Give each summarised node a chunk that holds its summary, if the summaries or the files changed."""
    count, checksum = index.project.db.execute("SELECT count(*), total(written_at) FROM code_summaries").get
    state = f"{count}:{checksum!r}" if count else None
    if state != read_meta(index.db, "summaries") or (count and files_changed):
        try_write(index.db, lambda: _match_summaries(index, state), wait=files_changed)


def _match_summaries(index: CodeIndex, state: str | None) -> None:
    db = index.db
    present = {
        (version, node, text): key
        for key, version, node, text in db.execute(
            "SELECT key, version, summarises, gist FROM chunks WHERE summarises IS NOT NULL"
        )
    }
    added = []
    for version, node, path, chunk, text in _summarised_nodes(index):
        if present.pop((version, node, text), None) is None:
            added += _add_chunks(db, version, [entry(path, chunk, text, text)], node)
    remove_chunks(db, list(present.values()))
    reuse_vectors(db, added)
    write_meta(db, "summaries", state)


def _summarised_nodes(index: CodeIndex) -> Iterator[tuple[int, int, str, Chunk, str]]:
    """Each with its summary, at the place of its own chunk so that the two count as one hit."""
    summaries = index.project.db.execute(
        "SELECT hash, name, summary || ' ' || description FROM code_summaries"
    )
    for content, name, text in summaries:
        nodes = index.db.execute(
            "SELECT n.version, number, path, coalesce(c.start_line, n.start_line),"
            " coalesce(c.end_line, min(n.end_line, n.start_line + ? - 1)), n.kind, iif(number, qualified, '')"
            " FROM nodes n JOIN versions ON id = n.version LEFT JOIN chunks c ON c.version = n.version"
            "  AND symbol = qualified AND n.start_line BETWEEN c.start_line AND c.end_line AND summarises IS NULL"
            " WHERE n.hash = ? AND qualified = ?",
            (WINDOW_LINES, content, name),
        )
        yield from [(version, number, path, Chunk(*place), text) for version, number, path, *place in nodes]
