"""The folder of shared memories, and a cheap test of whether it has changed since it was last read."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.git.checkout import Checkout
    from ember_core.project.project import Project

FOLDER = ".ember/memories"
MAX_FILES = 10_000


def listing(checkout: Checkout) -> dict[str, str]:
    """Each shared file's path from the root, with a value that changes when the file does."""
    found: dict[str, str] = {}
    folders = [FOLDER]
    while folders and len(found) <= MAX_FILES:
        folder = folders.pop()
        try:
            with os.scandir(os.path.join(checkout.root, folder)) as entries:
                visible = [entry for entry in entries if entry.name[0] != "." and entry.name.isprintable()]
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in visible:
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}/{entry.name}")
            elif entry.name.lower().endswith(".md") and entry.name.lower() != "readme.md":
                s = entry.stat(follow_symlinks=False)
                found[f"{folder}/{entry.name}"] = f"{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}"
    return dict(sorted(found.items()))


def _key(project: Project) -> str:
    return f"shared:{digest(project.checkout.root)}"


def last_read(project: Project) -> dict[str, Any]:
    """This checkout's `branch` and `files` (its `listing`) when the folder was last read."""
    state: dict[str, Any] = quickjson.loads(
        read_meta(project.db, _key(project)) or '{"branch":null,"files":{}}'
    )
    return state


def note_read(project: Project, branch: str | None, files: dict[str, str]) -> None:
    write_meta(project.db, _key(project), quickjson.dumps({"branch": branch, "files": files}))


def note_written(project: Project, path: str) -> None:
    """Count a file as there, so that the next reading notices if it has been deleted since."""
    last = last_read(project)
    note_read(
        project, last["branch"] if last["files"] else project.checkout.branch, {**last["files"], path: ""}
    )


def has_changed(project: Project) -> bool:
    return bool(listing(project.checkout) != last_read(project)["files"])


def tell_later(project: Project, line: str) -> None:
    """Keep a line for the author of a shared memory, since the worker may be the one who reads its file."""
    write_meta(project.db, f"shared:untold:{project.workspace.id}:{digest(line)}", line)


def for_the_author(project: Project) -> list[str]:
    """What happened to the files that this person shared, once; and which of them differ, for as long as they do."""
    db, untold = project.db, "FROM meta WHERE name > ?1 AND name < ?1 || 'g'"
    start = (f"shared:untold:{project.workspace.id}:",)
    lines = [str(line) for (line,) in db.execute(f"SELECT value {untold} LIMIT 5", start)]
    if lines:
        try_write(db, lambda: db.execute(f"DELETE {untold}", start))
    rows = db.execute(
        "SELECT substr(id, 1, 8), path FROM shared CROSS JOIN memories ON id = memory"
        " WHERE mine AND state != 'removed' AND workspace = ? AND status = 'active'"
        " AND (state != 'present' OR stated ->> 'content' != content_hash) LIMIT 3",
        (project.workspace.id,),
    )
    return lines + [
        f"{path!s} has another text than your memory {key!s}. `ember share {key!s}` writes yours to it."
        for key, path in rows
    ]
