"""The life of a trap: learned when a command gets past a failure, and retired when it no longer holds."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import apsw

from ember_core.errors import EmberError
from ember_core.learning.lesson import READ_OUTSIDE, Lesson, admit, retire
from ember_core.learning.traps import Ran, Trap, is_over, trap_in
from ember_core.learning.turn import read_outside
from ember_core.memory import queries
from ember_core.memory.lessons import lesson_of
from ember_core.memory.record import Memory
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.session import Event, Session
from ember_core.text.times import DAY
from ember_core.text.troubles import LOOK_BACK

RESTING = 30 * DAY  # a conditional trap, such as a missing install, is absent from most sessions


def learn(project: Project, author: Author, runs: Sequence[Ran], session: str, *, outside: bool) -> bool:
    """Admit the trap that the last of a session's commands got past. Says whether a memory was made."""
    if not (trap := trap_in(runs)):
        return False
    retire_over(project, author, runs[-LOOK_BACK:])
    known = next((pair for pair in _traps(project) if pair[1].subject == trap.subject), None)
    if known and known[1].advises_as(trap):
        trap = known[1]  # its wording stays, so that nobody is told of it again
    lesson = Lesson(
        trap.text, "command", quote=trap.error, session=session, at=runs[-1].at, key=trap.subject,
        doubt=READ_OUTSIDE if outside else "", why="A command failed, and another then worked.",
        details={"trap": trap._asdict()},
    )  # fmt: skip
    with suppress(EmberError):  # it was dropped before, or holds a secret
        return admit(project, author, lesson).is_new
    return False


def retire_over(project: Project, author: Author, runs: Sequence[Ran]) -> int:
    """Retire the unreviewed traps that these commands show to be over. Returns how many."""
    retired = 0
    for memory, trap in _traps(project):
        lesson = lesson_of(memory)
        last = lesson["at"] if lesson else memory.created_at
        rested = last + RESTING * trap.is_conditional
        if memory.unreviewed and any(is_over(trap, run, run.at > rested) for run in runs if run.at > last):
            retire(project, author, memory)
            retired += 1
    return retired


def _traps(project: Project) -> list[tuple[Memory, Trap]]:
    clause = "workspace = ? AND status IN ('active', 'pending') AND kind = 'learning' AND details -> 'trap' NOT NULL"
    found = []
    for memory in queries.select(project.db, clause, [project.workspace.id]):
        with suppress(TypeError):  # an import can bring any details
            trap = Trap(**memory.details["trap"])
            found += [(memory, trap)] if all(isinstance(field, str | bool) for field in trap) else []
    return found


def learn_live(session: Session, events: Sequence[Event]) -> None:
    """Learn in the hook, so that the very next session has it. If the store is locked, the worker will."""
    author = Author("hook", session.agent, session.id)
    with suppress(apsw.BusyError):
        learn(session.project, author, runs_of(events), session.id, outside=read_outside(session))


def runs_of(events: Sequence[Event]) -> list[Ran]:
    """The commands among a session's `ran` and `edit` events."""
    return [
        Ran(
            event.data["command"],
            event.data["trouble"],
            event.data["exit_code"],
            event.at,
            before.kind == "edit",
        )
        for before, event in pairwise([*events[:1], *events])
        if event.kind == "ran"
    ]
