"""Finding the files that still hold purged text."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, NamedTuple, TypedDict

from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.store import ARCHIVE_FILE, STORE_FILE
from ember_core.store.backup import backups, exports, leftovers

_CHUNK = 2**22
_PIECE = 32  # bytes; a long text is split between a database's pages


class Remains(NamedTuple):
    """Where a purged memory may still be found."""

    backups: list[str]  # and what interrupted backups left
    shared: list[str]  # in the repository
    files: list[str]  # exports, agents' transcripts, and anything else in the data folder
    memories: list[str]  # the ids of others that say the same, or came from the same turns
    turns: list[str]  # SESSION:TURN, where a text was too short to be told from other uses of its words
    sync: list[str]  # what stays in the sync remote


class Copies(TypedDict):
    backups: list[str]
    files: list[str]


def find_copies(
    project: Project, memories: Sequence[Memory], passages: Sequence[str], sessions: Iterable[str]
) -> Copies:
    """The backups and other files that hold the memories or their passages, and the sessions' transcripts."""
    pieces = {piece for text in passages for piece in _pieces(text)}
    drafted_in = [memory.session for memory in memories if memory.kind == "handoff" and memory.session]
    marks = pieces.union(each.lower().encode() for each in [*(m.id for m in memories), *drafted_in])
    sql = "SELECT DISTINCT transcript FROM sessions WHERE id IN (SELECT value FROM json_each(?)) AND transcript != ''"
    transcripts = [Path(path) for (path,) in project.db.execute(sql, (json.dumps(list(sessions)),))]
    files = [
        *(path for path in exports(project.home) if _holds(path, marks)),
        *filter(Path.is_file, transcripts),
        *(path for path in _other_files(Path(project.home)) if _holds(path, pieces)),
    ]
    held = [path for path in backups(project.home) if _holds(path, marks)] + leftovers(project.home)
    return {"backups": list(map(str, held)), "files": list(dict.fromkeys(map(str, files)))}


def _pieces(text: str) -> set[bytes]:
    """Its start, middle and end, as they are and as JSON spells them."""
    spellings = (text.encode(), json.dumps(text)[1:-1].encode())
    return {
        data[start : start + _PIECE].lower()
        for data in spellings
        for start in (max(len(data) - _PIECE, 0) * share // 2 for share in range(3))
    }


def _other_files(home: Path) -> list[Path]:
    """Never the two databases: closing a file drops the locks that SQLite holds on it. Not cloned code either."""
    paths = [*home.glob("code/*.db*")]
    for entry in home.iterdir():
        if entry.name not in ("backups", "code") and not entry.name.startswith((STORE_FILE, ARCHIVE_FILE)):
            paths += [entry, *entry.rglob("*")]
    return sorted(filter(Path.is_file, paths))


def _holds(path: Path, marks: set[bytes]) -> bool:
    try:
        if path.suffix == ".db" or not zipfile.is_zipfile(path):
            with path.open("rb") as file:
                return path.suffix == ".zip" or _found_in(
                    file, marks
                )  # a damaged zip may still be read in part
        with zipfile.ZipFile(path) as bundle:
            return any(_found_in(bundle.open(name), marks) for name in bundle.namelist())
    except FileNotFoundError:
        return False
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error):
        return True  # it cannot be ruled out


def _found_in(file: IO[bytes], marks: set[bytes]) -> bool:
    data = b""
    while marks and (chunk := file.read(_CHUNK)):
        data = data[-200:] + chunk.lower()
        if any(mark in data for mark in marks):
            return True
    return False
