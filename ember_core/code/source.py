"""Reading a checkout's files: never outside it, never through a link, and never with their secrets."""

from __future__ import annotations

import codecs
import os
import re
import stat
from functools import cached_property
from typing import Literal

from ember_core.git.checkout import Checkout
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.digest import digest
from ember_core.text.secrets import find_secret, redact

MAX_FILE_BYTES = 1_000_000
MAX_DATA_BYTES = 100_000  # for a file that is neither a program nor a document
MAX_LINE = 2_000  # characters shown of one line
_SNIFFED = 8_000  # characters in which a NUL makes a file binary, as it does for git
_MINIFIED_LINE = 300  # the mean length of a line, past which no person laid the file out
_MINIFIED_SIGNS = 0.01  # the share of ; { and ( that tells packed code from one long literal

_HEADER = re.compile(
    r"(?:\s+|<\?(?:php|xml.*)|(?://|#|--|;|%).*|/\*(?s:.*?)\*/|<!--(?s:.*?)-->|\"{3}(?s:.*?)\"{3})*+"
)
_MARKER = re.compile(r"^\W*(?:@generated\b|<auto-?generated\b)", re.MULTILINE)
# A sentence about the file itself. "Generated ids must be unique" is about something else.
_GENERATED = re.compile(
    r"(?:^|[.:!,-] )\W*(?:(?:this|the following) (?:\w+ )?(?:file|code|module|source|header) "
    r"(?:is|was|has been) (?:an? )?|code |file )?(?P<automatic>auto-? ?|automatically |machine[- ])?generated"
    r"(?P<after> automatically)?(?: (?:by|from|with|using|via|on|at|file|code)\b| ?[^\w\s]|\s*$)",
    re.IGNORECASE | re.MULTILINE,
)
_HANDS_OFF = re.compile(
    r"(?:do not|don't|never) (?:\w+ )?(?:edit|modify)|will be (?:overwritten|lost)", re.IGNORECASE
)
_OPEN_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))

ContentReason = Literal["empty", "binary", "data", "minified", "generated", "secret", "large", "unreadable"]


class Source:
    """A text file. Its `hash` is the same in UTF-8 and UTF-16, and for any line ending."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\r\n", "\n")
        self.data = self.text.encode()
        self.hash = digest(self.data)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    def between(self, start: int, end: int) -> str:
        """Lines `start` to `end`, counted from 1, as they are."""
        return "\n".join(self.lines[start - 1 : end])

    def shown(self, start: int, end: int) -> str:
        """Those lines as they may be shown: secrets redacted, and endless lines cut."""
        lines = redact(self.between(start, end)).split("\n")
        return "\n".join(line if len(line) <= MAX_LINE else line[:MAX_LINE] + "…" for line in lines)

    @property
    def skip_reason(self) -> ContentReason | None:
        """Why the content shows that the file does not belong in the index, if it does."""
        text = self.text
        if not text.strip():
            return "empty"
        if "\0" in text[:_SNIFFED]:
            return "binary"
        if "PRIVATE KEY" in text and find_secret(text) == "private key":
            return "secret"
        if role_of(self.path) == "doc":
            return None
        is_packed = len(text) > _MINIFIED_LINE * (len(self.lines) + 3)
        if is_packed and sum(map(text.count, ";{(")) > _MINIFIED_SIGNS * len(text):
            return "minified"
        if (is_packed or len(text) > MAX_DATA_BYTES) and not is_program(self.path):
            return "data"
        return "generated" if _says_generated(text) else None


def _says_generated(text: str) -> bool:
    """Whether the comments before any code say that a tool owns the file. A scaffold is its user's."""
    header = _HEADER.match(text, 0, 4_000)[0]  # type: ignore[index]
    return bool(_MARKER.search(header)) or any(
        said["automatic"] or said["after"] or _HANDS_OFF.search(header)
        for said in _GENERATED.finditer(header)
    )


def open_source(checkout: Checkout, path: str) -> Source | ContentReason:
    """The regular file at `path` from the root, or why it cannot be read. No link is followed."""
    if checkout.relative(path) != path:
        return "unreadable"
    try:
        with open(os.open(os.path.join(checkout.root, path), _OPEN_FLAGS), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return "unreadable"
            return Source(path, file.read(status.st_size)) if status.st_size <= MAX_FILE_BYTES else "large"
    except OSError:
        return "unreadable"


def read_file(checkout: Checkout, path: str) -> Source | None:
    """What `open_source` gives, or None where the reason does not matter."""
    source = open_source(checkout, path)
    return source if isinstance(source, Source) else None
