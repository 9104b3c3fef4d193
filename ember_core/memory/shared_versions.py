"""Which memories have been which shared file. Each text that a file has had is a memory of its own."""

import json
from dataclasses import dataclass
from typing import Any

from ember_core.memory import queries
from ember_core.memory.record import Memory
from ember_core.project.project import Project

_HERE = "EXISTS (SELECT 1 FROM memories WHERE id = memory AND (workspace = :workspace OR scope = 'global'))"


@dataclass(frozen=True)
class Version:
    """A row of `shared`, whose migration explains the fields."""

    memory: Memory
    state: str
    stated: dict[str, str]
    mine: bool


def shared_path(project: Project, *memory_ids: str | None) -> str | None:
    """The file of the first of these memories that was ever shared."""
    sql = "SELECT path FROM shared WHERE memory = ?"
    return next((str(path) for each in memory_ids if (path := project.db.execute(sql, (each,)).get)), None)


def versions_of(project: Project, path: str) -> list[Version]:
    """The memories that have been this file, the latest first."""
    rows = _here(project, "SELECT memory, state, stated, mine FROM shared WHERE path = :path", path=path)
    versions = [
        Version(queries.get(project.db, memory_id), state, json.loads(stated), bool(mine))
        for memory_id, state, stated, mine in rows
    ]
    return sorted(versions, key=lambda version: -version.memory.key)


def present_paths(project: Project) -> set[str]:
    """The files of teammates' memories that are not known to be deleted."""
    sql = "SELECT path FROM shared JOIN memories ON id = memory WHERE workspace = ? AND source = 'team'"
    return {path for (path,) in project.db.execute(f"{sql} AND state = 'present'", (project.workspace.id,))}


def note_present(project: Project, memory: Memory, path: str, stated: dict[str, str], *, mine: bool) -> None:
    """Note that the file now holds this version."""
    _here(project, "UPDATE shared SET state = 'replaced' WHERE path = :path AND state = 'present'", path=path)
    row = (memory.id, path, json.dumps(stated), mine)
    project.db.execute("INSERT OR REPLACE INTO shared VALUES (?, ?, 'present', ?, ?, NULL, NULL)", row)


def note_successor(project: Project, memory: Memory) -> None:
    """Count a memory among the versions of the file that its predecessor was, if any."""
    project.db.execute(
        "INSERT OR IGNORE INTO shared SELECT ?, path, 'unwritten', '{}', mine, NULL, NULL FROM shared WHERE memory = ?",
        (memory.id, memory.supersedes),
    )


def note_removed(project: Project, path: str, *, by_me: bool) -> None:
    """A file that someone else deleted is no longer this person's to write again unasked."""
    changes = "state = 'removed'" if by_me else "state = 'removed', mine = 0"
    _here(project, f"UPDATE shared SET {changes} WHERE path = :path AND state != 'unwritten'", path=path)


def note_moved(project: Project, old: str, new: str) -> None:
    _here(project, "UPDATE shared SET path = :new WHERE path = :old", old=old, new=new)


def drop_versions(project: Project, path: str) -> None:
    _here(project, "DELETE FROM shared WHERE path = :path", path=path)


def _here(project: Project, sql: str, **bindings: str) -> list[Any]:
    """Run a statement on this workspace's rows only: another repository may have a file of the same name."""
    return project.db.execute(
        f"{sql} AND {_HERE}", {"workspace": project.workspace.id, **bindings}
    ).fetchall()
