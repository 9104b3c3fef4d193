"""Memories with their freshness in a project's checkout."""

from __future__ import annotations

from itertools import islice

from ember_core import quickjson
from ember_core.freshness.anchors import SAME
from ember_core.freshness.files import OutOfTimeError
from ember_core.freshness.judge import Judge, Verdict
from ember_core.memory import queries
from ember_core.store.connection import try_write
from ember_core.text.digest import digest
from ember_core.text.times import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from ember_core.freshness.anchors import Anchor, Held
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

# An SQL condition that every memory meets which can be anything but unanchored.
CHECKABLE = "(anchors != '[]' OR key IN (SELECT memory FROM reference_files))"
MAX_RECORDED = 1000
_BATCH = 2000  # rows in a transaction: short enough that a hook need not wait


class Checker:
    """Gives memories their verdict, for one request. Leaving the `with` block saves what it learned.

    `edited` are the files that an agent has just written.
    """

    def __init__(self, project: Project, edited: Sequence[str] = ()) -> None:
        self._project = project
        self._edited = edited
        self._judges: dict[str, Judge] = {}
        self._recorded: dict[tuple[int, str], list[Held]] = {}
        self._moved: list[tuple[str, int]] = []

    def check(self, memory: Memory) -> Memory:
        held = self.held(memory)
        judge = self.judge(memory if memory.anchors or held else None)
        memory.verdict = judge.verdict(
            memory.anchors,
            held,
            text=memory.text,
            kind=memory.kind,
            pinned=memory.pinned or memory.is_unfinished_work,
        )
        if "note" in memory.details:
            self._check_note(memory)
        self._moved += [(path, memory.key) for path in set(memory.verdict.paths).difference(memory.files)]
        return memory

    def _check_note(self, memory: Memory) -> None:
        from ember_core.memory.notes import has_left_its_file

        if memory.status in ("active", "pending") and has_left_its_file(
            home_project(self._project, memory), memory
        ):
            reason = f"{memory.details['note']['file']} no longer says this"
            memory.verdict = Verdict("stale", reason)

    def held(self, memory: Memory) -> list[Held]:
        """What a memory refers to. Finding that out takes a search, so a hook goes without until it is recorded."""
        if (held := self._stored(memory)) is None:
            self.record_some([memory])
            return self._stored(memory) or []
        return held

    def record_some(self, memories: Iterable[Memory]) -> None:
        """The same as `record` for as many as a command has time for. After an upgrade, the rest are the worker's."""
        if not self._project.in_hook:
            missing = (memory for memory in memories if self._stored(memory) is None)
            self.record(list(islice(missing, max(MAX_RECORDED - len(self._recorded), 0))))

    def record(self, memories: Iterable[Memory]) -> None:
        """Find the references of those that have none on record, with one search for many."""
        if self._project.in_hook:
            return
        missing = (memory for memory in memories if self._stored(memory) is None)
        try:
            while batch := list(islice(missing, _BATCH)):
                self._record(batch)
        except OutOfTimeError:
            pass  # what was found is kept, and the next cycle goes on from there

    def _record(self, memories: Sequence[Memory]) -> None:
        from ember_core.memory.references import find_held

        groups: dict[Judge, list[Memory]] = {}
        for memory in memories:
            groups.setdefault(self.judge(memory), []).append(memory)
        for judge, group in groups.items():
            if not judge.files.checkout.is_gone:
                for memory, held in find_held(judge.finder.prover, group):
                    self._recorded[memory.key, _basis(memory)] = held

    def _stored(self, memory: Memory) -> list[Held] | None:
        if memory.scope == "global" or memory.kind == "handoff":
            return []
        if (key := (memory.key, _basis(memory))) in self._recorded:
            return self._recorded[key]
        sql = "SELECT held FROM memory_references WHERE memory = ? AND basis = ?"
        text = self._project.db.execute(sql, key).get
        return None if text is None else list(quickjson.loads(text))

    def judge(self, memory: Memory | None) -> Judge:
        """The judge of the checkout in which a memory's code lies."""
        here = self._project
        workspace = memory.workspace if memory else here.workspace.id
        if workspace not in self._judges:
            self._judges[workspace] = Judge(
                here.db,
                (home_project(here, memory) if memory else here).checkout,
                strict=here.settings.strict_freshness,
                deadline=here.deadline,
                in_hook=here.in_hook,
                edited=self._edited,
            )
        return self._judges[workspace]

    def __enter__(self) -> Checker:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:
            return
        for judge in self._judges.values():
            judge.save()
            self._project.wants_worker |= judge.finder.left_work
        db, recorded = self._project.db, list(self._recorded.items())
        if self._moved:
            sql = "INSERT OR IGNORE INTO memory_files SELECT ?, key FROM memories WHERE key = ?"
            try_write(db, lambda: db.executemany(sql, self._moved))
        while recorded and try_write(db, lambda: self._write(recorded[-_BATCH:])):
            del recorded[-_BATCH:]

    def _write(self, recorded: Sequence[tuple[tuple[int, str], list[Held]]]) -> None:
        db = self._project.db
        db.executemany(
            "INSERT OR IGNORE INTO memory_references SELECT key, ?, ? FROM memories WHERE key = ?",
            [(basis, quickjson.dumps(held), key) for (key, basis), held in recorded],
        )
        db.executemany(
            "INSERT OR IGNORE INTO reference_files SELECT ?, key FROM memories WHERE key = ?",
            [(path, key) for (key, _), held in recorded for each in held for path in each["paths"]],
        )


def _basis(memory: Memory) -> str:
    """What a memory's references depend on. A new title is not among it, and so releases nothing."""
    return digest(f"{memory.commit_sha} {memory.details.get('confirmed_at')} {memory.content}")


def vouching(project: Project, memory: Memory) -> dict[str, Any]:
    """The fields to set when someone says that a memory holds of the code as it is now."""
    return {"commit_sha": project.checkout.commit, "details": {**memory.details, "confirmed_at": now()}}


def home_project(project: Project, memory: Memory) -> Project:
    """The project in whose checkout a memory's anchors lie."""
    if memory.workspace == project.workspace.id or memory.scope == "global":
        return project
    from ember_core.project.workspaces import workspace_by_id

    return project.elsewhere(workspace_by_id(project.db, memory.workspace) or project.workspace)


def judged(project: Project, memories: Iterable[Memory]) -> list[Memory]:
    """The memories, each with its verdict."""
    memories = list(memories)
    with Checker(project) as checker:
        checker.record_some(memories)
        return [checker.check(memory) for memory in memories]


def failing_anchors(project: Project, memory: Memory) -> list[Anchor]:
    """The anchors that have changed, if the memory is stale."""
    with Checker(project) as checker:
        if checker.check(memory).freshness != "stale":
            return []
        return [each for each in memory.anchors if checker.judge(memory).finder.find(each).state != SAME]


def is_recallable(project: Project, memory: Memory) -> bool:
    """Whether a model may be given a judged memory's text."""
    is_current = memory.status == "active" and memory.servable
    return is_current and queries.is_in_force(home_project(project, memory), memory)


def get_judged(project: Project, prefix: str) -> Memory:
    return judged(project, [queries.get(project.db, prefix)])[0]


def list_memories(
    project: Project,
    *,
    status: str | None = "active",
    freshness: Sequence[str] = (),
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    sources: Sequence[str] = (),
    files: Sequence[str] = (),
    proposed: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[Memory]:
    """Memories with their verdicts, newest first. Quarantined ones are included.

    With `proposed`, only those that wait for review or once did. `files` are paths from the root, of files
    or folders: a memory is attached there, refers to something there, or was imported from there.
    """
    where, bindings = queries.belonging(project, status, kinds, tags)
    if sources:
        where += " AND source IN (SELECT value FROM json_each(?))"
        bindings.append(quickjson.dumps(list(sources)))
    if files:
        where += (
            f" AND key IN (SELECT memory FROM json_each(?) CROSS JOIN {queries.FILES}"
            " ON value = '' OR instr(file || '/', value || '/') = 1)"
        )
        bindings.append(quickjson.dumps(list(files)))
    if proposed:
        where += " AND id IN (SELECT memory FROM journal WHERE after ->> 'status' = 'pending')"
    rows = project.db.execute(
        f"SELECT key FROM memories WHERE {where} ORDER BY created_at DESC, key DESC", bindings
    )
    keys = [key for (key,) in islice(rows, None if freshness or limit is None else offset + limit)]
    rows.close()
    with Checker(project) as checker:
        checker.record_some(in_order(project, unrecorded(project, keys if freshness else keys[offset:])))
        checked: Iterator[Memory] = map(
            checker.check, in_order(project, keys if freshness else keys[offset:])
        )
        if freshness:
            checked = islice((m for m in checked if m.freshness in freshness), offset, None)
        return list(islice(checked, limit))


def unrecorded(project: Project, keys: Sequence[int]) -> list[int]:
    """Those of the keys that have no references on record for any of their texts."""
    sql = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM memory_references WHERE memory = value)"
    return [key for (key,) in project.db.execute(sql, (quickjson.dumps(list(keys)),))]


def in_order(project: Project, keys: list[int], batch: int = 200) -> Iterator[Memory]:
    """The memories with these keys, read only as far as they are wanted."""
    for start in range(0, len(keys), batch):
        found = queries.by_keys(project.db, keys[start : start + batch])
        yield from (found[key] for key in keys[start : start + batch] if key in found)


def explain_changes(project: Project, memory: Memory) -> list[dict[str, Any]]:
    """For each changed anchor of a judged memory: the reason, the diff, and the commit behind it."""
    if memory.freshness not in ("stale", "drifted"):
        return []
    checker = Checker(project)
    rows = checker.judge(memory).explain(
        memory.anchors,
        checker.held(memory),
        start=memory.commit_sha,
        text=memory.text,
        kind=memory.kind,
        pinned=memory.pinned or memory.is_unfinished_work,
    )
    return [dict(row) for row in rows]
