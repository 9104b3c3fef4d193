"""Which sessions and turns a search or a listing covers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ember_core.archive.record import ROLES, TYPES
from ember_core.archive.store import Archive
from ember_core.errors import EmberError, NotFoundError
from ember_core.memory.fields import checked, one_of
from ember_core.project.workspaces import workspace_ids
from ember_core.text.clean import clean, listed, one_line
from ember_core.text.limits import MAX_NAME, check_limit
from ember_core.text.times import DAY, LATEST, parse_time

Clause = tuple[str, list[Any]]  # SQL and its bindings
_HERE = "workspace IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Filter:
    """By default, everything in this workspace. A date given for `until` includes that day."""

    everywhere: bool = False
    agent: str | None = None
    type: str | None = None
    role: str | None = None
    tags: Sequence[str] = ()
    session: str | None = None
    since: float | str | None = None
    until: float | str | None = None


WORKSPACE = Filter()


def sessions_clause(archive: Archive, within: Filter) -> Clause:
    """A condition on `sessions`, from all but the role and the dates."""
    tests: list[tuple[str, Any]] = [] if within.everywhere else [(_HERE, _ids_here(archive))]
    if within.agent:
        tests.append(("agent = ? COLLATE NOCASE", one_line(within.agent, 4 * MAX_NAME)))
    if within.type:
        tests.append(("type = ?", one_of("type", within.type, TYPES)))
    if within.session:
        tests.append(("key = ?", named_session(archive, within.session, everywhere=within.everywhere)))
    tests += [("? IN (SELECT value FROM json_each(tags))", tag) for tag in checked(tags=within.tags)["tags"]]
    return " AND ".join(sql for sql, _ in tests) or "1", [value for _, value in tests]


def own_clause(within: Filter) -> Clause:
    """A condition on `turns`, from the role and the dates."""
    since = parse_time(within.since or 0, direction=-1)
    until = parse_time(within.until or LATEST, direction=-1)
    if isinstance(within.until, str) and ":" not in within.until and until % DAY == 0:
        until += DAY - 0.001
    if since > until:
        raise EmberError("The period ends before it begins. Swap the two times.")
    if within.role:
        return "at BETWEEN ? AND ? AND role = ?", [since, until, one_of("role", within.role, ROLES)]
    return "at BETWEEN ? AND ?", [since, until]


def turns_clause(archive: Archive, within: Filter) -> Clause:
    """The whole filter, as a condition on `turns`."""
    (sessions, first), (own, second) = sessions_clause(archive, within), own_clause(within)
    return f"session IN (SELECT key FROM sessions WHERE {sessions}) AND {own}", first + second


def named_session(archive: Archive, name: str, *, everywhere: bool = False) -> int:
    """The key of the session with this id, or with an id that starts so. This workspace comes first."""
    check_limit("The session's id", len(name), MAX_NAME)
    name = clean(name).strip()
    here = _ids_here(archive)
    exact = archive.db.execute(f"SELECT min(key) FROM sessions WHERE id = ? AND {_HERE}", (name, here)).get
    if exact:  # by the index; a prefix reads every session
        return int(exact)
    rows = list(
        archive.db.execute(
            f"SELECT id != ?1, NOT {_HERE.replace('?', '?2')}, key, id FROM sessions"
            " WHERE ?1 != '' AND instr(lower(id), lower(?1)) = 1 ORDER BY 1, 2, key",
            (name, here),
        )
    )
    visible = [row for row in rows if everywhere or not row[1]]
    if not visible:
        hint = "It is in another workspace." if rows else "`ember archive list` shows what there is."
        raise NotFoundError(f"This workspace's archive has no session {name!r}. {hint}")
    best = [row for row in visible if row[:2] == visible[0][:2]]
    if len(best) > 1:
        ids = listed([row[3] for row in best], 3)
        raise EmberError(f"Several sessions match {name!r} ({ids}). Give more of the id, or the workspace.")
    return int(best[0][2])


def _ids_here(archive: Archive) -> str:
    return json.dumps(workspace_ids(archive.project.db, archive.project.workspace.id))
