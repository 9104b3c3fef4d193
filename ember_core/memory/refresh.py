"""Judging many memories at once: all of them, the newest, or those that an edit bears on."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.memory import queries
from ember_core.memory.verdicts import Checker, in_order
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

MAX_CHECKED_AFTER_EDIT = 100


class Refresh:
    """How many anchored memories have each verdict, and the ones that need a look."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(("fresh", "drifted", "stale"), 0)
        self.stale: list[Memory] = []


def refresh(project: Project) -> Refresh:
    """Judge all active memories in this checkout. This records their references, and warms the hooks' caches."""
    result = Refresh()
    active = list(queries.select(project.db, "workspace = ? AND status = 'active'", [project.workspace.id]))
    with Checker(project) as checker:
        checker.record(active)
        for memory in (each for each in map(checker.check, active) if each.freshness != "unanchored"):
            result.counts[memory.freshness] = result.counts.get(memory.freshness, 0) + 1
            if memory.freshness == "stale":
                result.stale.append(memory)
    if "unchecked" not in result.counts:
        _keep(project, "stale", [memory.key for memory in result.stale])
    return result


def newly_quarantined(project: Project, most: int) -> int:
    """How many memories have gone stale in this checkout since the user was last told.

    A hook has time for the `most` newest anchored memories, and for as many that the worker found stale.
    Handoffs go stale in the ordinary course of work, and are not worth a mention.
    """
    told = _kept(project, "told")
    rows = project.db.execute(
        "SELECT key FROM memories WHERE workspace = ? AND status = 'active' AND anchors != '[]'"
        " AND kind != 'handoff' ORDER BY created_at DESC LIMIT ?",
        (project.workspace.id, most),
    )
    keys = {key for (key,) in rows}.union(sorted(_kept(project, "stale") - told)[-most:])
    with Checker(project) as checker:
        checked = [
            checker.check(m) for m in queries.by_keys(project.db, keys).values() if m.kind != "handoff"
        ]
    stale = {memory.key for memory in checked if memory.freshness == "stale" and memory.status == "active"}
    _keep(project, "told", (told | stale) - {memory.key for memory in checked if memory.servable})
    return len(stale - told)


def broken_by_edit(project: Project, paths: Sequence[str]) -> list[Memory]:
    """The memories that files which were just written contradict, in a way that no commit did before."""
    current, bindings = queries.in_force(project)
    wanted = "WHERE path IN (SELECT value FROM json_each(?))"
    rows = project.db.execute(
        f"SELECT key FROM (SELECT memory FROM memory_files {wanted} UNION SELECT memory FROM reference_files {wanted})"
        " CROSS JOIN memories ON key = memory WHERE workspace = ? AND status = 'active' AND kind != 'handoff'"
        f" AND {current} ORDER BY pinned DESC, importance DESC, created_at DESC LIMIT {MAX_CHECKED_AFTER_EDIT}",
        (*[quickjson.dumps(list(paths))] * 2, project.workspace.id, *bindings),
    )
    with Checker(project, edited=paths) as checker:
        checked = [checker.check(memory) for memory in in_order(project, [key for (key,) in rows])]
    return [
        memory
        for memory in checked
        if memory.verdict
        and memory.verdict.weight in ("doubt", "breach", "proof")
        and any(path in paths for path in memory.verdict.uncommitted)
    ]


def _name(project: Project, what: str) -> str:
    return f"{what}:{digest(project.checkout.root)}"


def _kept(project: Project, what: str) -> set[int]:
    return set(quickjson.loads(read_meta(project.db, _name(project, what)) or "[]"))


def _keep(project: Project, what: str, keys: Iterable[int]) -> None:
    if (wanted := set(keys)) != _kept(project, what):
        try_write(
            project.db, lambda: write_meta(project.db, _name(project, what), quickjson.dumps(sorted(wanted)))
        )
