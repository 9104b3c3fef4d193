"""When Ember was paused. The client's transcript goes on meanwhile, and that part of it must stay out."""

import json

from ember_core.archive.store import Archive
from ember_core.project.workspaces import workspace_ids
from ember_core.text.times import LATEST, now

_ALL = ""


def note_pause(archive: Archive, paused: bool, *, everywhere: bool = False) -> None:
    """Record the start or end of a pause, of this workspace or of all. Resuming all ends every pause."""
    project = archive.project
    with archive.db as db:
        if paused:
            place = _ALL if everywhere else project.workspace.id
            db.execute("INSERT INTO pauses (workspace, started_at) VALUES (?, ?)", (place, now()))
        else:
            db.execute(
                "UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL"
                " AND (? OR workspace IN (SELECT value FROM json_each(?)))",
                (now(), everywhere, json.dumps(workspace_ids(project.db, project.workspace.id))),
            )


def paused_spans(archive: Archive, workspace: str) -> list[tuple[float, float]]:
    """The start and end of each pause that covered a workspace."""
    return list(
        archive.db.execute(
            "SELECT started_at, coalesce(ended_at, ?) FROM pauses"
            " WHERE workspace IN (SELECT value FROM json_each(?))",
            (LATEST, json.dumps([_ALL, *workspace_ids(archive.project.db, workspace)])),
        )
    )
