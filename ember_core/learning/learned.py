"""What Ember has learned in a workspace, and how each lesson has fared."""

from dataclasses import dataclass
from typing import Any

from ember_core.memory import queries
from ember_core.memory.lessons import lesson_of
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import judged
from ember_core.project.project import Project
from ember_core.text.times import iso

ORIGINS = {
    "typed": "your words",
    "command": "a failed command",
    "agent": "an agent",
    "model": "a model",
}


@dataclass(frozen=True)
class Taught:
    """A lesson. The counts are of sessions; `given` reaches back as far as `dream.activity_days`."""

    memory: Memory
    origin: str
    quote: str
    answers_user: bool
    said: int
    given: int
    broken: int  # it was in the agent's context, and came up again all the same
    last_said: float

    def report(self) -> dict[str, Any]:
        names = ("origin", "quote", "answers_user", "said", "given", "broken")
        counts = {name: getattr(self, name) for name in names}
        return {**self.memory.report(), **counts, "last_said": iso(self.last_said)}


def list_learned(project: Project, limit: int = 50, offset: int = 0, *, broken: bool = False) -> list[Taught]:
    """The lessons that are in use or wait for review, the newest first.

    With `broken`, those that were broken anyway, the most often first. A rule that the user saved can be one.
    """
    where, bindings = queries.belonging(project, None)
    which, order = (
        ("details ->> '$.lesson.needed' > 0", "details ->> '$.lesson.needed' DESC,")
        if broken
        else ("(source IN ('hook', 'dream', 'agent') OR details ->> '$.lesson.origin' = 'model')", "")
    )
    clause = (
        f"{where} AND status IN ('active', 'pending') AND details -> 'lesson' NOT NULL AND {which}"
        f" AND kind != 'question' ORDER BY {order} created_at DESC, key DESC LIMIT ? OFFSET ?"
    )
    memories = judged(project, list(queries.select(project.db, clause, [*bindings, limit, offset])))
    given = _sessions_given(project) if memories else {}
    return [
        Taught(
            memory, lesson["origin"], lesson["quote"], lesson["answers_user"], lesson["said"],
            given.get(memory.id, 0), lesson["needed"], lesson["at"],
        )
        for memory in memories
        if (lesson := lesson_of(memory))
    ]  # fmt: skip


def _sessions_given(project: Project) -> dict[str, int]:
    sql = (
        "SELECT value, count(DISTINCT session) FROM events, json_each(data, '$.memories')"
        " WHERE workspace = ? AND kind = 'served' GROUP BY value"
    )
    return dict(project.db.execute(sql, (project.workspace.id,)))
