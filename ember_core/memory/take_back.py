"""Undoing one particular action of a person's, and not whatever an agent has done since."""

from collections.abc import Iterable, Sequence

from ember_core import quickjson
from ember_core.memory.publish import follow
from ember_core.memory.record import Memory
from ember_core.memory.undo import revert
from ember_core.memory.vectors import embed_memories
from ember_core.memory.verdicts import judged
from ember_core.project.author import Author
from ember_core.project.project import Project


def newest_change(project: Project) -> int:
    return int(project.db.execute("SELECT coalesce(max(id), 0) FROM changes").get)


def changes_by_person(project: Project, memories: Iterable[Memory], *, after: int) -> list[int]:
    """What a person did to these memories since `newest_change` gave `after`, for `take_back`."""
    rows = project.db.execute(
        "SELECT DISTINCT changes.id FROM changes CROSS JOIN journal ON change = changes.id"
        " WHERE changes.id > ? AND actor = 'user' AND +memory IN (SELECT value FROM json_each(?))",
        (after, quickjson.dumps([memory.id for memory in memories])),
    )
    return [change for (change,) in rows]


def take_back(project: Project, author: Author, changes: Sequence[int]) -> list[Memory]:
    """Revert these changes, with what they did to shared files."""
    memories = revert(project, author, changes)
    embed_memories(project, memories)
    follow(project, author, memories)
    return judged(project, memories)
