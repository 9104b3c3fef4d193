"""Reading the journal, and taking changes back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ember_core.errors import ConflictError, NotFoundError
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.project import Project
from ember_core.memory.publish import follow
from ember_core.memory.record import Author, Memory
from ember_core.memory.vectors import embed_memories
from ember_core.text.times import iso, now

_OPEN = "undone_at IS NULL AND action != 'undo' AND EXISTS (SELECT 1 FROM journal WHERE change = changes.id)"


@dataclass(frozen=True)
class Undone:
    action: str
    memories: list[Memory]


def history(project: Project, memory: Memory) -> list[dict[str, Any]]:
    """What happened to a memory, oldest first. Links are left to `links_of`."""
    rows = project.db.execute(
        "SELECT at, actor, action, undone, before, after FROM journal JOIN changes ON changes.id = change"
        " WHERE memory = ? AND after -> 'link' IS NULL ORDER BY journal.id",
        (memory.id,),
    )
    return [
        {"time": iso(at), "actor": actor, "action": action, "undone": bool(undone)}
        | {"fields": sorted(json.loads(after)) if before else [], "status": json.loads(after).get("status")}
        for at, actor, action, undone, before, after in rows
    ]


def undo(project: Project, author: Author, memory_id: str | None = None) -> Undone:
    """Take back the last change to one memory, or else the last that a person or an agent made here."""
    memory = queries.get(project.db, memory_id) if memory_id else None
    if memory:
        which = (
            "id IN (SELECT change FROM journal WHERE memory = ? AND after -> 'link' IS NULL AND undone = 0)"
        )
    else:
        which = "workspace = ? AND actor IN ('user', 'agent')"
    with project.db:
        sql = f"SELECT id, action FROM changes WHERE {which} AND {_OPEN} ORDER BY id DESC LIMIT 1"
        last = project.db.execute(sql, (memory.id if memory else project.workspace.id,)).fetchone()
        if not last:
            raise NotFoundError("There is nothing to undo.")
        touched = revert(project, author, [last[0]], only=memory)
    embed_memories(project, touched)
    follow(project, author, touched)
    return Undone(last[1], touched)


def revert(
    project: Project,
    author: Author,
    changes: Sequence[int],
    *,
    only: Memory | None = None,
    skip_conflicts: bool = False,
) -> list[Memory]:
    """Take back changes, newest first; with `only`, just what they did to that memory and the one it replaced.

    A field that has been changed again since is a conflict: the whole undo is refused, or that step skipped.
    """
    touched: dict[str, Memory] = {}
    wanted = {only.id, only.supersedes} if only else None
    with Change(project, author, "undo") as change:
        for change_id in sorted(changes, reverse=True):
            sql = "SELECT id, memory, before, after FROM journal WHERE change = ? AND NOT undone ORDER BY id DESC"
            for step, memory_id, before, after in project.db.execute(sql, (change_id,)).fetchall():
                memory = (
                    queries.by_id(project.db, memory_id) if wanted is None or memory_id in wanted else None
                )
                if memory and _revert_step(
                    change, memory, before and json.loads(before), json.loads(after), skip_conflicts
                ):
                    touched[memory.id] = memory
                    project.db.execute("UPDATE journal SET undone = 1 WHERE id = ?", (step,))
            project.db.execute(
                "UPDATE changes SET undone_at = ?1 WHERE id = ?2"
                " AND (?3 OR NOT EXISTS (SELECT 1 FROM journal WHERE change = ?2 AND NOT undone))",
                (now(), change_id, only is None),
            )
    return list(touched.values())


def _revert_step(
    change: Change, memory: Memory, before: dict[str, Any] | None, after: dict[str, Any], skip_conflicts: bool
) -> bool:
    if before and "link" in before:
        target, kind, present = before["link"]
        change.link(memory.id, target, kind, present=present)
        return True
    changed_since = [
        name for name, value in after.items() if name != "updated_at" and getattr(memory, name) != value
    ]
    if changed_since and not skip_conflicts:
        raise ConflictError(
            f"Memory {memory.short_id} has changed since ({', '.join(changed_since)}). "
            f"Take that back first, with `ember undo {memory.short_id}`."
        )
    if not changed_since:
        change.update(memory, **(before or {"status": "forgotten"}))
    return not changed_since
