"""What happened to a memory, read from the journal, with each step under the name that a person would give it."""

import json
from typing import Any

from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.text.times import iso

Fields = dict[str, Any]

_MADE = {"import": "Imported", "sync": "Synced", "handoff": "Drafted"}
_BY_STATUS = {
    "pending": "Put back for review",
    "rejected": "Rejected",
    "superseded": "Superseded",
    "archived": "Archived",
    "forgotten": "Forgotten",
}
_BY_ACTION = {"confirm": "Confirmed", "keep both": "Kept beside a similar memory"}
_SETTINGS = {
    "kind": "kind",
    "scope": "scope",
    "tags": "tags",
    "importance": "importance",
    "confidence": "confidence",
    "expires_at": "expiry",
}


def history(project: Project, memory: Memory) -> list[dict[str, Any]]:
    """The steps, oldest first. Links are left to `links_of`."""
    rows = project.db.execute(
        "SELECT at, actor, action, undone, before, after FROM journal JOIN changes ON changes.id = change"
        " WHERE memory = ? AND after -> 'link' IS NULL ORDER BY journal.id",
        (memory.id,),
    )
    return [
        {"time": iso(at), "actor": actor, "action": action, "undone": bool(undone)}
        | _described(action, before and json.loads(before), json.loads(after))
        for at, actor, action, undone, before, after in rows
    ]


def _described(action: str, before: Fields | None, after: Fields) -> Fields:
    status = after.get("status")
    if not before:
        made = _MADE.get(action, "Proposed" if status == "pending" else "Saved")
        return {"name": made, "fields": [], "status": status}
    name = ", ".join(_effects(action, before, after)).capitalize() or "Updated"
    return {
        "name": f"Undo: {name.lower()}" if action == "undo" else name,
        "fields": sorted(after),
        "status": status,
    }


def _effects(action: str, before: Fields, after: Fields) -> list[str]:
    if action in _BY_ACTION:
        return [_BY_ACTION[action]]
    if "status" in after:
        if after["status"] == "active":
            return ["Approved" if before["status"] == "pending" else "Restored"]
        return ["Expired" if action == "expire" else _BY_STATUS[after["status"]]]
    reworded = bool(after.keys() & {"title", "content"})
    settings = [label for name, label in _SETTINGS.items() if name in after]
    if "anchors" in after and not reworded:
        settings.append("files")
    effects = {
        "Reworded": reworded,
        "Pinned" if after.get("pinned") else "Unpinned": "pinned" in after,
        f"Changed {' and '.join(settings)}": bool(settings),
        "Approved" if after.get("reviewed_at") else "Marked unreviewed": "reviewed_at" in after,
    }
    return [name for name, happened in effects.items() if happened]
