"""Archiving a transcript from where the last read of it stopped."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from ember_core.archive.pauses import paused_spans
from ember_core.archive.record import Draft, Heading
from ember_core.archive.remove import retention_cutoff, session_mark
from ember_core.archive.store import Archive
from ember_core.archive.transcript import Transcript, opened, status
from ember_core.archive.write import BATCH_CHARACTERS, BATCH_TURNS, Tally, add_turns, was_deleted
from ember_core.process import MODEL_FOLDER_PREFIX
from ember_core.text.digest import digest

SEAL_BYTES = 4096
BATCH_BYTES = 16 * 2**20  # of transcript between two bookmarks


def unread_bytes(archive: Archive, path: str) -> int:
    """Roughly how much of a file is new; 0 if it is as it was when last read to its end. Raises OSError."""
    size, changed = status(path)
    position, _, finished = _bookmark(archive, path)
    if finished == _signature(size, changed):
        return 0
    return size - position if size > position else size


def started_by_ember(archive: Archive, transcript: Transcript) -> bool:
    """Whether the session was one of Ember's own model calls, which run in a folder of their own."""
    folder = Path(transcript.origin.folder)
    return folder.name.startswith(MODEL_FOLDER_PREFIX) or folder.is_relative_to(archive.project.home)


def pass_over(archive: Archive, path: str) -> None:
    """Note that a file needs no other look until it changes."""
    _save_bookmark(archive, path, 0, "", _signature(*status(path)))


def ingest(
    archive: Archive,
    transcript: Transcript,
    workspace: str,
    *,
    agent: str | None = None,
    deadline: float | None = None,
) -> Tally:
    """Store a transcript's new turns, without vectors. Stopping at any point loses nothing."""
    tally, session = Tally(), transcript.origin.session
    heading = Heading(_filed_under(archive, session) or workspace, session, agent or transcript.reader.agent)
    left_out = [(-1, retention_cutoff(archive)), *paused_spans(archive, workspace, transcript.origin.folder)]
    if _was_run_by_program(archive, session):
        transcript = replace(transcript, origin=replace(transcript.origin, by_program=True))
    signature = _signature(*status(transcript.path))
    with opened(transcript.path) as file:
        position, seal, _ = _bookmark(archive, transcript.path)
        file.seek(position if _seal(file, position) == seal else 0)
        for drafts, position, tally.finished in _batches(transcript, file):
            with archive.db:
                kept = [d for d in drafts if not any(start < d.at < end for start, end in left_out)]
                kept = [] if was_deleted(archive.db, session_mark(session)) else kept
                tally.withheld += len(drafts) - len(kept)
                add_turns(archive, heading, kept, tally)
                finished = signature if tally.finished else ""
                _save_bookmark(archive, transcript.path, position, _seal(file, position), finished)
            if deadline is not None and time.monotonic() > deadline:
                break
    return tally


def _batches(transcript: Transcript, file: BinaryIO) -> Iterator[tuple[list[Draft], int, bool]]:
    """Turns, the position from which to go on after them, and whether they are the last."""
    drafts, held = [], 0
    position = start = file.tell()
    for new, resumable in transcript.turns(file):
        drafts += new
        held += sum(len(draft.text) for draft in new)
        if resumable:
            position = file.tell()
        if len(drafts) >= BATCH_TURNS or held >= BATCH_CHARACTERS or position - start >= BATCH_BYTES:
            yield drafts, position, False
            drafts, held, start = [], 0, position
    yield drafts, position, True


def _was_run_by_program(archive: Archive, session: str) -> bool:
    """A transcript does not show that another agent started its run, but the hooks saw it."""
    sql = "SELECT 1 FROM events WHERE session = ? AND kind = 'program' LIMIT 1"
    return bool(archive.project.db.execute(sql, (session,)).get)


def _filed_under(archive: Archive, session: str) -> str | None:
    """A session stays whole in the workspace where it was first archived."""
    sql = "SELECT workspace FROM sessions WHERE id = ? AND type = 'conversation' ORDER BY key LIMIT 1"
    workspace: str | None = archive.db.execute(sql, (session,)).get
    return workspace


def _seal(file: BinaryIO, position: int) -> str:
    """A hash of both ends of what has been read."""
    here, length = file.tell(), min(position, SEAL_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(position - length)
    tail = file.read(length)
    file.seek(here)
    return digest(head + tail)


def _signature(size: int, changed: int) -> str:
    return f"{size}:{changed}"


def _bookmark(archive: Archive, path: str) -> tuple[int, str, str]:
    sql = "SELECT position, seal, finished FROM bookmarks WHERE path = ?"
    return archive.db.execute(sql, (digest(os.path.abspath(path)),)).fetchone() or (0, "", "")


def _save_bookmark(archive: Archive, path: str, position: int, seal: str, finished: str) -> None:
    row = (digest(os.path.abspath(path)), position, seal, finished)
    archive.db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row)
