"""What the readers share. A record may hold anything, so every field is taken by its expected type."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ember_core.archive.record import MAX_TURN, Draft, mark_of
from ember_core.errors import EmberError
from ember_core.text.clean import ELLIPSIS, clean, size
from ember_core.text.fence import without_blocks
from ember_core.text.prompts import captured, typed_text
from ember_core.text.times import now, parse_time

MAX_COMMAND = 2000  # bytes
MAX_ERROR = 4000
# A memory as Ember shows it, with its further lines.
_ECHO = re.compile(r"^[ \t>]{0,8}(?:- )?\[[0-9a-f]{8} · [^\]\n]{1,500}\].*(?:\n  .*)*", re.MULTILINE)

Record = dict[str, Any]


@dataclass(frozen=True)
class Origin:
    """Whose transcript a file is."""

    session: str
    folder: str  # where the session started; empty if it is not recorded
    by_machine: bool = False  # a subagent's, whose prompts nobody typed
    older: bool = False  # in a format that the client has since replaced


class Reader(ABC):
    """Turns one transcript's records into turns, in order."""

    agent = ""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.at = now()  # of the last record that had a time
        self.stamp = ""  # the current record's time, as written
        self.commands: dict[str, str] = {}  # by call id, until their results come

    @classmethod
    @abstractmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        """The origin, if this is a record that only this client writes."""

    @abstractmethod
    def read(self, record: Record) -> list[Draft]:
        """The turns that this record completes."""

    @property
    def settled(self) -> bool:
        """Whether a new reader could take over from here and miss nothing."""
        return not self.commands

    def note_time(self, record: Record) -> None:
        self.stamp = text_at(record, "timestamp")[:64]
        if self.stamp:
            try:
                self.at = parse_time(self.stamp)
            except (EmberError, OverflowError):
                pass

    def typed(self, identity: str, text: str) -> list[Draft]:
        """The user's own words in a prompt, if it has any."""
        return self._draft(identity, "user", captured(_without_echoes(typed_text(text)), MAX_TURN))

    def said(self, identity: str, text: str) -> list[Draft]:
        return self._draft(identity, "assistant", captured(_without_echoes(text), MAX_TURN))

    def ran(self, identity: str, command: str, exit_code: int, output: str) -> list[Draft]:
        """A command, and its output if it failed."""
        code = exit_code if abs(exit_code) < 2**32 else 1
        drafts = self._draft(identity, "command", captured(_without_echoes(command), MAX_COMMAND), code)
        if drafts and code:
            drafts += self._draft(identity, "error", _both_ends(output), code)
        return drafts

    def _draft(self, identity: str, role: str, text: str, exit_code: int | None = None) -> list[Draft]:
        if not text:
            return []
        mark = mark_of(
            self.agent, role, *([identity] if identity else [self.origin.session, self.stamp, text])
        )
        return [Draft(mark, role, text, self.at, exit_code)]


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
