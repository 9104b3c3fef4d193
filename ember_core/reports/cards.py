"""Memories as a reviewer is shown them, each with the state that a decision about it must name."""

from collections.abc import Iterable
from typing import Any

from ember_core.memory import queries
from ember_core.memory.decisions import state_of
from ember_core.memory.record import Memory
from ember_core.project.project import Project

Card = dict[str, Any]


def cards(project: Project, memories: Iterable[Memory]) -> list[Card]:
    """For judged memories. `replaces` is what an approval would retire."""
    return [
        {**memory.report(), "state": state_of(project, memory), "replaces": _predecessor(project, memory)}
        for memory in memories
    ]


def _predecessor(project: Project, memory: Memory) -> dict[str, str] | None:
    old = queries.by_id(project.db, memory.supersedes) if memory.supersedes else None
    return {"id": old.id, "content": old.content, "status": old.status} if old else None
