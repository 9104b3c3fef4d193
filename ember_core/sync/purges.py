"""Notices of purges, as rows for the remote. They hold ids and no text.

A purge that arrives destroys nothing until a person confirms it here: the other machine may be in the wrong hands.
"""

from collections.abc import Iterator, Sequence

from ember_core.exchange.merge import IMPORT
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.project.project import Project
from ember_core.sync.stream import Row, Synced


class Purges:
    name, is_on = "purges", True

    def __init__(self, project: Project, result: Synced) -> None:
        self.db, self._project, self._result = project.db, project, result

    def take(self, rows: Sequence[Row], *, are_own: bool) -> list[str]:
        with Change(self._project, IMPORT, "sync") as change:
            for row in rows:
                if self._note(row) and (memory := queries.by_id(self.db, str(row.get("id")))):
                    change.update(memory, status="forgotten")
                    self._result.counts["forgotten"] += 1
        return []

    def _note(self, row: Row) -> bool:
        """Whether the notice is new here."""
        self.db.execute("INSERT OR IGNORE INTO purge_notices VALUES (?)", (str(row.get("id")),))
        return bool(self.db.changes())

    def unsent(self) -> Iterator[Row]:
        ids = self.db.execute("SELECT DISTINCT id FROM tombstones WHERE id NOT IN purge_notices").fetchall()
        return ({"id": memory_id} for (memory_id,) in ids)

    def mark_sent(self, rows: Sequence[Row]) -> None:
        with self.db:
            for row in rows:
                self._note(row)

    def forget_sent(self) -> None:
        self.db.execute("DELETE FROM purge_notices WHERE id IN (SELECT id FROM tombstones)")

    def destroyed(self) -> list[int]:
        return []

    def revised(self, rows: Sequence[Row]) -> list[Row]:
        return list(rows)
