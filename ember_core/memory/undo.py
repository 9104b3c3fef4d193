"""Taking changes back, for as long as the journal keeps them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ember_core.errors import ConflictError, NotFoundError
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.publish import follow
from ember_core.memory.record import Memory
from ember_core.memory.vectors import embed_memories
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import TRUST_OF, is_trusted, workspace_by_id
from ember_core.text.times import DAY, now

Fields = dict[str, Any]
_OPEN = (
    "undone_at IS NULL AND action != 'undo'"
    " AND EXISTS (SELECT 1 FROM journal WHERE change = changes.id AND NOT undone)"
)


@dataclass(frozen=True)
class Undone:
    action: str
    at: float  # when that was done
    memories: list[Memory]
    trusted: bool | None = None  # if it switched the repository's trust, how that is now


def newest_change(project: Project) -> int:
    return int(project.db.execute("SELECT coalesce(max(id), 0) FROM changes").get)


def changes_since(project: Project, mark: int) -> list[int]:
    """The changes made since `newest_change` gave `mark`. Within one transaction, they are the caller's own."""
    return [change for (change,) in project.db.execute("SELECT id FROM changes WHERE id > ?", (mark,))]


def touched_by(project: Project, changes: Sequence[int]) -> list[str]:
    """The ids of the memories whose fields these changes set."""
    rows = project.db.execute(
        "SELECT DISTINCT memory FROM journal WHERE change IN (SELECT value FROM json_each(?))"
        " AND after -> 'link' IS NULL",
        (json.dumps(list(changes)),),
    )
    return [memory_id for (memory_id,) in rows]


def changes_by_person(project: Project, memories: Sequence[Memory], *, after: int) -> list[int]:
    """What a person did to these memories since `newest_change` gave `after`, for `take_back`."""
    rows = project.db.execute(
        "SELECT DISTINCT changes.id FROM changes CROSS JOIN journal ON change = changes.id"
        " WHERE changes.id > ? AND actor = 'user' AND +memory IN (SELECT value FROM json_each(?))",
        (after, json.dumps([memory.id for memory in memories])),
    )
    return [change for (change,) in rows]


def take_back(project: Project, author: Author, changes: Sequence[int]) -> list[Memory]:
    """Revert these very changes, with what they did to shared files, and not what an agent has done since."""
    memories = revert(project, author, changes)
    embed_memories(project, memories)
    follow(project, author, memories)
    return memories


def undo(project: Project, author: Author, memory_id: str | None = None) -> Undone:
    """Take back the last change to one memory, or else the last that a person or an agent made here."""
    memory = queries.get(project.db, memory_id) if memory_id else None
    if memory:
        which = (
            "id IN (SELECT change FROM journal WHERE memory = ? AND after -> 'link' IS NULL AND undone = 0)"
        )
    else:
        which = "workspace = ? AND actor IN ('user', 'agent')"
    sql = f"SELECT id, action, at FROM changes WHERE {which} AND {_OPEN} ORDER BY id DESC LIMIT 1"

    def work() -> Undone:
        last: Any = project.db.execute(sql, (memory.id if memory else project.workspace.id,)).fetchone()
        if not last:
            raise NotFoundError("There is nothing to undo.")
        before = is_trusted(project.db, project.workspace.id)
        touched = revert(project, author, [last[0]], only=memory)
        after = is_trusted(project.db, project.workspace.id)
        return Undone(last[1], last[2], touched, after if after != before else None)

    undone = project.all_or_nothing(work)
    embed_memories(project, undone.memories)
    follow(project, author, undone.memories)
    return undone


def revert(
    project: Project,
    author: Author,
    changes: Sequence[int],
    *,
    only: Memory | None = None,
    skip_conflicts: bool = False,
) -> list[Memory]:
    """Take back changes, newest first; with `only`, just what they did to that memory and its other versions.

    A field that has been changed again since is a conflict: the whole undo is refused, or that step skipped.
    """
    changed: dict[str, Memory] = {}
    unlinked: dict[str, Memory] = {}
    with Change(project, author, "undo") as change:
        for change_id in sorted(changes, reverse=True):
            if not only:
                _revert_trust(change, change_id)
            for step, memory, before, after in _steps(project, change_id, only):
                if "link" in after:
                    target, kind, present = after["link"]
                    change.link(memory.id, target, kind, present=not present)
                    unlinked[memory.id] = memory
                elif _revert_fields(change, memory, before, after, skip_conflicts):
                    changed[memory.id] = memory
                else:
                    continue
                project.db.execute("UPDATE journal SET undone = 1 WHERE id = ?", (step,))
            project.db.execute(
                "UPDATE changes SET undone_at = ?1 WHERE id = ?2"
                " AND (?3 OR NOT EXISTS (SELECT 1 FROM journal WHERE change = ?2 AND NOT undone))",
                (now(), change_id, only is None),
            )
    return list((changed or unlinked).values())


def _steps(
    project: Project, change_id: int, only: Memory | None
) -> Iterator[tuple[int, Memory, Fields, Fields]]:
    """A change's steps that still stand, the last first, each with its memory as it is by then."""
    wanted = _with_versions(project, change_id, only) if only else None
    sql = "SELECT id, memory, before, after FROM journal WHERE change = ? AND NOT undone ORDER BY id DESC"
    for step, memory_id, before, stored in list(project.db.execute(sql, (change_id,))):
        after = json.loads(stored)
        is_wanted = wanted is None or wanted.intersection([memory_id, *after.get("link", ())[:1]])
        if is_wanted and (memory := queries.by_id(project.db, memory_id)):
            yield step, memory, json.loads(before) if before else {"status": "forgotten"}, after


def _with_versions(project: Project, change_id: int, memory: Memory) -> set[str]:
    """A memory, and those that it replaced or gave way to in one change. Undoing half would leave both or neither."""
    rows = project.db.execute(
        "SELECT memory, after -> 'link' ->> 0 FROM journal WHERE change = ?1 AND after -> 'link' ->> 1 = 'supersedes'"
        " UNION SELECT memories.id, supersedes FROM journal JOIN memories ON memories.id = memory"
        " WHERE change = ?1 AND supersedes NOT NULL AND after -> 'status' NOT NULL",
        (change_id,),
    )
    pairs, found = [set(pair) for pair in rows], {memory.id}
    while more := set().union(*(pair for pair in pairs if pair & found)) - found:
        found |= more
    return found


def _revert_trust(change: Change, change_id: int) -> None:
    sql = (
        "UPDATE journal SET undone = 1 WHERE change = ? AND NOT undone AND after -> 'trusted' NOT NULL"
        " RETURNING memory, before ->> 'trusted'"
    )
    for name, was_trusted in list(change.db.execute(sql, (change_id,))):
        if workspace := workspace_by_id(change.db, name.removeprefix(TRUST_OF)):
            change.set_trust(workspace.id, bool(was_trusted))


def _revert_fields(
    change: Change, memory: Memory, before: Fields, after: Fields, skip_conflicts: bool
) -> bool:
    if changed_since := [name for name, value in after.items() if _differs(memory, name, value)]:
        if skip_conflicts:
            return False
        raise ConflictError(
            f"Memory {memory.short_id} has changed since ({', '.join(changed_since)}). "
            f"Take that back first, with `ember undo {memory.short_id}`."
        )
    if before.keys() & {"title", "content"}:  # to another machine, this is one more edit
        before["details"] = {**before.get("details", memory.details), "earlier": memory.lineage}
    change.update(memory, **before)
    return True


def _differs(memory: Memory, name: str, value: Any) -> bool:
    if name == "details":
        return bool({**memory.details, "earlier": None} != {**value, "earlier": None})
    return name != "updated_at" and bool(getattr(memory, name) != value)


def trim_journal(project: Project) -> int:
    """Drop the changes that are older than `journal_days`, and return how many there were.

    Those that still decide something stay: how a waiting proposal came, a link that was taken away, and a
    memory that was brought back from the archive.
    """
    if not (days := project.settings.journal_days):
        return 0
    db, before = project.db, project.db.pragma("secure_delete")
    db.pragma("secure_delete", True)
    try:
        with db:
            db.execute(
                "DELETE FROM changes WHERE at < ? AND NOT EXISTS (SELECT 1 FROM journal WHERE change = changes.id"
                " AND (after -> 'link' ->> 2 = 0 OR before ->> 'status' = 'archived' OR (before IS NULL"
                " AND EXISTS (SELECT 1 FROM memories WHERE memories.id = memory AND status = 'pending'))))",
                (now() - days * DAY,),
            )
        return db.changes()
    finally:
        db.pragma("secure_delete", before)
