"""Destroying what is archived: no byte of it stays in the file, and no transcript brings it back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import apsw

from ember_core.archive.filters import Clause, Filter, named_session, turns_clause
from ember_core.archive.index import TURNS
from ember_core.archive.purged import Purged, passage_of, words_of
from ember_core.archive.read import turn_range
from ember_core.archive.record import mark_of
from ember_core.archive.store import Archive
from ember_core.archive.write import index_numbers, label_session
from ember_core.errors import StoreError
from ember_core.store.connection import empty_wal
from ember_core.text.times import DAY, now

EXPIRING = ("conversation", "log")  # notes and documents were kept on purpose


def session_mark(session_id: str) -> bytes:
    """The mark of a session that was deleted whole."""
    return mark_of("session", session_id)


def delete_sessions(archive: Archive, names: Sequence[str]) -> int:
    """Destroy sessions, and return how many turns they had. What they say later is not archived either."""
    keys = [named_session(archive, name) for name in names]
    return _destroy(archive, ("session IN (SELECT value FROM json_each(?))", [json.dumps(keys)]), whole=True)


def delete_turns(archive: Archive, name: str, first: int, last: int | None) -> int:
    """Destroy a range of one session's turns, and return how many there were."""
    bindings = [named_session(archive, name), *turn_range(first, last)]
    return _destroy(archive, ("session = ? AND turn BETWEEN ? AND ?", bindings))


def count_old(archive: Archive, before: float, within: Filter) -> int:
    """How many turns `prune` would destroy."""
    where, bindings = _old(archive, before, within)
    return int(archive.db.execute(f"SELECT count(*) FROM turns WHERE {where}", bindings).get)


def prune(archive: Archive, before: float, within: Filter) -> int:
    """Destroy the turns older than a time: of conversations and logs, unless the filter names a type."""
    return _destroy(archive, _old(archive, before, within))


def retention_cutoff(archive: Archive) -> float:
    """The time before which nothing is kept; 0 without a retention period."""
    days = archive.project.settings.archive.retention_days
    return max(now() - days * DAY, 0) if days else 0


def apply_retention(archive: Archive) -> int:
    """Prune every workspace by the setting. That rewrites the file, so it waits until a day overdue."""
    cutoff, everywhere = retention_cutoff(archive), Filter(everywhere=True)
    overdue = cutoff and count_old(archive, cutoff - DAY, everywhere)
    return prune(archive, cutoff, everywhere) if overdue else 0


def remove_text(archive: Archive, *texts: str) -> int:
    """Cut texts out of every workspace's turns, now and in future. Returns how many turns changed."""
    wanted = [words for words in map(words_of, texts) if words]
    passages = [passage_of(words) for words in wanted]
    purged = Purged(passages)
    with archive.db as db:
        db.executemany("INSERT OR IGNORE INTO purged VALUES (?, ?, ?, ?)", passages)
        changed = _cut_from_turns(db, purged, {key for words in wanted for key in _holding(db, words)})
        changed += _cut_from_labels(db, purged)
    if changed:
        _scrub(db)
    return changed


def _old(archive: Archive, before: float, within: Filter) -> Clause:
    clauses = [
        turns_clause(archive, replace(within, type=t)) for t in ([within.type] if within.type else EXPIRING)
    ]
    either = " OR ".join(f"({where})" for where, _ in clauses)
    return f"at < ? AND ({either})", [before, *(value for _, bindings in clauses for value in bindings)]


def _destroy(archive: Archive, clause: Clause, *, whole: bool = False) -> int:
    where, bindings = clause
    with archive.db as db:
        gone = list(
            db.execute(
                f"DELETE FROM turns WHERE {where}"
                " RETURNING key, mark, (SELECT id FROM sessions WHERE sessions.key = session), session, turn",
                bindings,
            )
        )
        ids = {row[2] for row in gone}
        marks = [row[1] for row in gone] + [session_mark(each) for each in ids if whole]
        db.executemany("INSERT OR IGNORE INTO deleted VALUES (?)", [(mark,) for mark in marks])
        TURNS.unindex(db, [row[0] for row in gone])
        _reindex(db, (row[3:] for row in gone))
        db.execute("DELETE FROM sessions WHERE NOT EXISTS (SELECT 1 FROM turns WHERE session = sessions.key)")
    if gone:
        _forget_events(archive.project.db, ids)
        _scrub(db)
    return len(gone)


def _forget_events(store: apsw.Connection, sessions: Iterable[str]) -> None:
    """The hooks noted these sessions' prompts and answers too."""
    store.execute(
        "DELETE FROM events WHERE session IN (SELECT value FROM json_each(?))"
        " AND kind IN ('prompt', 'served', 'stop', 'compact')",
        (json.dumps(list(sessions)),),
    )
    if store.changes():
        _rewrite(store)


def _holding(db: apsw.Connection, words: list[str]) -> list[int]:
    """The turns that may hold these words. SQLite folds the case of ASCII only."""
    clues = sorted({word for word in words if word.isascii() or word == word.upper()}, key=len)[-3:]
    where = " AND ".join(["text LIKE ?"] * len(clues)) or "1"
    return [key for (key,) in db.execute(f"SELECT key FROM turns WHERE {where}", [f"%{c}%" for c in clues])]


def _cut_from_turns(db: apsw.Connection, purged: Purged, keys: Iterable[int]) -> int:
    changed = {}
    for key in keys:
        session, turn, text = db.execute("SELECT session, turn, text FROM turns WHERE key = ?", (key,)).get
        if (kept := purged.cut(text)) != text:
            db.execute("UPDATE turns SET text = ? WHERE key = ?", (kept, key))
            changed[key] = (session, turn)
    if changed:
        TURNS.drop_vectors(db, changed)
        db.execute("DELETE FROM meta WHERE name = 'embedded'")
        _reindex(db, changed.values())
    return len(changed)


def _cut_from_labels(db: apsw.Connection, purged: Purged) -> int:
    changed = 0
    for key, title, stored in list(db.execute("SELECT key, title, tags FROM sessions")):
        tags = json.loads(stored)
        if any(purged.cut(label) != label for label in [title or "", *tags]):
            label_session(db, key, title, tags)
            changed += 1
    return changed


def _reindex(db: apsw.Connection, places: Iterable[tuple[int, ...]]) -> None:
    """Neighbours are indexed under the words that have gone."""
    numbers = defaultdict(list)
    for session, turn in places:
        numbers[session].append(turn)
    for session, turns in numbers.items():
        index_numbers(db, session, turns)


def _scrub(db: apsw.Connection) -> None:
    db.execute("INSERT INTO turns_fts (turns_fts) VALUES ('optimize')")  # drops the deleted words
    _rewrite(db)


def _rewrite(db: apsw.Connection) -> None:
    """Leave no deleted byte in a file or its log."""
    db.execute("VACUUM")
    if not empty_wal(db):
        raise StoreError(
            f"It is deleted, but another process is still reading {db.filename}. "
            "The old bytes leave the file when that process ends."
        )
