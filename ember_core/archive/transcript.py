"""Recognising a client's transcript, and streaming its records."""

import errno
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

from ember_core.archive.readers.base import Origin, Reader, Record, list_at
from ember_core.archive.readers.claude import ClaudeReader
from ember_core.archive.readers.codex import CodexReader
from ember_core.archive.readers.gemini import GeminiReader
from ember_core.text.limits import MAX_NAME
from ember_core.text.lines import bounded_lines
from ember_core.text.prompts import captured

READERS: tuple[type[Reader], ...] = (ClaudeReader, CodexReader, GeminiReader)
MAX_LINE = 16 * 2**20  # bytes; a longer line is an image or a dump, and is skipped
MAX_DOCUMENT = 32 * 2**20  # an older Gemini transcript is one JSON document, which cannot be streamed
HEAD_RECORDS = 1000  # a transcript says whose it is within these


@dataclass(frozen=True)
class Transcript:
    path: str
    reader: type[Reader]
    origin: Origin

    def records(self, file: BinaryIO) -> Iterator[tuple[Record, bool]]:
        """Each record from the file's position on, and whether a later read could start right after it."""
        if self.reader is GeminiReader and self.origin.older:
            messages = [each for each in list_at(_document(file), "messages") if isinstance(each, dict)]
            return ((message, False) for message in [*messages, {"$set": {}}])
        return _lines(file)


def recognise(path: str) -> Transcript | None:
    """The file as a transcript, or None if no client wrote it or it is still empty. Raises OSError."""
    with open(path, "rb") as file:
        for record, _ in islice(_lines(file), HEAD_RECORDS):
            if found := _identify(record, path):
                return found
        file.seek(0)
        return _identify(_document(file), path) if b'"projectHash"' in file.read(500) else None


def _identify(record: Record, path: str) -> Transcript | None:
    for reader in READERS:
        if origin := reader.identify(record, path):
            session = " ".join(captured(origin.session, MAX_NAME).split()) or reader.agent
            older = origin.older or (reader is GeminiReader and "messages" in record)
            return Transcript(path, reader, replace(origin, session=session, older=older))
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
    try:
        record = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
