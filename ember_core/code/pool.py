"""The pool of summaries in the memory store: keeping, finding, exchanging and making them searchable."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ember_core.code.chunking import WINDOW_LINES, Chunk
from ember_core.code.index import CodeIndex
from ember_core.code.vectors import remove_chunks, reuse_vectors
from ember_core.code.versions import add_chunk
from ember_core.errors import EmberError
from ember_core.project.workspaces import workspace_ids
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.clean import clean
from ember_core.text.limits import MAX_NAME, check_limit
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now

if TYPE_CHECKING:
    from ember_core.project.project import Project

MAX_SUMMARY = 300  # characters
MAX_DESCRIPTION = 4_000
MAX_QUALIFIED_NAME = 4_096
ROW_TYPE = "code_summary"
_COLUMNS = ("hash", "name", "summary", "description", "agent", "written_at")

Key = tuple[str, str]  # content hash, qualified name


class Summary(NamedTuple):
    summary: str
    description: str


def checked_summary(entry: dict[str, Any]) -> Summary:
    """The `summary` and `description` of outside data, made safe to keep. Raises EmberError."""
    summary, description = entry.get("summary"), entry.get("description") or ""
    if not isinstance(summary, str) or not isinstance(description, str) or not clean(summary).strip():
        raise EmberError("`summary` must be a sentence, and `description` text or absent.")
    check_limit("The summary", len(summary), MAX_SUMMARY)
    check_limit("The description", len(description), MAX_DESCRIPTION)
    checked = Summary(" ".join(clean(summary).split()), clean(description).strip())
    refuse_secrets(*checked)
    return checked


def save_summary(
    project: Project, key: Key, summary: Summary, agent: str | None, at: float, *, replace: bool = False
) -> bool:
    """Keep a summary that is to `replace`, or is later than this code's own. Says whether it was kept."""
    project.db.execute(
        "INSERT INTO code_summaries VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET (summary, description, workspace, agent, written_at) = (?3, ?4, ?5, ?6, ?7)"
        " WHERE written_at < ?7 OR ?8",
        (*key, *summary, project.workspace.id, agent, at, replace),
    )
    return bool(project.db.changes())


def find_summaries(project: Project, hashes: Iterable[str]) -> dict[Key, Summary]:
    """Every summary of code with one of these hashes."""
    rows = project.db.execute(
        "SELECT hash, name, summary, description FROM code_summaries"
        " WHERE hash IN (SELECT value FROM json_each(?))",
        (json.dumps(list(hashes)),),
    )
    return {(content, name): Summary(*texts) for content, name, *texts in rows}


def summarised_keys(project: Project) -> set[Key]:
    """What has a summary."""
    return set(project.db.execute("SELECT hash, name FROM code_summaries"))


def export_summaries(project: Project, everywhere: bool = False) -> Iterator[dict[str, Any]]:
    """The summaries written in this workspace, or in any, as rows for `import_summary`."""
    rows = project.db.execute(
        f"SELECT {', '.join(_COLUMNS)} FROM code_summaries"
        " WHERE ? OR workspace IN (SELECT value FROM json_each(?)) ORDER BY written_at, name",
        (everywhere, json.dumps(list(workspace_ids(project.db, project.workspace.id)))),
    )
    return ({"type": ROW_TYPE, **dict(zip(_COLUMNS, row, strict=True))} for row in rows)


def import_summary(project: Project, row: dict[str, Any]) -> bool:
    """Keep an exported row. False if the store has it, or a later one, already. Raises EmberError."""
    content, name, agent, at = map(row.get, ("hash", "name", "agent", "written_at"))
    if not (isinstance(content, str) and len(content) == 32 and content.isalnum() and isinstance(name, str)):
        raise EmberError("A code summary needs the `hash` and `name` that `ember export` wrote.")
    check_limit("The name", len(name), MAX_QUALIFIED_NAME)
    written = at if isinstance(at, int | float) and 0 < at <= now() else 0
    author = clean(agent)[:MAX_NAME] if isinstance(agent, str) else None
    return save_summary(project, (content.lower(), clean(name)), checked_summary(row), author, written)


def index_summaries(index: CodeIndex, *, files_changed: bool) -> None:
    """Give each summarised node a chunk that holds its summary, if the pool or the files changed."""
    count, checksum = index.project.db.execute("SELECT count(*), total(written_at) FROM code_summaries").get
    state = f"{count}:{checksum!r}" if count else None
    if state != read_meta(index.db, "summaries") or (count and files_changed):
        try_write(index.db, lambda: _match_pool(index, state), wait=files_changed)


def _match_pool(index: CodeIndex, state: str | None) -> None:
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
            added.append(add_chunk(db, version, path, chunk, text, text, node))
    remove_chunks(db, list(present.values()))
    reuse_vectors(db, added)
    write_meta(db, "summaries", state)


def _summarised_nodes(index: CodeIndex) -> Iterator[tuple[int, int, str, Chunk, str]]:
    """Each with its summary, at the place of its own chunk so that the two count as one hit."""
    pool = index.project.db.execute("SELECT hash, name, summary || ' ' || description FROM code_summaries")
    for content, name, text in pool:
        nodes = index.db.execute(
            "SELECT n.version, number, path, coalesce(c.start_line, n.start_line),"
            " coalesce(c.end_line, min(n.end_line, n.start_line + ? - 1)), n.kind, iif(number, qualified, '')"
            " FROM nodes n JOIN versions ON id = n.version LEFT JOIN chunks c ON c.version = n.version"
            "  AND symbol = qualified AND n.start_line BETWEEN c.start_line AND c.end_line AND summarises IS NULL"
            " WHERE n.hash = ? AND qualified = ?",
            (WINDOW_LINES, content, name),
        )
        yield from [(version, number, path, Chunk(*place), text) for version, number, path, *place in nodes]
