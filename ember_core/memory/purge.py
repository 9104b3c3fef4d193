"""Destroying memories for good, and cutting their words out of the rest of the store."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from ember_core.freshness.judge import prune
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.record import MEMORIES, Memory
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.store.erase import erase_deleted
from ember_core.store.safeguards import keep_safeguards
from ember_core.text.digest import digest
from ember_core.text.times import now

Cut = Callable[[str], str]  # gives a text with a gap in place of what was purged

PURGED = "[purged]"
_OPENING = 20
_PATHS = ("anchors", "file", "files", "path", "paths", "reach")  # a path that a memory names is no copy of it


def texts_of(project: Project, memories: Sequence[Memory]) -> list[str]:
    """Every text that the memories have had. Not a title alone: "Testing" is said in many other places."""
    sql = "SELECT before ->> 'content' FROM journal WHERE memory = ?"
    earlier = [text for memory in memories for (text,) in project.db.execute(sql, (memory.id,))]
    return list(dict.fromkeys(filter(None, [*(t for m in memories for t in (m.content, m.text)), *earlier])))


def was_purged(project: Project, memory: Memory) -> bool:
    sql = "SELECT 1 FROM tombstones WHERE id = ? OR content_hash = ?"
    return bool(project.db.execute(sql, (memory.id, memory.content_hash)).fetchone())


def purge(project: Project, memories: Sequence[Memory], cuts: Sequence[Cut] = ()) -> None:
    """Delete memories with their history, leave tombstones, cut out their copies, and rewrite the file."""
    db = project.db
    drain_spool(project)
    _cut_from_events(project, cuts)
    _cut_from_memories(project, cuts)
    with db:
        for memory in memories:
            marks = [(memory.id, digest(text), now()) for text in texts_of(project, [memory])]
            db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", marks)
        destroy(project, memories)
        prune(db, days=0)  # cached verdicts quote a memory's evidence
    keep_safeguards(project.home)
    erase_deleted(db, MEMORIES.table)


def destroy(project: Project, memories: Sequence[Memory]) -> None:
    """Delete memories and all that refers to them, inside the caller's transaction."""
    db, ids = project.db, {memory.id for memory in memories}
    if not ids:
        return
    among, listed = "IN (SELECT value FROM json_each(?1))", (json.dumps(list(ids)),)
    MEMORIES.unindex(db, [memory.key for memory in memories])
    db.execute(f"DELETE FROM journal WHERE memory {among} OR after -> 'link' ->> 0 {among}", listed)
    db.execute(f"DELETE FROM links WHERE source {among} OR target {among}", listed)
    db.executemany("DELETE FROM meta WHERE name = ?", [(f"shown:{each}",) for each in ids])
    db.execute(f"DELETE FROM memories WHERE id {among}", listed)
    heirs = _take_from_heirs(project, [memory for memory in memories if memory.kind == "handoff"])
    _blank_injections(project, {memory.short_id for memory in [*memories, *heirs]})
    rewrite_quotes(project, lambda _, item: {"quote": PURGED} if str(item.get("memory")) in ids else item)


def _blank_injections(project: Project, short_ids: set[str]) -> None:
    """What the hooks gave to a model, or hold back for it, shows each memory with its id. A short text too."""
    db, pattern = project.db, re.compile(r"\b[0-9a-f]{8}\b")
    rows = db.execute("SELECT id, data FROM events WHERE kind IN ('served', 'held')")
    keys = [(key,) for key, data in rows if not short_ids.isdisjoint(pattern.findall(data))]
    db.executemany("DELETE FROM events WHERE id = ? AND kind = 'held'", keys)
    db.executemany(f"UPDATE events SET data = json_set(data, '$.text', '{PURGED}') WHERE id = ?", keys)


def _take_from_heirs(project: Project, handoffs: Sequence[Memory]) -> list[Memory]:
    """A later session's draft of the same work has taken over a handoff's goal and open steps. Returns those."""
    heirs = []
    said = "\n".join(text for each in handoffs for text in _strings([each.content, each.details]))
    clause = "kind = 'handoff' AND reviewed_at IS NULL AND details -> 'inherited' NOT NULL"
    for heir in list(queries.select(project.db, clause)) if said else ():
        taken = _strings([heir.details["inherited"], heir.details.get("goal")])
        if phrases := [each for each in taken if each and each in said]:
            without = partial(_without_phrases, phrases=phrases)
            _rewrite_fields(project, heir, dict.fromkeys(("content", "details"), without))
            heirs.append(heir)
    return heirs


def _strings(value: Any) -> list[str]:
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return [value] if isinstance(value, str) else [text for part in parts for text in _strings(part)]


def _without_phrases(value: Any, phrases: list[str]) -> Any:
    if isinstance(value, dict):
        return {
            name: each if name in _PATHS else _without_phrases(each, phrases) for name, each in value.items()
        }
    if isinstance(value, list):
        return [_without_phrases(each, phrases) for each in value if each not in phrases]
    for phrase in phrases if isinstance(value, str) else ():
        if (start := value.find(phrase[:_OPENING])) >= 0:  # the text of a draft may have cut it short
            length = sum(takewhile(bool, map(str.__eq__, value[start:], phrase)))
            value = value[:start] + PURGED + value[start + length :]
    return value


def rewrite_quotes(project: Project, rewrite: Callable[[Memory, dict[str, Any]], dict[str, Any]]) -> None:
    """Pass each object with a `quote`, in every memory's details now and earlier, through `rewrite`."""
    for memory in list(queries.select(project.db, "instr(details, '\"quote\"')")):
        of_memory = partial(rewrite, memory)
        _rewrite_fields(project, memory, {"details": partial(with_quotes, rewrite=of_memory)})


def with_quotes(value: Any, rewrite: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """JSON data in which each object that has a `quote` is rewritten."""
    if isinstance(value, dict):
        inner = {name: with_quotes(each, rewrite) for name, each in value.items()}
        return rewrite(inner) if isinstance(inner.get("quote"), str) else inner
    return [with_quotes(each, rewrite) for each in value] if isinstance(value, list) else value


def scrubbed(value: Any, cuts: Sequence[Cut]) -> Any:
    """JSON data with every string in it cut."""
    if isinstance(value, str):
        for cut in cuts:
            value = cut(value)
    elif isinstance(value, dict):
        return {name: each if name in _PATHS else scrubbed(each, cuts) for name, each in value.items()}
    return [scrubbed(each, cuts) for each in value] if isinstance(value, list) else value


def is_draft(memory: Memory) -> bool:
    """Whether it is a session's handoff that no person has approved."""
    return memory.kind == "handoff" and memory.unreviewed and memory.source in ("hook", "agent")


def _cut_from_events(project: Project, cuts: Sequence[Cut]) -> None:
    """Read outside the transaction, so that hooks need not wait for the search."""
    rows = ((key, json.loads(data)) for key, data in project.db.execute("SELECT id, data FROM events"))
    changed = [(json.dumps(clean), key) for key, data in rows if (clean := scrubbed(data, cuts)) != data]
    with project.db:
        project.db.executemany("UPDATE events SET data = ? WHERE id = ?", changed)


def _cut_from_memories(project: Project, cuts: Sequence[Cut]) -> None:
    """A draft is cut like any copy. Another memory that says the same is the user's to purge, and stays whole."""
    with project.db:
        for memory in list(queries.select(project.db, "1")):
            own = [cut for cut in cuts if is_draft(memory) or cut(memory.text) == memory.text]
            rewrites = dict.fromkeys(("title", "content", "details"), partial(scrubbed, cuts=own))
            _rewrite_fields(project, memory, rewrites)


def _rewrite_fields(project: Project, memory: Memory, rewrites: Mapping[str, Callable[[Any], Any]]) -> None:
    """Change a memory's fields and their earlier values alike, so that no undo brings the old ones back."""
    db = project.db

    def rewritten(fields: dict[str, Any] | None) -> dict[str, Any] | None:
        return fields and {n: rewrites[n](value) if n in rewrites else value for n, value in fields.items()}

    for step, *stored in list(
        db.execute("SELECT id, before, after FROM journal WHERE memory = ?", (memory.id,))
    ):
        old = [each and json.loads(each) for each in stored]
        if (new := [rewritten(each) for each in old]) != old:
            values = (*(each and json.dumps(each) for each in new), step)
            db.execute("UPDATE journal SET before = ?, after = ? WHERE id = ?", values)
    fields = {name: rewrite(getattr(memory, name)) for name, rewrite in rewrites.items()}
    if changed := {name: value for name, value in fields.items() if value != getattr(memory, name)}:
        Change(project, Author("user"), "purge").overwrite(memory, changed)
