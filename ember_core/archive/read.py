"""Reading turns and listing sessions."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from ember_core.archive.filters import WORKSPACE, Filter, named_session, own_clause, sessions_clause
from ember_core.archive.index import TURNS
from ember_core.archive.record import ROLES, Session, Turn
from ember_core.archive.store import Archive
from ember_core.errors import EmberError
from ember_core.project.workspaces import workspace_by_id
from ember_core.search.backfill import lacking_vectors
from ember_core.text.clean import one_line

MAX_RESULTS = 10_000
MAX_TURN_NUMBER = 10**9
TITLE_BYTES = 100


def checked_count(number: int) -> int:
    """A number of results that can be asked for."""
    if not 1 <= number <= MAX_RESULTS:
        raise EmberError(f"The limit must be between 1 and {MAX_RESULTS:,}.")
    return number


def turn_range(first: int, last: int | None) -> tuple[int, int]:
    """An inclusive range that SQLite can bind. No `last` means to the end."""
    low, high = (min(max(end, -1), 2 * MAX_TURN_NUMBER) for end in (first, last or 0))
    return low, 2 * MAX_TURN_NUMBER if last is None else high


def read(
    archive: Archive,
    session: str,
    first: int = 0,
    last: int | None = None,
    limit: int = 200,
    everywhere: bool = False,
) -> list[Turn]:
    """A session's turns from `first` to `last`, inclusive."""
    key = named_session(archive, session, everywhere=everywhere)
    clause = "session = ? AND turn BETWEEN ? AND ? ORDER BY turn LIMIT ?"
    return _turns(archive, clause, [key, *turn_range(first, last), checked_count(limit)])


def around(
    archive: Archive, session: str, turn: int, context: int = 5, everywhere: bool = False
) -> list[Turn]:
    """A turn with up to `context` turns on each side."""
    return read(archive, session, turn - context, turn + context, MAX_RESULTS, everywhere)


def turns_since(
    archive: Archive, cursor: int, *, limit: int = 2000, roles: Sequence[str] = ROLES
) -> list[Turn]:
    """The turns added to any workspace after the one whose key is `cursor`, in the order they were added."""
    clause = "turns.key > ? AND role IN (SELECT value FROM json_each(?)) ORDER BY turns.key LIMIT ?"
    return _turns(archive, clause, [cursor, json.dumps(list(roles)), limit])


def turns_by_key(archive: Archive, keys: Iterable[int]) -> dict[int, Turn]:
    found = _turns(archive, "turns.key IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
    return {turn.key: turn for turn in found}


def vectors(archive: Archive, keys: Iterable[int]) -> dict[int, bytes]:
    """The current model's vectors of those turns that have one."""
    embedder = archive.project.embedder
    return TURNS.vectors(archive.db, embedder.tag, keys) if embedder else {}


def find_session(archive: Archive, name: str, everywhere: bool = False) -> Session:
    """The session with this id, or with an id that starts so."""
    return _sessions(archive, "key = ?", [named_session(archive, name, everywhere=everywhere)])[0]


def list_sessions(
    archive: Archive, within: Filter = WORKSPACE, limit: int = 50, offset: int = 0
) -> list[Session]:
    """The sessions that have a turn within the filter, the last active first."""
    (sessions, first), (own, second) = sessions_clause(archive, within), own_clause(within)
    keys = (
        f"SELECT key FROM sessions s WHERE {sessions}"
        f" AND EXISTS (SELECT 1 FROM turns WHERE session = s.key AND {own})"
        " ORDER BY (SELECT max(at) FROM turns WHERE session = s.key) DESC, key DESC LIMIT ? OFFSET ?"
    )
    skipped = min(max(offset, 0), MAX_TURN_NUMBER)
    return _sessions(archive, f"key IN ({keys})", [*first, *second, checked_count(limit), skipped])


def counts(archive: Archive) -> dict[str, int]:
    """This workspace's sessions and turns, and the size of the whole file."""
    where, bindings = sessions_clause(archive, WORKSPACE)
    sessions, turns = archive.db.execute(
        "SELECT count(*), coalesce(sum((SELECT count(*) FROM turns WHERE session = s.key)), 0)"
        f" FROM sessions s WHERE {where}",
        bindings,
    ).get
    return {"sessions": sessions, "turns": turns, "bytes": os.path.getsize(archive.db.filename)}


def waiting_turns(archive: Archive) -> int:
    """How many of this workspace's turns have no vector yet; 0 without an embedder."""
    if not (embedder := archive.project.embedder):
        return 0
    where, bindings = sessions_clause(archive, WORKSPACE)
    own = f"session IN (SELECT key FROM sessions s WHERE {where})"
    return len(lacking_vectors(archive.db, TURNS, embedder.tag, own, bindings))


def archived_workspaces(archive: Archive) -> set[str]:
    """The ids of the workspaces that have a session here."""
    current = _current_ids(archive)
    return {current(key) for (key,) in archive.db.execute("SELECT DISTINCT workspace FROM sessions")}


def _turns(archive: Archive, clause: str, bindings: list[Any]) -> list[Turn]:
    rows = archive.db.execute(
        "SELECT turns.key, workspace, id, turn, role, at, agent, type, exit_code, text, via, outside"
        f" FROM turns CROSS JOIN sessions ON sessions.key = session WHERE {clause}",
        bindings,
    )
    current = _current_ids(archive)
    return [Turn(key, current(workspace), *rest) for key, workspace, *rest in rows]


def _sessions(archive: Archive, where: str, bindings: list[Any]) -> list[Session]:
    own = "FROM turns WHERE session = s.key"
    rows = archive.db.execute(
        f"SELECT key, workspace, id, agent, type, coalesce(title, (SELECT substr(text, 1, 800) {own}"
        f" ORDER BY turn LIMIT 1)), tags, (SELECT count(*) {own}), (SELECT min(at) {own}),"
        f" (SELECT max(at) {own}) AS ended FROM sessions s WHERE {where} ORDER BY ended DESC, key DESC",
        bindings,
    )
    current = _current_ids(archive)
    return [
        Session(key, current(place), name, agent, kind, one_line(title, TITLE_BYTES), json.loads(tags), *rest)
        for key, place, name, agent, kind, title, tags, *rest in rows
    ]


def _current_ids(archive: Archive) -> Callable[[str], str]:
    @cache
    def current(recorded: str) -> str:
        workspace = workspace_by_id(archive.project.db, recorded)
        return workspace.id if workspace else recorded

    return current
