"""Memories as a reviewer is shown them, each with the state that a decision about it must name."""

from collections.abc import Iterable
from typing import Any

from ember_core.memory import queries
from ember_core.memory.decisions import state_of
from ember_core.memory.lessons import lesson_of
from ember_core.memory.record import Memory
from ember_core.memory.review import displaced_by, is_overruled
from ember_core.project.project import Project

Card = dict[str, Any]


def cards(project: Project, memories: Iterable[Memory]) -> list[Card]:
    """For judged memories. `replaces` is its predecessor, and `retires` all that an approval would retire."""
    return [
        {
            **memory.report(),
            "state": state_of(project, memory),
            "lesson": lesson_of(memory),
            "overruled": is_overruled(memory),
            "replaces": _mention(old)
            if (old := queries.by_id(project.db, memory.supersedes or ""))
            else None,
            "retires": [_mention(other) for other in displaced_by(project, memory)],
        }
        for memory in memories
    ]


def _mention(memory: Memory) -> dict[str, str]:
    return {"id": memory.id, "content": memory.content}
