"""The folder of shared memories, and a cheap test of whether it has changed since it was last read."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.store.connection import read_meta, write_meta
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
    try:
        with os.scandir(os.path.join(checkout.root, FOLDER)) as entries:
            found = {
                entry.name: entry.stat(follow_symlinks=False) for entry in entries if _is_memory(entry.name)
            }
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {
        f"{FOLDER}/{name}": f"{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}"
        for name, s in sorted(found.items())
    }


def _is_memory(name: str) -> bool:
    return (
        name.lower().endswith(".md") and name.lower() != "readme.md" and name[0] != "." and name.isprintable()
    )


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


def has_changed(project: Project) -> bool:
    return bool(listing(project.checkout) != last_read(project)["files"])
