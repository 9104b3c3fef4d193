"""Memories as rows for the remote, with their links and counts."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from ember_core.errors import EmberError
from ember_core.exchange import versions
from ember_core.exchange.jsonl import Origins, row_of
from ember_core.exchange.merge import IMPORT, memory_from, take_synced
from ember_core.memory import queries, rows
from ember_core.memory.journal import Change
from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.sync.stream import Names, Row, Synced
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now


class Memories:
    name, is_on = "memories", True

    def __init__(self, project: Project, result: Synced) -> None:
        self.db, self._project, self._result = project.db, project, result
        self._origins, self._names = Origins(project), Names(project.db)

    def take(self, rows: Sequence[Row], *, are_own: bool) -> list[str]:
        refused: list[str] = []
        latest = {str(row.get("id")): row for row in rows}
        prepared = self._prepared(
            [row for key, row in latest.items() if not self._is_destroyed(key)], refused
        )
        while batch := list(islice(prepared, versions.BATCH)):
            with Change(self._project, IMPORT, "sync") as change:
                for memory, row in batch:
                    if not self._is_destroyed(memory.id) and not self._repeats_a_purge(memory):
                        outcome = take_synced(change, memory, row)
                        self._result.counts[outcome] += outcome != "skipped"
        return refused

    def _prepared(self, values: list[Row], refused: list[str]) -> Iterator[tuple[Memory, rows.Row]]:
        for value in values:
            try:
                row = rows.row_from(value)
                if not (row.id and row.status and row.versions and value.get("exported_from")):
                    raise EmberError("This is no row of `ember sync`.")
                yield memory_from(*self._origins.of(value), row, IMPORT, approve=True), row
            except EmberError as error:
                refused.append(f"{str(value.get('id'))[:8]} was not taken in. {error}")

    def _is_destroyed(self, memory_id: str) -> bool:
        sql = (
            "SELECT 1 FROM tombstones WHERE id = ?1 UNION ALL SELECT 1 FROM purge_notices WHERE id = ?1"
            " UNION ALL SELECT 1 FROM deleted_memories WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM memories WHERE id = ?1) LIMIT 1"
        )
        return bool(self.db.execute(sql, (memory_id,)).get)

    def _repeats_a_purge(self, memory: Memory) -> bool:
        """Whether this is a purged memory's text, which another machine set aside in a conflict. It is purged too."""
        sql = "SELECT 1 FROM tombstones WHERE id = ? AND content_hash = ?"
        is_repeat = self.db.execute(sql, (memory.supersedes, memory.content_hash)).get
        if is_repeat and not queries.by_id(self.db, memory.id):
            self.db.execute(
                "INSERT INTO tombstones VALUES (?, ?, ?)", (memory.id, memory.content_hash, now())
            )
            return True
        return False

    def unsent(self) -> Iterator[Row]:
        versions.count_changes(self.db)
        sql = (
            "SELECT id FROM versions JOIN memories ON key = memory"
            " WHERE NOT sent AND id NOT IN purge_notices ORDER BY memory"
        )
        for (memory_id,) in self.db.execute(sql).fetchall():
            try:
                yield from filter(None, [self._row(str(memory_id))])
            except EmberError as error:
                self._result.refused.append(f"{str(memory_id)[:8]} was not sent. {error}")

    def _row(self, memory_id: str) -> Row | None:
        if not (memory := queries.by_id(self.db, memory_id)):
            return None
        # An earlier release may have stored what is now known to be a secret.
        refuse_secrets(f"{memory.text}\n{json.dumps(memory.details, ensure_ascii=False)}")
        row = row_of(memory, versions.copy_of(self.db, memory))
        del row["workspace"], row["files"]
        return {**row, "exported_from": self._names.of(memory.workspace)}

    def mark_sent(self, rows: Sequence[Row]) -> None:
        for start in range(0, len(rows), versions.BATCH):
            with self.db:
                for row in rows[start : start + versions.BATCH]:
                    memory = queries.by_id(self.db, row.get("id", ""))
                    # What was changed while git ran is still to be sent.
                    if (
                        memory
                        and (copy := versions.copy_of(self.db, memory))
                        and _is_as_sent(memory, copy, row)
                    ):
                        versions.keep(self.db, memory, copy, sent=True)
                        self._result.counts["sent"] += 1

    def forget_sent(self) -> None:
        self.db.execute("UPDATE versions SET sent = 0")

    def destroyed(self) -> list[int]:
        return [
            self.db.execute(f"SELECT count(*) FROM {each}").get for each in ("tombstones", "deleted_memories")
        ]

    def revised(self, rows: Sequence[Row]) -> list[Row]:
        """Each memory as it is now, since an earlier row may quote a purged one."""
        kept = []
        for key, row in {str(row.get("id")): row for row in rows}.items():
            is_here = queries.by_id(self.db, key) is not None
            if self._is_destroyed(key):
                kept += [row] * is_here  # its purge is not confirmed here yet
            else:
                try:
                    kept.append(self._row(key) or row)
                except EmberError:
                    continue
        return kept


def _is_as_sent(memory: Memory, copy: versions.Copy, row: Row) -> bool:
    return all(row.get(name, value) == value for name, value in row_of(memory, copy).items())
