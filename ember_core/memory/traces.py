"""What the store holds of a session's words: the hooks' events, drafts, quotations, and the journal of those."""

import json
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ember_core.memory import queries
from ember_core.memory.purge import PURGED, destroy, is_draft, rewrite_quotes, with_quotes
from ember_core.memory.record import MEMORIES, Memory
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.store.erase import erase_deleted

DELETED = "[deleted]"
# Any other kind of event is taken to hold text, so that a new kind is cleared without being named here.
_HOLDS_TEXT = (
    "kind NOT IN ('start', 'read', 'edit', 'outside', 'used', 'drafted', 'reset', 'unseen', 'entered', 'end')"
)


@dataclass(frozen=True)
class Traces:
    """The copies of what some sessions said `until` a time."""

    project: Project
    until: Mapping[str, float]  # by session
    is_gone: Callable[[str, str, Memory], bool]  # whether a session's quotation in a memory is of that

    def memories(self) -> tuple[list[Memory], list[Memory]]:
        """The drafts and proposals that go with it; and the memories in use that came from it, which stay."""
        going, staying = [], []
        clause = "session IN (SELECT value FROM json_each(?)) OR instr(details, '\"quote\"')"
        for memory in list(queries.select(self.project.db, clause, [json.dumps(list(self.until))])):
            if self._is_handoff_of_it(memory) or self._quotes_it(memory):
                is_proposal = memory.unreviewed and memory.status in ("pending", "archived")
                if is_draft(memory) or is_proposal:
                    going.append(memory)
                elif memory.status == "active":
                    staying.append(memory)
        return going, staying

    def clear(self, sparing: Container[str] = ()) -> None:
        """Destroy them, but for some memories by id, and leave none of their bytes in the file."""
        db = self.project.db
        drain_spool(self.project)
        with db:
            before, (going, _) = db.total_changes(), self.memories()
            destroy(self.project, [memory for memory in going if memory.id not in sparing])
            for session, until in self.until.items():
                db.execute(
                    f"DELETE FROM events WHERE session = ? AND at <= ? AND {_HOLDS_TEXT}", (session, until)
                )
                db.execute(
                    "DELETE FROM journal WHERE before -> 'content' NOT NULL AND memory IN"
                    " (SELECT id FROM memories WHERE session = ? AND kind = 'handoff' AND created_at <= ?)",
                    (session, until),
                )
            # The worker then drafts again, from what the session has said since.
            sql = "DELETE FROM events WHERE session = ? AND kind = 'drafted'"
            db.executemany(sql, [(memory.session,) for memory in going if is_draft(memory)])
            rewrite_quotes(self.project, self._without_quote)
        if db.total_changes() != before:
            erase_deleted(db, MEMORIES.table)

    def _is_handoff_of_it(self, memory: Memory) -> bool:
        if memory.kind != "handoff" or (until := self.until.get(memory.session or "")) is None:
            return False
        sql = f"SELECT 1 FROM events WHERE session = ? AND at <= ? AND {_HOLDS_TEXT} LIMIT 1"
        return memory.created_at <= until or bool(self.project.db.execute(sql, (memory.session, until)).get)

    def _quotes_it(self, memory: Memory) -> bool:
        return bool(with_quotes(memory.details, partial(self._without_quote, memory)) != memory.details)

    def _without_quote(self, memory: Memory, item: dict[str, Any]) -> dict[str, Any]:
        session = str(item.get("session") or memory.session)
        is_of_session = session in self.until and "memory" not in item and _has_words(item)
        return (
            {**item, "quote": DELETED}
            if is_of_session and self.is_gone(session, item["quote"], memory)
            else item
        )


def _has_words(item: dict[str, Any]) -> bool:
    return item["quote"] not in ("", DELETED, PURGED)


def sessions_before(project: Project, cutoff: float) -> set[str]:
    """The sessions of which the store holds words from before a time, whether or not they were archived."""
    rows = project.db.execute(
        f"SELECT DISTINCT session FROM events WHERE at < ?1 AND {_HOLDS_TEXT}"
        " UNION SELECT session FROM memories WHERE kind = 'handoff' AND created_at < ?1 AND session NOT NULL"
        " AND ((reviewed_at IS NULL AND source IN ('hook', 'agent'))"
        " OR id IN (SELECT memory FROM journal WHERE before -> 'content' NOT NULL))"
        " UNION SELECT coalesce(details ->> (path || '.session'), session) FROM memories, json_tree(details) AS t"
        " WHERE created_at < ?1 AND t.key = 'quote' AND atom NOT IN ('', ?2, ?3)"
        " AND details ->> (path || '.memory') IS NULL",
        (cutoff, DELETED, PURGED),
    )
    return {str(session) for (session,) in rows if session}
