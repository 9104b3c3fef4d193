"""Destroying what is archived: no byte of it stays in the file, and no transcript brings it back."""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import apsw

from ember_core.archive.filters import Clause, Filter, named_session, turns_clause
from ember_core.archive.index import TURNS
from ember_core.archive.purged import Passage, Purged, Wording, letters_of, passage_of, words_of
from ember_core.archive.read import turn_range
from ember_core.archive.record import mark_of
from ember_core.archive.store import Archive
from ember_core.archive.write import index_numbers, label_session
from ember_core.memory.record import Memory
from ember_core.memory.traces import Traces, sessions_before
from ember_core.store.erase import erase_deleted
from ember_core.store.safeguards import keep_safeguards
from ember_core.text.times import DAY, now

EXPIRING = ("conversation", "log")  # notes and documents were kept on purpose


def session_mark(session_id: str) -> bytes:
    """The mark of a session that was deleted whole."""
    return mark_of("session", session_id)


@dataclass(frozen=True)
class Removal:
    """Turns that are to be destroyed, with the copies that the store holds of them. It can be shown first."""

    archive: Archive
    clause: Clause
    until: float | None = None  # the store keeps what the sessions said after this; by default, nothing
    whole: bool = False  # what the sessions say later is not archived either
    others: Collection[
        str
    ] = ()  # sessions that are cleared from the store even if none of their turns is here
    withheld: Mapping[str, float] = field(default_factory=dict)  # what these said before a time stays out

    @classmethod
    def of_sessions(cls, archive: Archive, names: Sequence[str]) -> "Removal":
        keys = [named_session(archive, name) for name in names]
        return cls(archive, ("session IN (SELECT value FROM json_each(?))", [json.dumps(keys)]), whole=True)

    @classmethod
    def of_turns(cls, archive: Archive, name: str, first: int, last: int | None) -> "Removal":
        bindings = [named_session(archive, name), *turn_range(first, last)]
        return cls(archive, ("session = ? AND turn BETWEEN ? AND ?", bindings))

    @classmethod
    def older_than(cls, archive: Archive, before: float, within: Filter) -> "Removal":
        """Of conversations and logs, unless the filter names a type."""
        return cls(archive, _old(archive, before, within), until=before)

    @classmethod
    def up_to(cls, archive: Archive, until: Mapping[str, float]) -> "Removal":
        """All that each session said before a time, even if its transcript has not been read yet."""
        where = (
            "key IN (SELECT t.key FROM json_each(?) AS j JOIN sessions s ON s.id = j.key"
            " JOIN turns t ON t.session = s.key AND t.at < j.value)"
        )
        return cls(archive, (where, [json.dumps(until)]), others=list(until), withheld=until)

    def count(self) -> int:
        where, bindings = self.clause
        return int(self.archive.db.execute(f"SELECT count(*) FROM turns WHERE {where}", bindings).get)

    def traces(self) -> Traces:
        where, bindings = self.clause
        sql = f"SELECT id FROM sessions WHERE key IN (SELECT session FROM turns WHERE {where})"
        sessions = [*(each for (each,) in self.archive.db.execute(sql, bindings)), *self.others]
        return self.traces_of(dict.fromkeys(sessions, self.until or now()))

    def traces_of(self, until: Mapping[str, float]) -> Traces:
        where, bindings = self.clause

        @lru_cache(maxsize=8)
        def said(session: str, going: bool) -> str:
            of_session = "session IN (SELECT key FROM sessions WHERE id = ?)"
            sql = f"SELECT text FROM turns WHERE {'' if going else 'NOT '}({where}) AND {of_session}"
            return " ".join(
                letters_of(text) for (text,) in self.archive.db.execute(sql, [*bindings, session])
            )

        def is_gone(session: str, quote: str, memory: Memory) -> bool:
            """A quotation that the archive never had goes by its age."""
            letters = letters_of(quote)
            is_old = memory.created_at <= until[session] or letters in said(session, True)
            return is_old and letters not in said(session, False)

        return Traces(self.archive.project, until, is_gone)

    def carry_out(self, sparing: Container[str] = ()) -> int:
        """Returns how many turns there were. They go last, so that an interrupted removal can be run again."""
        traces, db = self.traces(), self.archive.db
        if not traces.until:
            return 0
        traces.clear(sparing)
        with db:
            rows = [(*each, False) for each in traces.until.items()]
            rows += [(*each, True) for each in self.withheld.items()]
            db.executemany("INSERT OR IGNORE INTO removals VALUES (?, ?, ?)", rows)
            marks = [(session_mark(each),) for each in traces.until if self.whole]
            db.executemany("INSERT OR IGNORE INTO deleted VALUES (?)", marks)
            gone = _delete(db, self.clause)
        keep_safeguards(self.archive.project.home)
        if gone:
            erase_deleted(db, TURNS.table)
        return gone


def retention_cutoff(archive: Archive) -> float:
    """The time before which nothing is kept; 0 without a retention period."""
    days = archive.project.settings.archive.retention_days
    return max(now() - days * DAY, 0) if days else 0


def apply_retention(archive: Archive) -> int:
    """Prune every workspace by the setting. That rewrites the files, so it waits until a day overdue."""
    project, cutoff, everywhere = archive.project, retention_cutoff(archive), Filter(everywhere=True)
    overdue = Removal.older_than(archive, cutoff - DAY, everywhere)
    if not (cutoff and (overdue.count() or sessions_before(project, cutoff - DAY))):
        return 0
    due = Removal.older_than(archive, cutoff, everywhere)
    return replace(due, others=sessions_before(project, cutoff)).carry_out()


def next_prompt_at(archive: Archive, session: str, after: float) -> float | None:
    """When the user next spoke in a session, as the archive or else the hooks know it."""
    archived = archive.db.execute(
        "SELECT min(at) FROM turns WHERE role = 'user' AND via IS NULL AND at > ?"
        " AND session IN (SELECT key FROM sessions WHERE id = ?)",
        (after, session),
    )
    sql = "SELECT min(at) FROM events WHERE kind = 'prompt' AND at > ? AND session = ?"
    found: float | None = archived.get or archive.project.db.execute(sql, (after, session)).get
    return found


def turns_holding(archive: Archive, texts: Sequence[str]) -> list[tuple[str, int]]:
    """The session and number of each turn, in any workspace, that holds one of the texts."""
    db, wording = archive.db, Wording(texts)
    sql = "SELECT id, turn, text FROM turns JOIN sessions ON sessions.key = session WHERE turns.key = ?"
    keys = {key for words in map(words_of, texts) if words for key in _holding(db, words)}
    rows = (db.execute(sql, (key,)).get for key in sorted(keys))
    return [(session, turn) for session, turn, text in rows if wording.cut_whole(text) != text]


def remove_text(archive: Archive, *texts: str) -> int:
    """Cut texts out of every workspace's turns, now and in future. Returns how many turns changed."""
    wanted = [words for words in map(words_of, texts) if words]
    passages = [passage_of(words) for words in wanted]
    with archive.db as db:
        db.executemany("INSERT OR IGNORE INTO purged VALUES (?, ?, ?, ?)", passages)
        keys, purged = {key for words in wanted for key in _holding(db, words)}, Purged(passages)
        changed = _cut_from_turns(db, purged, keys) + _cut_from_labels(db, purged)
    if changed:
        erase_deleted(db, TURNS.table)
    return changed


def remove_again(archive: Archive, passages: Iterable[Passage]) -> None:
    """In a backup: destroy what its tables say was removed since, and cut out passages that were purged since."""
    db, purged = archive.db, Purged(passages)
    where = (
        "mark IN (SELECT mark FROM deleted) OR key IN (SELECT t.key FROM removals r JOIN sessions s"
        " ON s.id = r.session JOIN turns t ON t.session = s.key AND t.at < r.until WHERE every_turn)"
    )
    removal = Removal(archive, (where, []))
    until = dict(db.execute("SELECT session, max(until) FROM removals GROUP BY session"))
    removal.traces_of({**removal.traces().until, **until}).clear()
    with db:
        changed = _delete(db, removal.clause)
        if purged:
            keys = [key for (key,) in db.execute("SELECT key FROM turns")]
            changed += _cut_from_turns(db, purged, keys) + _cut_from_labels(db, purged)
    if changed:
        erase_deleted(db, TURNS.table)


def _old(archive: Archive, before: float, within: Filter) -> Clause:
    clauses = [
        turns_clause(archive, replace(within, type=t)) for t in ([within.type] if within.type else EXPIRING)
    ]
    either = " OR ".join(f"({where})" for where, _ in clauses)
    return f"at < ? AND ({either})", [before, *(value for _, bindings in clauses for value in bindings)]


def _delete(db: apsw.Connection, clause: Clause) -> int:
    where, bindings = clause
    gone = list(db.execute(f"DELETE FROM turns WHERE {where} RETURNING key, mark, session, turn", bindings))
    db.executemany("INSERT OR IGNORE INTO deleted VALUES (?)", [(row[1],) for row in gone])
    TURNS.unindex(db, [row[0] for row in gone])
    _reindex(db, (row[2:] for row in gone))
    db.execute("DELETE FROM sessions WHERE NOT EXISTS (SELECT 1 FROM turns WHERE session = sessions.key)")
    return len(gone)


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
