"""The one way to write memories and links: in a transaction that keeps the indexes and the journal."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.memory.record import FIELDS, MEMORIES
from ember_core.project.workspaces import TRUST_OF, is_trusted, write_trust
from ember_core.text.digest import digest
from ember_core.text.times import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.memory.record import Memory
    from ember_core.project.author import Author
    from ember_core.project.project import Project


class Change:
    """What one command does, as a transaction and as one step for `ember undo`.

    Read what a decision rests on inside the `with` block, where no other process can write.
    """

    def __init__(self, project: Project, author: Author, action: str, *, resumes: int | None = None) -> None:
        """`resumes` is the `id` of an earlier Change, for work too long for one transaction."""
        self.project, self.author, self.action = project, author, action
        self.db = project.db
        self.id = resumes
        self._switched = False

    def __enter__(self) -> Change:
        self.project.workspace.register()
        self.db.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.db.__exit__(*exception)
        if self._switched and not exception[0]:
            from ember_core.store.safeguards import keep_safeguards

            self.project.after_commit(lambda: keep_safeguards(self.project.home))

    def insert(self, memory: Memory) -> Memory:
        self.db.execute(
            f"INSERT INTO memories ({', '.join(FIELDS)}) VALUES (?{', ?' * (len(FIELDS) - 1)})",
            memory.stored(),
        )
        memory.key = self.db.last_insert_rowid()
        self._index_words(memory)
        self._index_files(memory)
        self._weigh(memory)
        self._record(memory.id, None, {"status": memory.status})
        return memory

    def update(self, memory: Memory, **fields: Any) -> Memory:
        """Set fields, on the row and on `memory`. Those that do not differ are ignored."""
        after = {name: value for name, value in fields.items() if getattr(memory, name) != value}
        if not after:
            return memory
        before = {name: getattr(memory, name) for name in after}
        self.overwrite(memory, {"updated_at": now(), **after})
        self._record(memory.id, before, after)
        return memory

    def overwrite(self, memory: Memory, after: dict[str, Any]) -> None:
        """Set fields without a step in the journal. Only for destroying text, which the step would keep."""
        vars(memory).update(after)
        memory.content_hash = digest(memory.content)
        names = [*after, "content_hash"]
        assignments = ", ".join(f"{name} = ?" for name in names)
        self.db.execute(
            f"UPDATE memories SET {assignments} WHERE key = ?", (*memory.stored(names), memory.key)
        )
        if after.keys() & {"title", "content"}:
            MEMORIES.drop_vectors(self.db, [memory.key])
        if after.keys() & {"title", "content", "tags"}:
            self._index_words(memory)
        if after.keys() & {"title", "content", "kind", "details"}:
            self._weigh(memory)
        if "anchors" in after:
            self.db.execute("DELETE FROM memory_files WHERE memory = ?", (memory.key,))
            self._index_files(memory)

    def link(self, source: str, target: str, kind: str, *, present: bool = True) -> bool:
        """Add a link between two ids, or take it away. False if it was so already."""
        adding = "INSERT OR IGNORE INTO links VALUES (?, ?, ?)"
        removing = "DELETE FROM links WHERE source = ? AND target = ? AND kind = ?"
        self.db.execute(adding if present else removing, (source, target, kind))
        if changed := bool(self.db.changes()):
            self._record(source, {"link": [target, kind, not present]}, {"link": [target, kind, present]})
        return changed

    def set_trust(self, workspace: str, trusted: bool) -> None:
        """Let the shared memories of a workspace's repositories skip review, or end that."""
        if (before := is_trusted(self.db, workspace)) != trusted:
            self._record(TRUST_OF + workspace, {"trusted": before}, {"trusted": trusted})
        write_trust(self.db, workspace, trusted)
        self._switched = True

    def _index_words(self, memory: Memory) -> None:
        MEMORIES.index(self.db, memory.key, " ".join([memory.text, *memory.tags]))

    def _index_files(self, memory: Memory) -> None:
        self.db.executemany(
            "INSERT INTO memory_files VALUES (?, ?)", [(path, memory.key) for path in memory.files]
        )

    def _weigh(self, memory: Memory) -> None:
        weight = _rule_weight(memory)
        sql = "UPDATE memories SET rule_weight = ?1 WHERE key = ?2 AND rule_weight != ?1"
        self.db.execute(sql, (weight, memory.key))

    def _record(self, memory_id: str, before: dict[str, Any] | None, after: dict[str, Any]) -> None:
        if self.id is None:
            cycle = self.author.session if self.author.source == "dream" else None
            self.db.execute(
                "INSERT INTO changes (at, workspace, actor, action, cycle) VALUES (?, ?, ?, ?, ?)",
                (now(), self.project.workspace.id, self.author.source, self.action, cycle),
            )
            self.id = self.db.last_insert_rowid()
        self.db.execute(
            "INSERT INTO journal (change, memory, before, after) VALUES (?, ?, ?, ?)",
            (self.id, memory_id, before and quickjson.dumps(before), quickjson.dumps(after)),
        )


def _rule_weight(memory: Memory) -> float:
    """A memory's claim to a place in the briefing. Kept with the row, so that no hook reads every text."""
    from ember_core.memory import lessons, notes
    from ember_core.text.rules import FIRM, rule_strength

    origin = notes.origin_of(memory)
    if memory.kind == "handoff" or (origin and origin["reach"]):
        return 0  # a note with a reach comes when the work gets there
    is_correction = lessons.origin_of(memory) in ("typed", "command") or lessons.answers_user(memory)
    strength = FIRM if is_correction else rule_strength(memory.text, memory.kind)
    return strength + max(lessons.times_wanted(memory) - 1, 0)
