"""Purging memories from the store, the archive and the logs, and finding the copies that remain."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from ember_core.archive.remove import remove_text
from ember_core.archive.store import open_archive
from ember_core.memory.purge import purge, scrubbed, texts_of
from ember_core.memory.record import Memory
from ember_core.memory.shared_versions import shared_path
from ember_core.project.project import Project
from ember_core.settings.paths import read_text, write_text
from ember_core.store.backup import backups

_CHUNK = 2**22


class Remains(NamedTuple):
    """Where a purged memory may still be found. Neither is Ember's to destroy."""

    backups: list[str]
    shared: list[str]


def purge_everywhere(project: Project, memories: Sequence[Memory]) -> Remains:
    """The store comes last, so that a purge which is interrupted can be run again."""
    texts = texts_of(project, memories)
    shared = [path for memory in memories if (path := shared_path(project, memory.id))]
    with open_archive(project) as archive:
        remove_text(archive, *texts)
    for log in Path(project.home, "logs").glob("*.log*"):
        _scrub_log(str(log), texts)
    purge(project, memories)
    marks = [memory.id.encode() for memory in memories] + [
        text.encode()[:200] for text in texts if len(text) >= 20
    ]
    return Remains([str(path) for path in backups(project.home) if _backup_holds(path, marks)], shared)


def _scrub_log(path: str, texts: Sequence[str]) -> None:
    lines = []
    for line in (read_text(path) or "").split("\n"):
        try:
            lines.append(json.dumps(scrubbed(json.loads(line), texts), ensure_ascii=False) + "\n")
        except ValueError:
            continue  # blank, or cut short by a crash
    write_text(path, "".join(lines))


def _backup_holds(path: Path, marks: list[bytes]) -> bool:
    try:
        if not zipfile.is_zipfile(path):
            with path.open("rb") as file:
                return _holds(file, marks)
        with zipfile.ZipFile(path) as bundle:
            return any(_holds(bundle.open(name), marks) for name in bundle.namelist())
    except (OSError, zipfile.BadZipFile):
        return True  # it cannot be ruled out


def _holds(file: IO[bytes], marks: list[bytes]) -> bool:
    data = b""
    while chunk := file.read(_CHUNK):
        data = data[-200:] + chunk
        if any(mark in data for mark in marks):
            return True
    return False
