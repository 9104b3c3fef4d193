"""Judging every anchored memory at once, and remembering which went into quarantine."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.memory import queries
from ember_core.memory.verdicts import Checker
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project


class Refresh:
    """How many anchored memories have each verdict, and the ones that need a look."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(("fresh", "drifted", "stale"), 0)
        self.stale: list[Memory] = []


def refresh(project: Project) -> Refresh:
    """Judge all active memories in this checkout, which also warms the caches that hooks use."""
    result = Refresh()
    clause = "workspace = ? AND status = 'active' AND anchors != '[]'"
    with Checker(project) as checker:
        for memory in map(checker.check, queries.select(project.db, clause, [project.workspace.id])):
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


def _name(project: Project, what: str) -> str:
    return f"{what}:{digest(project.checkout.root)}"


def _kept(project: Project, what: str) -> set[int]:
    return set(quickjson.loads(read_meta(project.db, _name(project, what)) or "[]"))


def _keep(project: Project, what: str, keys: Iterable[int]) -> None:
    if (wanted := set(keys)) != _kept(project, what):
        try_write(
            project.db, lambda: write_meta(project.db, _name(project, what), quickjson.dumps(sorted(wanted)))
        )
