"""A phase's bookmarks: one number for each subject in a workspace."""

import json

from ember_core.learning.quotes import plain
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_ids
from ember_core.text.digest import digest

OFFERED = "offered"
HERE = "workspace IN (SELECT value FROM json_each(?))"


def ids_here(project: Project) -> str:
    """The binding for `HERE`: this workspace and those that were merged into it."""
    return json.dumps(workspace_ids(project.db, project.workspace.id))


def was_offered(project: Project, text: str) -> bool:
    """Whether this text was ever learned or proposed here. The mark outlives an edit and a purge."""
    return bool(read_mark(project, OFFERED, digest(plain(text))))


def mark_offered(project: Project, text: str) -> None:
    write_mark(project, OFFERED, digest(plain(text)), 1)


def read_mark(project: Project, phase: str, subject: str = "") -> int:
    """The mark, or 0 if there is none."""
    sql = f"SELECT max(value) FROM dream_marks WHERE {HERE} AND phase = ? AND subject = ?"
    return int(project.db.execute(sql, (ids_here(project), phase, subject)).get or 0)


def write_mark(project: Project, phase: str, subject: str, value: int) -> None:
    sql = "INSERT OR REPLACE INTO dream_marks VALUES (?, ?, ?, ?)"
    project.db.execute(sql, (project.workspace.id, phase, subject, value))
