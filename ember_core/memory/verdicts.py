"""Memories with their freshness in a project's checkout."""

from __future__ import annotations

from itertools import islice

from ember_core.freshness.judge import Judge
from ember_core.memory import queries
from ember_core.store.connection import try_write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project


class Checker:
    """Gives memories their verdict, for one request. Leaving the `with` block saves what it learned."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._judges: dict[str, Judge] = {}
        self._moved: list[tuple[str, int]] = []

    def check(self, memory: Memory) -> Memory:
        memory.verdict = self._judge(memory).verdict(memory.anchors, kind=memory.kind, pinned=memory.pinned)
        self._moved += [(path, memory.key) for path in set(memory.verdict.paths).difference(memory.files)]
        return memory

    def _judge(self, memory: Memory) -> Judge:
        workspace = memory.workspace if memory.anchors else self._project.workspace.id
        if workspace not in self._judges:
            project = home_project(self._project, memory) if memory.anchors else self._project
            strict, deadline = project.settings.strict_freshness, self._project.deadline
            self._judges[workspace] = Judge(project.db, project.checkout, strict=strict, deadline=deadline)
        return self._judges[workspace]

    def __enter__(self) -> Checker:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:
            return
        for judge in self._judges.values():
            judge.save()
        if self._moved:
            db = self._project.db
            sql = "INSERT OR IGNORE INTO memory_files SELECT ?, key FROM memories WHERE key = ?"
            try_write(db, lambda: db.executemany(sql, self._moved))


def home_project(project: Project, memory: Memory) -> Project:
    """The project in whose checkout a memory's anchors lie."""
    if memory.workspace == project.workspace.id or memory.scope == "global":
        return project
    from ember_core.project.workspaces import workspace_by_id

    return project.elsewhere(workspace_by_id(project.db, memory.workspace) or project.workspace)


def judged(project: Project, memories: Iterable[Memory]) -> list[Memory]:
    """The memories, each with its verdict."""
    with Checker(project) as checker:
        return [checker.check(memory) for memory in memories]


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
    proposed: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[Memory]:
    """Memories with their verdicts, newest first. Quarantined ones are included.

    With `proposed`, only those that wait for review or once did.
    """
    where, bindings = queries.belonging(project, status, kinds, tags)
    if proposed:
        where += " AND id IN (SELECT memory FROM journal WHERE after ->> 'status' = 'pending')"
    rows = project.db.execute(
        f"SELECT key FROM memories WHERE {where} ORDER BY created_at DESC, key DESC", bindings
    )
    keys = [key for (key,) in islice(rows, None if freshness or limit is None else offset + limit)]
    rows.close()
    with Checker(project) as checker:
        checked: Iterator[Memory] = map(
            checker.check, in_order(project, keys if freshness else keys[offset:])
        )
        if freshness:
            checked = islice((m for m in checked if m.freshness in freshness), offset, None)
        return list(islice(checked, limit))


def in_order(project: Project, keys: list[int], batch: int = 200) -> Iterator[Memory]:
    """The memories with these keys, read only as far as they are wanted."""
    for start in range(0, len(keys), batch):
        found = queries.by_keys(project.db, keys[start : start + batch])
        yield from (found[key] for key in keys[start : start + batch] if key in found)


def explain_changes(project: Project, memory: Memory) -> list[dict[str, Any]]:
    """For each changed anchor of a judged memory: the reason, the diff, and the commit behind it."""
    if memory.freshness not in ("stale", "drifted"):
        return []
    from ember_core.freshness.explain import explain

    checkout = home_project(project, memory).checkout
    return explain(
        project.db, checkout, memory.anchors, kind=memory.kind, pinned=memory.pinned, commit=memory.commit_sha
    )
