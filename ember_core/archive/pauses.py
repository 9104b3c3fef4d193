"""When Ember was paused. The client's transcript goes on meanwhile, and that part of it must stay out."""

import json

from ember_core.archive.store import Archive
from ember_core.git.checkout import find_checkout
from ember_core.project.pause import paused_everywhere_since
from ember_core.project.workspaces import known_roots, workspace_ids
from ember_core.text.times import LATEST, now

_ALL = ""
_OF = "workspace IN (SELECT value FROM json_each(?))"


def note_pause(archive: Archive, paused: bool, *, everywhere: bool = False) -> None:
    """Record the start or end of a pause, of this workspace or of all. Resuming all ends every pause."""
    project = archive.project
    with archive.db as db:
        start = "INSERT INTO pauses (workspace, started_at) VALUES (?, ?)"
        if paused:
            db.execute(start, (_ALL if everywhere else project.workspace.id, now()))
            return
        # It may have begun while the archive could not be opened.
        if everywhere and (since := paused_everywhere_since(project.home)):
            db.execute(start, (_ALL, since))
        db.execute(
            f"UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL AND (? OR {_OF})",
            (now(), everywhere, _ids(archive, project.workspace.id)),
        )


def paused_spans(archive: Archive, workspace: str, folder: str) -> list[tuple[float, float]]:
    """The start and end of each pause that covered a workspace's session in a folder."""
    rows = list(
        archive.db.execute(
            f"SELECT started_at, coalesce(ended_at, ?), spares FROM pauses WHERE workspace = ? OR {_OF}",
            (LATEST, _ALL, _ids(archive, workspace)),
        )
    )
    root = rows and folder and "\0" not in folder and find_checkout(folder).root
    spans = [(start, end) for start, end, spares in rows if root not in json.loads(spares)]
    since = paused_everywhere_since(archive.project.home)
    return [*spans, *([(since, LATEST)] if since else [])]


def confine_pauses(archive: Archive, first: str, second: str) -> None:
    """Before two workspaces are merged: keep the pauses that each has had from covering the other's folders."""
    roots = {each: set(known_roots(archive.project.db, each)) for each in (first, second)}
    with archive.db as db:
        for ours, theirs in ((first, second), (second, first)):
            sql = f"SELECT rowid, spares FROM pauses WHERE {_OF}"
            for row, spares in list(db.execute(sql, (_ids(archive, ours),))):
                wider = sorted((roots[theirs] - roots[ours]).union(json.loads(spares)))
                db.execute("UPDATE pauses SET spares = ? WHERE rowid = ?", (json.dumps(wider), row))


def match_switches(archive: Archive) -> None:
    """After a restore: let just those pauses be open whose workspace is paused in the store."""
    store, moment = archive.project.db, now()
    sql = "SELECT id FROM workspaces WHERE paused AND merged_into IS NULL"
    paused = {key: workspace_ids(store, key) for (key,) in list(store.execute(sql))}
    still = [each for ids in paused.values() for each in ids]
    still += [_ALL] if paused_everywhere_since(archive.project.home) else []
    with archive.db as db:
        db.execute(
            f"UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL AND NOT {_OF}",
            (moment, json.dumps(still)),
        )
        db.executemany(
            "INSERT INTO pauses (workspace, started_at) SELECT ?, ?"
            f" WHERE NOT EXISTS (SELECT 1 FROM pauses WHERE ended_at IS NULL AND {_OF})",
            [(key, moment, json.dumps(ids)) for key, ids in paused.items()],
        )


def _ids(archive: Archive, workspace: str) -> str:
    return json.dumps(workspace_ids(archive.project.db, workspace))
