"""Reading a checkout's files: never outside it, never through a link, and never with their secrets."""

from __future__ import annotations

import os
import re
import stat
from functools import cached_property

from ember_core.git.checkout import Checkout
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.digest import digest
from ember_core.text.secrets import find_secret, redact

MAX_FILE_BYTES = 1_000_000
MAX_DATA_BYTES = 100_000  # for a file that is neither a program nor a document
MAX_LINE = 2_000  # characters shown of one line
_MINIFIED_LINE = 300  # the mean length of a line, past which no person wrote the file
_GENERATED = re.compile(
    r"^\W+(?:@generated\b|(?:this (?:file|code) (?:is|was|has been) )?(?:auto-?|automatically )generated\b"
    r"|.*\bgenerated\b.*\bdo not (?:edit|modify)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_OPEN_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Source:
    """A text file. Its `hash` is the same with or without a BOM, and for any line ending."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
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
    def is_worth_indexing(self) -> bool:
        """False for an empty, binary, generated or minified file, for bulk data, and for a private key."""
        text, is_doc = self.text, role_of(self.path) == "doc"
        if not text.strip() or "\0" in text:
            return False
        if not is_doc and (
            len(text) > _MINIFIED_LINE * (len(self.lines) + 3) or _GENERATED.search(text[:500])
        ):
            return False
        if len(text) > MAX_DATA_BYTES and not is_doc and not is_program(self.path):
            return False
        return not ("PRIVATE KEY" in text and find_secret(text) == "private key")


def read_bytes(checkout: Checkout, path: str) -> bytes | None:
    """A regular file's content; None if it is unreadable, over MAX_FILE_BYTES, or reached by a link."""
    if checkout.relative(path) != path:
        return None
    try:
        with open(os.open(os.path.join(checkout.root, path), _OPEN_FLAGS), "rb") as file:
            status = os.fstat(file.fileno())
            fits = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES
            return file.read(status.st_size) if fits else None
    except OSError:
        return None


def read_file(checkout: Checkout, path: str) -> Source | None:
    """The file at `path` from the root, on the terms of `read_bytes`."""
    data = read_bytes(checkout, path)
    return None if data is None else Source(path, data)
