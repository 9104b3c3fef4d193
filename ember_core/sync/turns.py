"""Archived turns as rows for the remote. Each machine sends only those that it archived itself."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ember_core.archive.record import MAX_TURN, ROLES, TYPES, Draft, Heading, Via
from ember_core.archive.remove import EXPIRING, retention_cutoff
from ember_core.archive.store import Archive
from ember_core.archive.write import Tally, add_turns
from ember_core.errors import EmberError
from ember_core.memory.fields import checked, one_of
from ember_core.project.workspaces import workspace_for_remote
from ember_core.settings.validate import describe_invalid
from ember_core.sync.stream import Names, Row, Synced
from ember_core.text.prompts import captured
from ember_core.text.times import LATEST

_COLUMNS = {
    "mark": "lower(hex(mark))", "session": "sessions.id", "agent": "agent", "type": "type", "title": "title",
    "tags": "tags", "turn": "turn", "role": "role", "at": "at", "exit_code": "exit_code", "via": "via",
    "outside": "outside", "text": "text", "exported_from": "workspace",
}  # fmt: skip
_SELECT = f"SELECT {', '.join(_COLUMNS.values())} FROM turns JOIN sessions ON sessions.key = turns.session"


class TurnRow(BaseModel):
    mark: str = Field(pattern=r"^[0-9a-f]{32}$")
    session: str
    agent: str | None
    type: str
    title: str | None
    tags: list[str]
    turn: int = Field(ge=0, lt=2**53)
    role: str
    at: float = Field(ge=0, le=LATEST)
    exit_code: int | None = Field(gt=-(2**32), lt=2**32)
    via: Via | None
    outside: bool
    text: str
    exported_from: dict[str, Any]


class Turns:
    name = "archive"

    def __init__(self, archive: Archive, result: Synced) -> None:
        self.db, self.is_on = archive.db, archive.project.settings.sync.archive
        self._archive, self._result, self._names = archive, result, Names(archive.project.db)

    def take(self, rows: Sequence[Row], *, are_own: bool) -> list[str]:
        refused: list[str] = []
        tally, parsed = Tally(), [each for row in rows if (each := self._parsed(row, refused))]
        for heading, group in groupby(parsed, key=lambda each: each[0]):
            drafts = [draft for _, draft in group]
            with self.db:
                clashing = add_turns(self._archive, heading, drafts, tally)
                add_turns(self._archive, heading, [replace(draft, turn=None) for draft in clashing], tally)
                self._note_synced([draft.mark for draft in drafts], are_own)
        self._result.counts["turns"] += tally.added
        return refused

    def _parsed(self, value: Row, refused: list[str]) -> tuple[Heading, Draft] | None:
        """None also for what this machine would not archive: a paused project's turns, and expired ones."""
        project = self._archive.project
        try:
            row = TurnRow.model_validate(value)
            workspace = workspace_for_remote(project.db, row.exported_from)
            if workspace.paused or (row.type in EXPIRING and row.at < retention_cutoff(self._archive)):
                return None
            names = checked(session=row.session, agent=row.agent, tags=row.tags)
            title, role = row.title and captured(row.title, MAX_TURN), one_of("role", row.role, ROLES)
            kind = one_of("type", row.type, TYPES)
        except (EmberError, ValidationError) as error:
            cause = describe_invalid(error) if isinstance(error, ValidationError) else error
            refused.append(f"An archived turn was not taken in. {cause}")
            return None
        heading = Heading(
            workspace.id, names["session"] or "", names["agent"], kind, title, tuple(names["tags"])
        )
        text, mark = captured(row.text, MAX_TURN), bytes.fromhex(row.mark)
        return heading, Draft(mark, role, text, row.at, row.exit_code, row.turn, row.via, row.outside)

    def _note_synced(self, marks: list[bytes], are_own: bool) -> None:
        self.db.executemany("INSERT OR IGNORE INTO synced VALUES (?, ?)", [(mark, are_own) for mark in marks])

    def unsent(self) -> Iterator[Row]:
        keys = self.db.execute("SELECT key FROM turns WHERE mark NOT IN (SELECT mark FROM synced)").fetchall()
        for key in sorted(keys):
            yield from self._rows("turns.key = ?", key)

    def _rows(self, where: str, bindings: Any) -> Iterator[Row]:
        for values in self.db.execute(f"{_SELECT} WHERE {where}", bindings).fetchall():
            row: Row = dict(zip(_COLUMNS, values, strict=True))
            row |= {"tags": json.loads(row["tags"]), "exported_from": self._names.of(row["exported_from"])}
            yield {**row, "text": captured(row["text"], MAX_TURN)}

    def mark_sent(self, rows: Sequence[Row]) -> None:
        with self.db:
            self._note_synced([bytes.fromhex(row["mark"]) for row in rows], are_own=True)
        self._result.counts["turns_sent"] += len(rows)

    def forget_sent(self) -> None:
        self.db.execute("DELETE FROM synced WHERE is_own")

    def destroyed(self) -> list[int]:
        tables = ("deleted", "purged", "removals")
        return [self.db.execute(f"SELECT count(*) FROM {table}").get for table in tables]

    def revised(self, rows: Sequence[Row]) -> list[Row]:
        return [current for row in rows for current in self._rows("mark = unhex(?)", (str(row.get("mark")),))]
