"""Where an imported note stands, and which files it is about. Hooks use this."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.memory import queries
from ember_core.settings.paths import read_text
from ember_core.store.connection import read_meta, write_meta
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NotRequired, TypedDict

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

    class Origin(TypedDict):
        """`details["note"]`."""

        file: str  # from the checkout's root if it lies inside, else from `~` or absolute
        line: int
        reach: list[str]  # globs from the root, without braces; empty if it holds everywhere
        revision: str  # of the text that the file gave, which the user may have edited in Ember since
        left: NotRequired[bool]  # it was retired because the file lost it, and returns if the file does

    class Read(TypedDict):
        """A file as this machine last read it."""

        mark: str
        revisions: list[str]
        agent: str | None
        is_followed: bool


def origin_of(memory: Memory) -> Origin | None:
    origin: Origin | None = memory.details.get("note")
    return origin if isinstance(origin, dict) and "revision" in origin else None


def file_on_disk(root: str, file: str) -> str:
    """The path of an origin's `file`, seen from a checkout."""
    return os.path.join(root, os.path.expanduser(file))


def is_inside(file: str) -> bool:
    """Whether an origin's `file` lies in the checkout, and so is the same file on every machine."""
    return bool(file) and not (file[0] in "~/" or file[1:2] == ":" or ".." in file.split("/"))


def mark_of(path: str) -> str:
    """Changes when the file does."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def _key(project: Project, file: str, scope: str) -> str:
    return f"notes:{'' if scope == 'global' else project.workspace.id}:{digest(file)}"


def last_read(project: Project, file: str, scope: str) -> Read | None:
    read: Read | None = quickjson.loads(read_meta(project.db, _key(project, file, scope)) or "null")
    return read


def note_read(project: Project, file: str, scope: str, read: Read) -> None:
    write_meta(project.db, _key(project, file, scope), quickjson.dumps(read))


def has_left_its_file(project: Project, memory: Memory) -> bool:
    """Whether a note's file has lost one of its lines since it was read. A file that is gone says nothing.

    This holds the note back at once. The worker then reads the file again, and retires it.
    """
    origin = origin_of(memory)
    if not origin or origin["revision"] != memory.revision:
        return False
    path = file_on_disk(project.checkout.root, origin["file"])
    last = last_read(project, origin["file"], memory.scope)
    was_read_here = last is not None and memory.revision in last["revisions"]
    if last and was_read_here and (last["mark"] == mark_of(path) or not last["is_followed"]):
        return False
    if not (was_read_here or is_inside(origin["file"])) or not os.path.isfile(path):
        return False
    try:
        letters = _letters_in(path)
    except OSError:
        return False
    return any(_letters(line) not in letters for line in memory.content.split("\n"))


_LAYOUT = dict.fromkeys(map(ord, " \t\r\n*_-+\\\"'|>:•\xa0"))


_last_file: dict[tuple[str, str], str] = {}


def _letters_in(path: str) -> str:
    """A list of memories asks about the same file many times."""
    key = (path, mark_of(path))
    if (letters := _last_file.get(key)) is None:
        _last_file.clear()
        letters = _last_file[key] = _letters(read_text(path) or "")
    return letters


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
