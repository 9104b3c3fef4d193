"""Judging many memories at once: all of them or the newest, and remembering which went into quarantine."""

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
    """Judge all active memories in this checkout. This also does the searching that hooks leave undone."""
    result = Refresh()
    active = (project.db, "workspace = ? AND status = 'active'", [project.workspace.id])
    with Checker(project) as checker:
        checker.record(queries.select(*active))
        for memory in map(checker.check, queries.select(*active)):
            if memory.freshness == "unanchored":
                continue
            result.counts[memory.freshness] = result.counts.get(memory.freshness, 0) + 1
            if memory.freshness == "stale":
                result.stale.append(memory)
    if "unchecked" not in result.counts:
        _keep(project, "stale", [memory.key for memory in result.stale])
    check_instruction_files(project)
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


def check_instruction_files(project: Project) -> int:
    """Find the outdated lines of this checkout's instruction files, keep them for the briefing, and count them."""
    from ember_core.freshness.files import OutOfTimeError
    from ember_core.freshness.instructions import check_instructions
    from ember_core.freshness.outdated import keep_lines

    if not project.checkout.is_git or project.checkout.is_gone:
        return 0
    try:
        lines = check_instructions(project.checkout, deadline=project.deadline).outdated
    except OutOfTimeError:
        lines = []  # kept all the same, or every session would call for another try
    keep_lines(project.db, project.checkout, lines)
    return len(lines)


def _name(project: Project, what: str) -> str:
    return f"{what}:{digest(project.checkout.root)}"


def _kept(project: Project, what: str) -> set[int]:
    return set(quickjson.loads(read_meta(project.db, _name(project, what)) or "[]"))


def _keep(project: Project, what: str, keys: Iterable[int]) -> None:
    if (wanted := set(keys)) != _kept(project, what):
        try_write(
            project.db, lambda: write_meta(project.db, _name(project, what), quickjson.dumps(sorted(wanted)))
        )
