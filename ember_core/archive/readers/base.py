"""What the readers share. A record may hold anything, so every field is taken by its expected type."""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ember_core.archive.record import MAX_TURN, Draft, Via, mark_of
from ember_core.errors import EmberError
from ember_core.settings.paths import read_text
from ember_core.text.clean import ELLIPSIS, clean, size
from ember_core.text.fence import without_blocks
from ember_core.text.prompts import captured, is_plan, request_text
from ember_core.text.times import now, parse_time
from ember_core.text.tool_calls import reads_outside
from ember_core.text.troubles import trouble

if TYPE_CHECKING:
    from ember_core.exchange.markdown import Note

MAX_COMMAND = 2000  # bytes
MAX_ERROR = 4000
# A memory as Ember shows it, with its further lines.
_ECHO = re.compile(r"^[ \t>]{0,8}(?:- )?\[[0-9a-f]{8} · [^\]\n]{1,500}\].*(?:\n  .*)*", re.MULTILINE)

Record = dict[str, Any]
Notes = dict[str | None, list["Note"]]  # by the folder of their project; under None, those for every project
Skipped = list[tuple[str, str]]  # path, reason


@dataclass(frozen=True)
class Origin:
    """Whose transcript a file is."""

    session: str
    folder: str  # where the session started; empty if it is not recorded
    by_machine: bool = False  # a subagent's, whose prompts nobody typed
    by_program: bool = False  # a program built on the client's SDK wrote its prompts
    older: bool = False  # in a format that the client has since replaced
    is_document: bool = False  # one JSON document with `messages`, not a record on each line
    copied_from: str = ""  # the path of the transcript whose turns this one opens with, under new identities


@dataclass(frozen=True)
class Pending:
    """A tool call whose result comes in a later record."""

    tool: str
    command: str = ""
    arguments: object = None


@dataclass(frozen=True)
class MemoryFile:
    """A file in which a client keeps memories of its own."""

    path: Path
    folder: str | None  # of its project; empty if that is unknown, and None if it is for every project
    is_followed: bool = True  # whether it is read again when it changes, without another import


class Reader(ABC):
    """Turns one transcript's records into turns, in order. The class knows the client's other files too."""

    agent = ""
    patterns: tuple[str, ...] = ()  # its transcripts, in the client's own folder

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.at = now()  # of the last record that had a time
        self.stamp = ""  # the current record's time, as written
        self.pending: dict[str, Pending] = {}  # by call id
        self.outside = False  # whether text from outside has been read since the last prompt

    @classmethod
    @abstractmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        """The origin, if this is a record that only this client writes."""

    @classmethod
    def transcripts(cls, home: Path) -> list[str]:
        """The paths of the client's transcripts, given its own folder."""
        return [str(path) for pattern in cls.patterns for path in home.glob(pattern) if path.is_file()]

    @classmethod
    def projects(cls, home: Path) -> Iterable[str]:
        """The project folders that the client, with its own folder at `home`, has on record."""
        return ()

    @classmethod
    def find_folder(cls, path: str, known: Iterable[str]) -> str:
        """The folder of a transcript that records none, if it is among the `known` ones."""
        return ""

    @classmethod
    def memory_files(
        cls, home: Path, known: set[str], sessions: Mapping[str, str], skipped: Skipped
    ) -> Iterable[MemoryFile]:
        """The client's own memories. `known` has the project folders, and `sessions` that of each transcript."""
        return ()

    @classmethod
    def notes(cls, file: MemoryFile, text: str) -> Notes:
        """The notes in one of `memory_files`."""
        from ember_core.exchange.markdown import split_notes  # reading a transcript needs no Markdown parser

        return {file.folder: split_notes(text, is_about_a_topic=file.path.name != "MEMORY.md")}

    @abstractmethod
    def read(self, record: Record) -> list[Draft]:
        """The turns that this record completes."""

    @property
    def settled(self) -> bool:
        """Whether a new reader could take over from here and miss nothing."""
        return not (self.pending or self.outside)

    def finish(self) -> list[Draft]:
        """The turns still held back at the end of a transcript that will not grow."""
        return []

    def note_time(self, record: Record) -> None:
        self.stamp = text_at(record, "timestamp")[:64]
        if self.stamp:
            try:
                self.at = parse_time(self.stamp)
            except (EmberError, OverflowError):
                pass

    def prompted(
        self, identity: str, text: str, *, by_program: bool = False, plan: bool = False
    ) -> list[Draft]:
        """A prompt, which starts a turn. Only a person's own words get the role `user`."""
        if not (request := request_text(text)):
            return []
        self.pending.clear()  # their results will never come
        self.outside = False
        drafts = self._words(identity, request, by_program)
        return [replace(each, role="assistant") for each in drafts] if plan or is_plan(request) else drafts

    def interjected(self, identity: str, text: str, *, by_program: bool = False) -> list[Draft]:
        """What the user types while the agent is working."""
        return self._words(identity, request_text(text), by_program)

    def answered(
        self, identity: str, answers: list[tuple[str, str]], *, by_program: bool = False
    ) -> list[Draft]:
        """Each question as the agent's turn, and its answer as the user's."""
        drafts = []
        for number, (question, answer) in enumerate(answers):
            own = identity and f"{identity} {number}"
            if words := self._words(own, answer, by_program, "answer"):
                drafts += [*self.said(own, question), *words]
        return drafts

    def refused(self, identity: str, reason: str, *, by_program: bool = False) -> list[Draft]:
        return self._words(identity, reason, by_program, "refusal")

    def said(self, identity: str, text: str) -> list[Draft]:
        return self._draft(identity, "assistant", captured(_without_echoes(text), MAX_TURN))

    def used(self, tool: str, command: str = "") -> None:
        self.outside = self.outside or reads_outside(tool, command)

    def ran(self, identity: str, command: str, exit_code: int, output: str) -> list[Draft]:
        """A command, and its output if it failed, also where a pipe hid that behind exit code 0."""
        self.used("", command)
        code = exit_code if abs(exit_code) < 2**32 else 1
        drafts = self._draft(identity, "command", captured(_without_echoes(command), MAX_COMMAND), code)
        if drafts and (code or trouble(command, output, failed=False)):
            drafts += self._draft(identity, "error", _both_ends(output), code)
        return drafts

    def _words(self, identity: str, text: str, by_program: bool, via: Via | None = None) -> list[Draft]:
        role = "note" if by_program or self.origin.by_program else "user"
        drafts = self._draft(identity, "user", captured(_without_echoes(text), MAX_TURN))
        return [replace(each, role=role, via=via) for each in drafts]

    def _draft(self, identity: str, role: str, text: str, exit_code: int | None = None) -> list[Draft]:
        if not text:
            return []
        mark = mark_of(
            self.agent, role, *([identity] if identity else [self.origin.session, self.stamp, text])
        )
        return [Draft(mark, role, text, self.at, exit_code, outside=self.outside)]


def _without_echoes(text: str) -> str:
    for tag in ("hook_context", "system-reminder"):
        text = without_blocks(text, tag)
    text = without_blocks(text)
    return _ECHO.sub("", text) if " · " in text else text


def _both_ends(output: str) -> str:
    """A compiler's first error and a test run's last lines both matter."""
    text, half = clean(_without_echoes(output)), MAX_ERROR // 2
    if size(text) <= MAX_ERROR:
        return captured(text, MAX_ERROR)
    end = captured(text[-MAX_TURN // 4 :], 2 * MAX_TURN).encode()[-half + 8 :].decode(errors="ignore")
    return f"{captured(text, half)}\n{ELLIPSIS}{end}"


def value_at(record: object, *keys: str) -> object:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def text_at(record: object, *keys: str) -> str:
    return value if isinstance(value := value_at(record, *keys), str) else ""


def list_at(record: object, *keys: str) -> list[Any]:
    return value if isinstance(value := value_at(record, *keys), list) else []


def texts_at(record: object, *keys: str) -> list[str]:
    """Content that is one string, or a list of parts of which some have text."""
    parts = [text_at(part, "text") for part in list_at(record, *keys) if not value_at(part, "thought")]
    return list(filter(None, [text_at(record, *keys), *parts]))


def parsed(text: str) -> object:
    """The JSON value in `text`, or None."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def files_in(folder: Path, pattern: str) -> list[Path]:
    return sorted(filter(os.path.isfile, folder.glob(pattern)))


def projects_in(path: Path) -> list[str]:
    """The keys of `projects` in a JSON file. They are only hints, so a file that cannot be read gives none."""
    try:
        projects = value_at(parsed(read_text(str(path)) or ""), "projects")
    except (OSError, ValueError):
        return []
    return list(projects) if isinstance(projects, dict) else []
