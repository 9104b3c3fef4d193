"""What past cycles did, and taking one back.

The log file holds only counts. What a cycle changed is read from the journal, so a purge reaches it.
"""

from typing import Any, Literal, TypedDict

from ember_core.errors import EmberError, NotFoundError
from ember_core.memory import queries
from ember_core.memory.record import Memory
from ember_core.memory.undo import revert
from ember_core.memory.vectors import embed_memories
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.store.log import read_log
from ember_core.text.clean import one_line
from ember_core.text.times import now

LOG = "dream"
MAX_LISTED = 50  # changes of one cycle; the rest are counted
_STEPS = "FROM changes JOIN journal ON change = changes.id WHERE cycle = ?"

PhaseState = Literal["done", "unfinished", "skipped", "failed"]


class PhaseResult(TypedDict):
    name: str
    state: PhaseState
    seconds: float
    counts: dict[str, int]
    note: str


class Logged(TypedDict):
    """A line of the log file."""

    id: str
    time: str
    seconds: float
    phases: list[PhaseResult]


class Step(TypedDict):
    """What a cycle did to one memory."""

    action: str
    id: str
    status: str
    workspace: str | None
    content: str
    change: int
    undone: bool


class Effects(TypedDict):
    changed: int
    linked: int
    undone: bool
    changes: list[Step]


class Entry(Logged, Effects):
    """A cycle, with what the journal says of it now."""


class Undone(TypedDict):
    id: str
    undone: int
    kept: int


def logged(home: str, limit: int) -> list[Logged]:
    """The newest lines of the log first."""
    return [
        Logged(time=line["time"], id=line["id"], seconds=line["seconds"], phases=line["phases"])
        for line in read_log(home, LOG, limit)
    ]


def cycles(project: Project, limit: int = 10) -> list[Entry]:
    """The newest cycles first, each with its phases and its changes, in any workspace."""
    return [{**line, **changes_of(project, line["id"])} for line in logged(project.home, limit)]


def changes_of(project: Project, cycle_id: str) -> Effects:
    """The memories that a cycle added or changed, as they are now, and how many links it made."""
    rows: list[Any] = project.db.execute(
        "SELECT action, memories.id, status, name, substr(content, 1, 2000), changes.id, undone FROM changes"
        " JOIN journal ON change = changes.id JOIN memories ON memories.id = memory"
        " LEFT JOIN workspaces ON workspaces.id = memories.workspace"
        " WHERE cycle = ? AND after -> 'link' IS NULL ORDER BY journal.id LIMIT ?",
        (cycle_id, MAX_LISTED),
    ).fetchall()
    steps, links, standing = project.db.execute(
        f"SELECT count(*), count(after -> 'link'), count(*) FILTER (WHERE undone_at IS NULL) {_STEPS}",
        (cycle_id,),
    ).get
    changes = [
        Step(
            action=action,
            id=key,
            status=status,
            workspace=name,
            content=one_line(text, 300),
            change=change,
            undone=bool(undone),
        )
        for action, key, status, name, text, change, undone in rows
    ]
    return {
        "changed": steps - links,
        "linked": links,
        "undone": bool(steps and not standing),
        "changes": changes,
    }


def undo_cycle(project: Project, author: Author, cycle_id: str | None = None) -> Undone:
    """Take back a cycle, by default the last that changed anything. What was changed again since is kept."""
    db = project.db
    with db:
        cycle = _find(project, cycle_id)
        changes = db.execute(  # but not one that added a lesson which the user has since approved or edited
            "SELECT id FROM changes WHERE cycle = ? AND undone_at IS NULL AND NOT EXISTS ("
            " SELECT 1 FROM journal JOIN memories m ON m.id = memory WHERE change = changes.id"
            " AND before IS NULL AND (reviewed_at NOT NULL OR details -> 'earlier' NOT NULL))",
            (cycle,),
        )
        touched = revert(project, author, [key for (key,) in changes], skip_conflicts=True)
        db.execute("UPDATE changes SET undone_at = ? WHERE cycle = ? AND undone_at IS NULL", (now(), cycle))
        db.execute("UPDATE dream_flags SET state = 'dismissed' WHERE cycle = ?", (cycle,))
        undone, steps = db.execute(f"SELECT coalesce(sum(undone), 0), count(*) {_STEPS}", (cycle,)).get
    embed_memories(project, touched)
    return {"id": cycle, "undone": undone, "kept": steps - undone}


def undo_action(project: Project, author: Author, change: int, memory_id: str) -> list[Memory]:
    """Take back what one of a cycle's changes did to one memory. Refused if that has changed again since."""
    memories = revert(project, author, [change], only=queries.get(project.db, memory_id))
    if not memories:
        raise NotFoundError("That has been undone already.")
    embed_memories(project, memories)
    return memories


def _find(project: Project, cycle_id: str | None) -> str:
    start = one_line(cycle_id or "", 60).lower()
    rows = project.db.execute(
        "SELECT cycle FROM changes WHERE cycle NOT NULL AND substr(cycle, 1, length(?1)) = ?1"
        " AND undone_at IS NULL GROUP BY cycle ORDER BY max(id) DESC LIMIT 2",
        (start,),
    ).fetchall()
    if not rows:
        which = f"No cycle {start!r}" if start else "No cycle"
        raise NotFoundError(f"{which} has changes left to undo. `ember dream log` lists the cycles.")
    if start and len(rows) > 1:
        raise EmberError(f"{start!r} fits several cycles. Type more of it.")
    return str(rows[0][0])
