"""Approving and rejecting. An approval binds to the text that was shown."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.errors import ConflictError, EmberError
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import CHECKABLE, judged, list_memories
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.times import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ember_core.memory.record import Memory
    from ember_core.project.author import Author
    from ember_core.project.project import Project


def note_shown(project: Project, memories: Iterable[Memory]) -> None:
    """Remember which text of each proposal a person saw, for an approval that names no revision."""
    shown = [memory for memory in memories if memory.status == "pending"]

    def write() -> None:
        for memory in shown:
            write_meta(project.db, f"shown:{memory.id}", memory.revision)

    if shown:
        try_write(project.db, write, wait=True)


def waiting_ids(project: Project) -> list[str]:
    """The proposals that wait here, oldest first."""
    where, bindings = queries.belonging(project, "pending")
    rows = project.db.execute(f"SELECT id FROM memories WHERE {where} ORDER BY created_at", bindings)
    return [memory_id for (memory_id,) in rows]


def still_live(project: Project, ids: list[str]) -> set[str]:
    """Those of the memories that are pending or active."""
    sql = "SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?)) AND +status IN (?, ?)"
    return {memory_id for (memory_id,) in project.db.execute(sql, (quickjson.dumps(ids), *LIVE))}


def inbox(project: Project) -> list[Memory]:
    """All that needs a person: proposals, memories whose code has changed, and what agents saved unreviewed."""
    where, bindings = queries.belonging(project, "active")
    clause = (
        f"{where} AND kind != 'handoff' AND ({CHECKABLE} OR reviewed_at IS NULL) ORDER BY created_at DESC"
    )
    active = judged(project, list(queries.select(project.db, clause, bindings)))
    changed = [memory for state in ("stale", "drifted") for memory in active if memory.freshness == state]
    unreviewed = [
        m for m in active if m.unreviewed and m.source == "agent" and m.freshness not in ("stale", "drifted")
    ]
    return [*list_memories(project, status="pending"), *changed, *unreviewed]


def approve(project: Project, author: Author, revisions: Mapping[str, str | None]) -> list[Memory]:
    """Make memories active, all or none. Each id maps to the revision shown, or None for the last one noted.

    This also marks an agent's active memory as reviewed, and brings back one that was rejected or retired.
    """
    with Change(project, _person(author), "approve") as change:
        memories = [_as_shown(project, prefix, revision) for prefix, revision in revisions.items()]
        for memory in sorted(memories, key=lambda each: each.key):  # a successor has the last word
            if memory.status != "active" or memory.unreviewed:
                activate(change, memory)
        memories = [queries.get(project.db, memory.id) for memory in memories]
    embed_memories(project, memories)
    return judged(project, memories)


def _as_shown(project: Project, prefix: str, revision: str | None) -> Memory:
    memory = queries.get(project.db, prefix)
    if (revision or read_meta(project.db, f"shown:{memory.id}")) not in (None, memory.revision):
        raise ConflictError(
            f"{memory.short_id} has changed since it was shown, so nothing was approved. "
            f"Read it again (`ember show {memory.short_id}`), then approve it."
        )
    return memory


def reject(project: Project, author: Author, ids: Iterable[str]) -> list[Memory]:
    """Turn down proposals, or an agent's unreviewed memories; all or none. What those replaced comes back."""
    with Change(project, _person(author), "reject") as change:
        memories = [queries.get(project.db, prefix) for prefix in ids]
        for memory in sorted(memories, key=lambda each: each.key):
            if memory.status not in ("pending", "rejected") and not memory.unreviewed:
                raise EmberError(
                    f"{memory.short_id} is {memory.status}, not a proposal. "
                    f"To retire it: `ember forget {memory.short_id}`."
                )
            if memory.status == "active":
                _restore_predecessor(change, memory)
            change.update(memory, status="rejected")
            _forget_shown(change, memory)
    return judged(project, memories)


def _restore_predecessor(change: Change, memory: Memory) -> None:
    """Bring back the nearest earlier version that has not been rejected too, as it was."""
    seen, old = {memory.id}, queries.by_id(change.db, memory.supersedes or "")
    while old and old.status == "rejected" and old.id not in seen:
        seen.add(old.id)
        old = queries.by_id(change.db, old.supersedes or "")
    if old and old.status == "superseded":
        sql = "SELECT before ->> 'status' FROM journal WHERE memory = ? AND after ->> 'status' = 'superseded'"
        was = change.db.execute(f"{sql} ORDER BY id DESC LIMIT 1", (old.id,)).get
        change.update(old, status=was or ("pending" if old.unreviewed else "active"))
        change.link(memory.id, old.id, "supersedes", present=False)


def _person(author: Author) -> Author:
    if not author.is_person:
        raise EmberError("Only a person can review memories: `ember review`.")
    return author


def activate(change: Change, memory: Memory) -> None:
    """Make a memory active and reviewed."""
    expired = memory.expires_at is not None and memory.expires_at <= now()
    change.update(
        memory, status="active", reviewed_at=now(), expires_at=None if expired else memory.expires_at
    )
    retire_predecessor(change, memory)
    _forget_shown(change, memory)


def retire_predecessor(change: Change, memory: Memory) -> None:
    """Retire the memory that a newly active one supersedes."""
    old = queries.by_id(change.db, memory.supersedes) if memory.supersedes else None
    if old and old.status in ("active", "pending"):
        change.update(old, status="superseded")
        change.link(memory.id, old.id, "supersedes")


def _forget_shown(change: Change, memory: Memory) -> None:
    change.db.execute("DELETE FROM meta WHERE name = ?", (f"shown:{memory.id}",))
