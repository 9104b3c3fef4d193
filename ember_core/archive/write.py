"""Adding turns. Whatever its source, a turn is stored once, and never after it was deleted."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

import apsw

from ember_core.archive.index import REACH, index_turns
from ember_core.archive.purged import Purged
from ember_core.archive.record import Draft, Heading
from ember_core.archive.store import Archive
from ember_core.project.workspaces import workspace_ids

BATCH_TURNS = 500  # in one transaction
BATCH_CHARACTERS = 2**20


@dataclass
class Tally:
    """What became of a source's turns."""

    added: int = 0
    known: int = 0
    withheld: int = 0  # deleted earlier, past retention, or said during a pause
    refused: list[tuple[int, str]] = field(default_factory=list)  # line, reason
    finished: bool = True


def session_key(archive: Archive, heading: Heading) -> int | None:
    """The row of a session, in its workspace or one that was merged into it."""
    ids = json.dumps(workspace_ids(archive.project.db, heading.workspace))
    sql = "SELECT min(key) FROM sessions WHERE id = ? AND workspace IN (SELECT value FROM json_each(?))"
    key: int | None = archive.db.execute(sql, (heading.id, ids)).get
    return key


def was_deleted(db: apsw.Connection, mark: bytes) -> bool:
    return bool(db.execute("SELECT 1 FROM deleted WHERE mark = ?", (mark,)).get)


def add_turns(archive: Archive, heading: Heading, drafts: Iterable[Draft], tally: Tally) -> list[Draft]:
    """Store and index new turns, without vectors. Returns those whose number another turn already has."""
    db, numbers, clashing = archive.db, [], []
    with db:
        purged, session = Purged.load(db), session_key(archive, heading)
        sql = "SELECT max(until) FROM removals WHERE session = ? AND every_turn"
        purged_until = db.execute(sql, (heading.id,)).get or 0
        for draft in drafts:
            if db.execute("SELECT 1 FROM turns WHERE mark = ?", (draft.mark,)).get:
                tally.known += 1
            elif draft.at < purged_until or was_deleted(db, draft.mark):
                tally.withheld += 1
            else:
                session = session or _start_session(db, heading)
                if (number := _insert(db, session, draft, purged.cut(draft.text))) is None:
                    clashing.append(draft)
                else:
                    numbers.append(number)
        if session:
            index_numbers(db, session, numbers)
    tally.added += len(numbers)
    return clashing


def index_numbers(db: apsw.Connection, session: int, numbers: Iterable[int]) -> None:
    """Index afresh around some turns, one run of close numbers at a time."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and number - runs[-1][1] <= 2 * REACH and number - runs[-1][0] < BATCH_TURNS:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    for first, last in runs:
        index_turns(db, session, first, last)


def label_session(db: apsw.Connection, session: int, title: str | None, tags: Iterable[str]) -> None:
    """Set a session's title and tags, under which each of its turns is indexed."""
    purged = Purged.load(db)
    labels = (title and purged.cut(title), json.dumps([purged.cut(tag) for tag in tags]))
    db.execute("UPDATE sessions SET title = ?, tags = ? WHERE key = ?", (*labels, session))
    numbers = db.execute("SELECT turn FROM turns WHERE session = ?", (session,))
    index_numbers(db, session, [number for (number,) in numbers])


def _start_session(db: apsw.Connection, heading: Heading) -> int:
    session: int = db.execute(
        "INSERT INTO sessions (workspace, id, agent, type, tags) VALUES (?, ?, ?, ?, '[]') RETURNING key",
        (heading.workspace, heading.id, heading.agent, heading.type),
    ).get
    label_session(db, session, heading.title, heading.tags)
    return session


def _insert(db: apsw.Connection, session: int, draft: Draft, text: str) -> int | None:
    number: int | None = db.execute(
        "INSERT INTO turns (session, turn, role, at, exit_code, mark, text, via, outside)"
        " SELECT key, coalesce(?, next_turn), ?, ?, ?, ?, ?, ?, ? FROM sessions WHERE key = ?"
        " ON CONFLICT DO NOTHING RETURNING turn",
        (
            draft.turn,
            draft.role,
            draft.at,
            draft.exit_code,
            draft.mark,
            text,
            draft.via,
            draft.outside,
            session,
        ),
    ).get
    if number is not None:
        db.execute("UPDATE sessions SET next_turn = max(next_turn, ? + 1) WHERE key = ?", (number, session))
    return number
