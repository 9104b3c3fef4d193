"""Approving and rejecting. An approval binds to the text that was shown."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.errors import ConflictError, EmberError
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.lessons import is_users_word
from ember_core.memory.news import add_news
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import CHECKABLE, judged, list_memories
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.times import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from ember_core.memory.record import Memory, Status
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


def unreviewed_ids(project: Project) -> list[str]:
    """What is in use here although no person has approved it, oldest first. Handoffs are left out."""
    where, bindings = queries.belonging(project, "active")
    sql = f"SELECT id FROM memories WHERE {where} AND reviewed_at IS NULL AND kind != 'handoff' ORDER BY created_at"
    return [memory_id for (memory_id,) in project.db.execute(sql, bindings)]


def still_live(project: Project, ids: list[str]) -> set[str]:
    """Those of the memories that are pending or active, or wait to be put back."""
    sql = (
        "SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?))"
        " AND (+status IN (?, ?) OR details ->> 'overruled')"
    )
    return {memory_id for (memory_id,) in project.db.execute(sql, (quickjson.dumps(ids), *LIVE))}


def overruled(project: Project) -> list[Memory]:
    """The user's memories that an agent has forgotten or replaced. `approve` puts one back; `reject` lets it go."""
    found: list[Memory] = []
    for status in ("forgotten", "superseded"):
        where, bindings = queries.belonging(project, status)
        found += queries.select(project.db, f"{where} AND details ->> 'overruled'", bindings)
    return judged(project, found)


def is_overruled(memory: Memory) -> bool:
    return memory.status in ("forgotten", "superseded") and bool(memory.details.get("overruled"))


def contradicted(project: Project, memory: Memory) -> list[Memory]:
    """The active memories that this one is in conflict with."""
    clause = (
        "+status = 'active' AND id IN (SELECT target FROM links WHERE source = ?1 AND kind = 'contradicts'"
        " UNION SELECT source FROM links WHERE target = ?1 AND kind = 'contradicts')"
    )
    return list(queries.select(project.db, clause, [memory.id]))


def inbox(project: Project) -> list[Memory]:
    """All that needs a person: what agents overruled, proposals, changed code, agents' saves and conflicts."""
    where, bindings = queries.belonging(project, "active")
    clause = (
        f"{where} AND kind != 'handoff' AND ({CHECKABLE} OR reviewed_at IS NULL) ORDER BY created_at DESC"
    )
    active = judged(project, list(queries.select(project.db, clause, bindings)))
    changed = [memory for state in ("stale", "drifted") for memory in active if memory.freshness == state]
    unreviewed = [
        memory
        for memory in active
        if memory.unreviewed and memory.freshness not in ("stale", "drifted")
        if memory.source == "agent" or contradicted(project, memory)
    ]
    return [*overruled(project), *list_memories(project, status="pending"), *changed, *unreviewed]


def approve(project: Project, author: Author, revisions: Mapping[str, str | None]) -> list[Memory]:
    """Make memories active, all or none. Each id maps to the revision shown, or None for the last one noted.

    This also marks an agent's active memory as reviewed, and brings back one that was rejected or retired.
    """
    with Change(project, _person(author), "approve") as change:
        memories = [_as_shown(project, prefix, revision) for prefix, revision in revisions.items()]
        back = [memory for memory in memories if memory.status not in LIVE]
        for memory in sorted(memories, key=lambda each: each.key):  # a successor has the last word
            if (memory := queries.get(project.db, memory.id)).status != "active" or memory.unreviewed:
                activate(change, memory)
        memories = [queries.get(project.db, memory.id) for memory in memories]
    embed_memories(project, memories)
    if back:
        from ember_core.memory.publish import follow

        follow(project, author, [memory for memory in memories if memory.id in {each.id for each in back}])
    for memory in judged(project, memories):
        if memory.freshness == "stale" and memory.kind != "handoff":
            project.remarks.append(
                f"{memory.short_id} is stale, so it is not recalled. If it holds: `ember confirm {memory.short_id}`."
            )
    return memories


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
            if is_overruled(memory := queries.get(project.db, memory.id)):
                change.update(memory, details=_ruled_on(memory))
                continue
            if memory.status not in ("pending", "rejected") and not memory.unreviewed:
                raise EmberError(
                    f"{memory.short_id} is {memory.status}, not a proposal. "
                    f"To retire it: `ember forget {memory.short_id}`."
                )
            if memory.status == "active":
                _restore_predecessor(change, memory)
            change.update(memory, status="rejected")
            _forget_shown(change, memory)
    return judged(project, [queries.get(project.db, memory.id) for memory in memories])


def _restore_predecessor(change: Change, memory: Memory) -> None:
    """Bring back the nearest earlier version that has not been rejected too, as it was."""
    seen, old = {memory.id}, queries.by_id(change.db, memory.supersedes or "")
    while old and old.status == "rejected" and old.id not in seen:
        seen.add(old.id)
        old = queries.by_id(change.db, old.supersedes or "")
    if old and old.status == "superseded":
        sql = "SELECT before ->> 'status' FROM journal WHERE memory = ? AND after ->> 'status' = 'superseded'"
        was = change.db.execute(f"{sql} ORDER BY id DESC LIMIT 1", (old.id,)).get
        change.update(old, status=was or ("pending" if old.unreviewed else "active"), details=_ruled_on(old))
        change.link(memory.id, old.id, "supersedes", present=False)


def _person(author: Author) -> Author:
    if not author.is_person:
        raise EmberError("Only a person can review memories: `ember review`.")
    return author


def activate(change: Change, memory: Memory) -> None:
    """Make a memory active and reviewed, in place of whichever version of it is active now."""
    expired = memory.expires_at is not None and memory.expires_at <= now()
    rivals = displaced_by(change.project, memory)
    expiry = None if expired else memory.expires_at
    change.update(memory, status="active", reviewed_at=now(), expires_at=expiry, details=_ruled_on(memory))
    for other in rivals:
        _give_way(change, other, memory)
        if other.id != memory.supersedes:
            change.project.remarks.append(f"{memory.short_id} replaces {other.short_id}, which is retired.")
    retire_predecessor(change, memory)
    if (old := queries.by_id(change.db, memory.supersedes or "")) and is_overruled(old):
        change.update(old, details=_ruled_on(old))  # approving the agent's version settles it
    _forget_shown(change, memory)


def displaced_by(project: Project, memory: Memory) -> list[Memory]:
    """The active versions that approving a memory would retire.

    Those are what it replaces, and what has replaced it or the one before it, however many steps away.
    """
    if memory.status == "active":
        return []
    rows = project.db.execute(
        "WITH RECURSIVE earlier(id) AS (SELECT ?2"
        "  UNION SELECT supersedes FROM memories JOIN earlier USING (id)),"
        " later(id) AS (SELECT ?1 UNION SELECT ?2"
        "  UNION SELECT source FROM links JOIN later ON target = later.id WHERE kind = 'supersedes')"
        " SELECT id FROM earlier UNION SELECT id FROM later"
        " UNION SELECT target FROM links WHERE source = ?1 AND kind = 'supersedes'",
        (memory.id, memory.supersedes),
    )
    found = (queries.by_id(project.db, str(key)) for (key,) in list(rows) if key and key != memory.id)
    return [other for other in found if other and other.status == "active"]


def retire_predecessor(change: Change, memory: Memory) -> None:
    """Retire the memory that a newly active one supersedes."""
    old = queries.by_id(change.db, memory.supersedes) if memory.supersedes else None
    if old and old.status in LIVE:
        _give_way(change, old, memory)


def _give_way(change: Change, old: Memory, new: Memory) -> None:
    retire(change, old, "superseded")
    change.link(old.id, new.id, "supersedes", present=False)
    change.link(new.id, old.id, "supersedes")


def retire(change: Change, memory: Memory, status: Status) -> None:
    """Take a memory out of use. If an agent does that to the user's own, they are told, and can put it back."""
    details = _ruled_on(memory) if change.author.is_person else memory.details
    if change.author.source == "agent" and memory.status == "active" and is_users_word(memory):
        details = {**details, "overruled": True}
        add_news(change.project, "overruled", memory)
    change.update(memory, status=status, details=details)


def _ruled_on(memory: Memory) -> dict[str, Any]:
    return {name: value for name, value in memory.details.items() if name != "overruled"}


def _forget_shown(change: Change, memory: Memory) -> None:
    change.db.execute("DELETE FROM meta WHERE name = ?", (f"shown:{memory.id}",))
