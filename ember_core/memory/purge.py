"""Destroying memories for good, in the store."""

import json
from collections.abc import Sequence
from typing import Any

from ember_core.errors import StoreError
from ember_core.freshness.judge import prune
from ember_core.memory.record import MEMORIES, Memory
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.store.connection import empty_wal
from ember_core.text.digest import digest
from ember_core.text.times import now

PURGED = "[purged]"
_SHORTEST, _START = 8, 60  # characters; copies in logs are often cut short, so they are known by their start
_JSON_COLUMNS = (("events", "id", "data"), ("memories", "key", "details"))


def texts_of(project: Project, memories: Sequence[Memory]) -> list[str]:
    """Every text that the memories have had. Not a title alone: "Testing" is said in many other places."""
    sql = "SELECT before ->> 'content' FROM journal WHERE memory = ?"
    earlier = [text for memory in memories for (text,) in project.db.execute(sql, (memory.id,))]
    return list(dict.fromkeys(filter(None, [*(t for m in memories for t in (m.content, m.text)), *earlier])))


def scrubbed(value: Any, texts: Sequence[str]) -> Any:
    """JSON data in which every string that quotes one of the texts is replaced."""
    starts = [start for text in texts if len(start := " ".join(text.split())[:_START].lower()) >= _SHORTEST]

    def scrub(item: Any) -> Any:
        if isinstance(item, str):
            return PURGED if any(map(" ".join(item.lower().split()).__contains__, starts)) else item
        if isinstance(item, dict):
            return {name: scrub(each) for name, each in item.items()}
        return [scrub(each) for each in item] if isinstance(item, list) else item

    return scrub(value)


def purge(project: Project, memories: Sequence[Memory]) -> None:
    """Delete memories with their history, leave tombstones, and rewrite the file without their bytes."""
    db = project.db
    drain_spool(project)
    with db:
        texts = texts_of(project, memories)
        MEMORIES.unindex(db, [memory.key for memory in memories])
        for memory in memories:
            _delete(project, memory)
        for table, key, column in _JSON_COLUMNS:
            rows = (
                (row, json.loads(data))
                for row, data in db.execute(f"SELECT {key}, {column} FROM {table} WHERE {column} != '{{}}'")
            )
            changed = [
                (json.dumps(clean), row) for row, data in rows if (clean := scrubbed(data, texts)) != data
            ]
            db.executemany(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", changed)
        prune(db, days=0)  # cached verdicts quote a memory's evidence
        db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('optimize')")  # drops the deleted words
    db.execute("VACUUM")
    if not empty_wal(db):
        raise StoreError(
            "The memory is deleted, but another process is reading the store, so its log file may still hold "
            "the text. Close `ember serve` and your agents, then run `ember dream`."
        )


def _delete(project: Project, memory: Memory) -> None:
    db = project.db
    marks = [(memory.id, digest(text), now()) for text in texts_of(project, [memory])]
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", marks)
    db.execute("DELETE FROM journal WHERE memory = ?1 OR after -> 'link' ->> 0 = ?1", (memory.id,))
    db.execute("DELETE FROM links WHERE ? IN (source, target)", (memory.id,))
    for key, details in list(
        db.execute("SELECT key, details FROM memories WHERE instr(details, ?)", (memory.id,))
    ):
        db.execute(
            "UPDATE memories SET details = ? WHERE key = ?", (_without_quotes(details, memory.id), key)
        )
    db.execute(
        "UPDATE events SET data = json_set(data, '$.text', ?) WHERE kind = 'served' AND instr(data, ?)",
        (PURGED, memory.id),
    )
    db.execute("DELETE FROM meta WHERE name = ?", (f"shown:{memory.id}",))
    db.execute("DELETE FROM memories WHERE key = ?", (memory.key,))
    if memory.kind == "handoff":  # it was written from these, and would be again
        db.execute(
            "DELETE FROM events WHERE session = ? AND kind IN ('prompt', 'stop', 'compact')",
            (memory.session,),
        )
        db.execute(
            "UPDATE events SET data = json_set(data, '$.trigger', ?1, '$.text', ?1)"
            " WHERE session = ?2 AND kind = 'served'",
            (PURGED, memory.session),
        )


def _without_quotes(details: str, memory_id: str) -> str:
    """A proposal's details without the evidence that it took from a memory."""
    kept = json.loads(
        details, object_hook=lambda item: {"quote": PURGED} if item.get("memory") == memory_id else item
    )
    return json.dumps(kept)


def was_purged(project: Project, memory: Memory) -> bool:
    sql = "SELECT 1 FROM tombstones WHERE id = ? OR content_hash = ?"
    return bool(project.db.execute(sql, (memory.id, memory.content_hash)).fetchone())
