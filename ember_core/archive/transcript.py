"""Recognising a client's transcript, and streaming its turns."""

import errno
import io
import os
import stat
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO, cast

from ember_core.archive.readers.base import Origin, Reader, Record, list_at, parsed
from ember_core.archive.readers.claude import ClaudeReader
from ember_core.archive.readers.codex import CodexReader
from ember_core.archive.readers.copilot import CopilotReader
from ember_core.archive.readers.gemini import GeminiReader
from ember_core.archive.readers.opencode import OpenCodeReader, names_session, session_lines, session_status
from ember_core.archive.record import Draft
from ember_core.text.limits import MAX_NAME
from ember_core.text.lines import bounded_lines
from ember_core.text.prompts import captured

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

READERS: tuple[type[Reader], ...] = (ClaudeReader, CodexReader, GeminiReader, CopilotReader, OpenCodeReader)
MAX_LINE = 16 * 2**20  # bytes; a longer line is an image or a dump, and is skipped
MAX_DOCUMENT = 32 * 2**20  # an older Gemini transcript is one JSON document, which cannot be streamed
LAST_TURN_BYTES = 8 * 2**20
HEAD_RECORDS = 1000  # a transcript says whose it is within these


@dataclass(frozen=True)
class Transcript:
    path: str
    reader: type[Reader]
    origin: Origin

    def turns(self, file: BinaryIO) -> Iterator[tuple[list[Draft], bool]]:
        """The turns of each record from the file's position on, and whether a later read could start after it."""
        copied = deque(self._copied() if file.tell() == 0 else ())
        for drafts, resumable in self._read(file, self.reader(self.origin)):
            while copied and drafts and copied.popleft() == (drafts[0].role, drafts[0].text):
                drafts = drafts[1:]
            if drafts:
                copied.clear()
            yield drafts, resumable and not copied

    def _read(self, file: BinaryIO, reader: Reader) -> Iterator[tuple[list[Draft], bool]]:
        if self.origin.is_document:
            for message in list_at(_document(file), "messages"):
                yield reader.read(message if isinstance(message, dict) else {}), False
            yield reader.finish(), False
        else:
            for record, is_whole in _lines(file):
                yield reader.read(record), is_whole and reader.settled

    def _copied(self) -> list[tuple[str, str]]:
        """The role and text of each turn in the transcript that this one was forked from."""
        with suppress(OSError):
            if parent := self.origin.copied_from and recognise(self.origin.copied_from):
                with opened(parent.path) as file:
                    turns = parent._read(file, parent.reader(parent.origin))
                    return [(draft.role, draft.text) for drafts, _ in turns for draft in drafts]
        return []


def status(path: str) -> tuple[int, int]:
    """A transcript's size, and the nanosecond when it last changed. A pipe or folder is missing. Raises OSError."""
    if names_session(path):
        return session_status(path)
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode):
        raise FileNotFoundError(errno.ENOENT, "it is not a file", path)
    return found.st_size, found.st_mtime_ns


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A transcript's bytes. Codex compresses those that have lain idle. Raises OSError."""
    if names_session(path):
        yield io.BytesIO(session_lines(path))
        return
    try:
        with cast(BinaryIO, zstd.open(path)) if path.endswith(".zst") else open(path, "rb") as file:
            yield file
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(errno.EIO, "its compressed data is damaged") from error


def recognise(path: str) -> Transcript | None:
    """The file as a transcript, or None if no client wrote it or it is still empty. Raises OSError."""
    with opened(path) as file:
        for record, _ in islice(_lines(file), HEAD_RECORDS):
            if found := _identify(record, path):
                return found
        file.seek(0)
        return _identify(_document(file), path) if b'"projectHash"' in file.read(500) else None


def turn_read_outside(path: str) -> bool:
    """Whether a session has read the web, an issue tracker or another MCP server since its last prompt."""
    with suppress(OSError):
        if status(path) and (transcript := recognise(path)):
            reader = transcript.reader(transcript.origin)
            with opened(path) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - LAST_TURN_BYTES))
                deque(transcript._read(file, reader), maxlen=0)
            return reader.outside
    return False


def _identify(record: Record, path: str) -> Transcript | None:
    for reader in READERS:
        if origin := reader.identify(record, path):
            session = " ".join(captured(origin.session, MAX_NAME).split()) or reader.agent
            return Transcript(path, reader, replace(origin, session=session))
    return None


def _lines(file: BinaryIO) -> Iterator[tuple[Record, bool]]:
    """The client may be half way through its last line, so reading resumes only after a line's end."""
    for line in bounded_lines(file, MAX_LINE):
        yield (_parse(line), line.endswith(b"\n")) if line else ({}, False)
        if line and not line.endswith(b"\n"):
            return


def _document(file: BinaryIO) -> Record:
    if os.fstat(file.fileno()).st_size > MAX_DOCUMENT:
        raise OSError(errno.EFBIG, f"it is one JSON document of over {MAX_DOCUMENT // 2**20} MiB")
    file.seek(0)
    return _parse(file.read())


def _parse(data: bytes) -> Record:
    record = parsed(data.decode("utf-8-sig", "replace"))
    return record if isinstance(record, dict) else {}
