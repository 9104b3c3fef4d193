"""Where an imported note stands, and which files it is about. Hooks use this."""

from __future__ import annotations

import os

from ember_core.memory import queries
from ember_core.settings.paths import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypedDict

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

    class Origin(TypedDict):
        """`details["note"]`."""

        file: str  # from the checkout's root if it lies inside, else from `~` or absolute
        line: int
        reach: list[str]  # globs from the root, without braces; empty if it holds everywhere
        revision: str  # of the text that the file gave, which the user may have edited in Ember since


def origin_of(memory: Memory) -> Origin | None:
    origin: Origin | None = memory.details.get("note")
    return origin if isinstance(origin, dict) and "revision" in origin else None


def file_on_disk(root: str, file: str) -> str:
    """The path of an origin's `file`, seen from a checkout."""
    return os.path.join(root, os.path.expanduser(file))


def has_left_its_file(memory: Memory, root: str) -> bool:
    """Whether a note's file has lost one of its lines. A file that is gone says nothing either way."""
    origin = origin_of(memory)
    if not origin or origin["revision"] != memory.revision:
        return False
    path = file_on_disk(root, origin["file"])
    try:
        text = read_text(path) if os.path.isfile(path) else None
    except OSError:
        return False
    if text is None:
        return False
    letters = _letters(text)
    return any(_letters(line) not in letters for line in memory.content.split("\n"))


_LAYOUT = dict.fromkeys(map(ord, " \t\r\n*_-+\\\"'|>"))


def _letters(text: str) -> str:
    return text.translate(_LAYOUT)


def reaching(project: Project, paths: Sequence[str]) -> list[Memory]:
    """The recallable notes whose reach holds one of these paths from the root."""
    where, bindings = queries.recallable(project)
    rows = project.db.execute(
        "SELECT memories.key, value FROM memories INDEXED BY memories_reaching, json_each(details, '$.note.reach')"
        f" WHERE json_extract(details, '$.note.reach[0]') NOT NULL AND {where}",
        bindings,
    )
    keys = {key for key, glob in rows if any(matches(glob, path) for path in paths)}
    return list(queries.by_keys(project.db, keys).values()) if keys else []


def matches(glob: str, path: str) -> bool:
    """As in .gitignore: a glob with no slash fits at any depth, and one that fits a folder fits all in it."""
    names, wanted = path.split("/"), glob.strip("/").split("/")
    reached = {0} if "/" in glob.rstrip("/") else set(range(len(names)))
    for part in wanted:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(part, names[at])}
    return bool(reached)


def _fits(part: str, name: str) -> bool:
    """fnmatch would load `re`, so the usual shapes are tried without it."""
    if part == name:  # even with brackets, as in a route's `[id]`
        return True
    if "?" in part or "[" in part or part.count("*") > 1:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, part)
    start, star, end = part.partition("*")
    return bool(star) and name.startswith(start) and name[len(start) :].endswith(end)
