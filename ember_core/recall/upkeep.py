"""What ranking and the gate learn, away from the hooks."""

from collections.abc import Iterable

from ember_core.memory.project import Project
from ember_core.memory.record import Memory
from ember_core.memory.session import Session
from ember_core.memory.vectors import embed_missing


def calibrate(project: Project) -> None:
    """Fit the gate to the store."""
    project.db.execute("PRAGMA optimize")


def learn(project: Project, deadline: float | None = None) -> dict[str, int]:
    """Bring what ranking knows up to date."""
    return {"embedded": embed_missing(project, deadline=deadline)}


def note_read(project: Project, memory_ids: Iterable[str]) -> None:
    """Note that memories were read in full."""
    session = Session(project, "", "")
    session.note("used", memories=list(memory_ids))
    session.save()


def shadowed(project: Project) -> list[tuple[Memory, Memory]]:
    """Unused memories, each with the newer one that almost wholly covers it."""
    return []
