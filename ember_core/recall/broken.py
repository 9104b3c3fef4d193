"""Warning the agent whose edit has just broken a memory, while it can still undo the edit."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.memory import queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory
    from ember_core.project.session import Session

MAX_CHECKED = 100
MAX_WARNINGS, TEXT_BYTES, REASON_BYTES = 3, 500, 200
AFTER_EDIT = (
    "Ember: after this edit the code contradicts what is remembered below. If that was not meant, undo the edit."
    " If it was, tell the user, and save what holds now with memory_supersede."
)


def after_edit(session: Session, paths: Sequence[str]) -> str:
    """A warning, once, for each memory that the files just written disprove, and each rule that they break."""
    if not (keys := _bearing_on(session, paths)):
        return ""
    from ember_core.memory.verdicts import Checker, in_order

    with Checker(session.project, edited=paths) as checker:
        checked = [checker.check(memory) for memory in in_order(session.project, keys)]
    before = _warned(session)
    broken = [memory for memory in checked if _blamed(memory)]
    new = [m for m in broken if m.key not in before and not _blamed(m).isdisjoint(paths)][:MAX_WARNINGS]
    # One that holds again is dropped, so that breaking it a second time is warned of too.
    warned = [memory.key for memory in broken if memory.key in before or memory in new]
    if set(warned) != set(before):
        session.note("warned", keys=warned)
    return _warning(session, new, ", ".join(paths)) if new else ""


def _bearing_on(session: Session, paths: Sequence[str]) -> list[int]:
    """Those that were warned of come too: what was cut from one file may now have been pasted into another."""
    project, listed = session.project, quickjson.dumps(list(paths))
    current, bindings = queries.in_force(project)
    wanted = "WHERE path IN (SELECT value FROM json_each(?))"
    rows = project.db.execute(
        f"SELECT key FROM (SELECT memory FROM memory_files {wanted}"
        f" UNION SELECT memory FROM reference_files {wanted} UNION SELECT value FROM json_each(?))"
        " CROSS JOIN memories ON key = memory WHERE workspace = ? AND status = 'active' AND kind != 'handoff'"
        f" AND {current} ORDER BY pinned DESC, importance DESC, created_at DESC LIMIT {MAX_CHECKED}",
        (listed, listed, quickjson.dumps(_warned(session)), project.workspace.id, *bindings),
    )
    return [key for (key,) in rows]


def _warned(session: Session) -> list[int]:
    events = session.latest(1, "warned")
    return list(events[-1].data["keys"]) if events else []


def _blamed(memory: Memory) -> set[str]:
    """The files whose uncommitted changes contradict a memory."""
    verdict = memory.verdict
    return set(verdict.uncommitted) if verdict and verdict.weight in ("doubt", "breach", "proof") else set()


def _warning(session: Session, memories: Sequence[Memory], trigger: str) -> str:
    from ember_core.recall.render import entry
    from ember_core.text.clean import one_line, size
    from ember_core.text.fence import fence

    items = [
        f"{entry(memory, TEXT_BYTES)}\n  But now: {one_line(memory.verdict.reason, REASON_BYTES)}"
        for memory in memories
        if memory.verdict
    ]
    text = "\n".join([AFTER_EDIT, fence("\n".join(items))])
    session.note(
        "served",
        hook="tool",
        trigger=one_line(trigger, REASON_BYTES),
        text=text,
        bytes=size(text),
        memories=[memory.id for memory in memories if memory.servable],
        withheld=[memory.id for memory in memories if not memory.servable],
    )
    return text
