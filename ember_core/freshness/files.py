"""A checkout's files as freshness sees them. Nothing outside the checkout is ever read."""

from __future__ import annotations

import os
import stat
import time

from ember_core.git.run import run_git
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.freshness.cache import Cache
    from ember_core.freshness.scope import Source
    from ember_core.git.checkout import Checkout

MAX_FILE_BYTES = 50 * 2**20
# A file's times can be this coarse, so until then a second write may leave them as they are.
SETTLE_SECONDS = 2.0
_PARSED_BYTES_A_SECOND = 300_000
_KEPT_SOURCE_BYTES = 4_000_000
_GIT_SECONDS = 30.0


class OutOfTimeError(Exception):
    """The request's deadline has passed, or would before the next step ended."""


class TooLargeError(Exception):
    """The search is too wide for a hook, and is left to the worker."""


class Files:
    """Hashes and parses each file once, so it serves one request. `deadline` is on the monotonic clock."""

    def __init__(
        self, checkout: Checkout, cache: Cache, deadline: float | None = None, *, in_hook: bool = False
    ) -> None:
        self.checkout = checkout
        self.cache = cache
        self.deadline = deadline
        self.in_hook = in_hook
        self._hashes: dict[str, str | None] = {}
        self._sources: dict[str, Source] = {}

    def need_time(self, seconds: float = 0.0) -> None:
        if self.deadline is not None and time.monotonic() + seconds > self.deadline:
            raise OutOfTimeError

    def git(self, *arguments: str) -> str | None:
        """What git printed; None outside git, or if it failed for a reason other than the deadline."""
        self.need_time()
        seconds = _GIT_SECONDS if self.deadline is None else self.deadline - time.monotonic()
        printed = run_git(self.checkout.root, *arguments, timeout=seconds) if self.checkout.is_git else None
        self.need_time()
        return printed

    def has(self, path: str) -> bool:
        """Whether a file or folder is on disk, even if git ignores it."""
        return os.path.lexists(os.path.join(self.checkout.root, path))

    def hash(self, path: str) -> str | None:
        """The hash of a file's content, whatever its line ends; None if there is no such file."""
        if path not in self._hashes:
            self.need_time()
            self._hashes[path] = self._hash(path)
        return self._hashes[path]

    def read(self, path: str) -> bytes | None:
        """A file's content with plain line ends; None if it is missing, unreadable or too large."""
        found = self._stat(path)
        if found is None or found[1].st_size > MAX_FILE_BYTES:
            return None
        try:
            with open(found[0], "rb") as file:
                return plain(file.read(MAX_FILE_BYTES))
        except OSError:
            return None

    def source(self, path: str) -> Source | None:
        """A file, ready to be taken apart."""
        if path in self._sources:
            return self._sources[path]
        if (content := self.read(path)) is None:
            return None
        from ember_core.freshness.sources import is_opaque, open_source

        self.need_time(0 if is_opaque(content) else len(content) / _PARSED_BYTES_A_SECOND)
        while sum(len(kept.content) for kept in self._sources.values()) > _KEPT_SOURCE_BYTES:
            del self._sources[next(iter(self._sources))]
        self._sources[path] = open_source(path, content)
        return self._sources[path]

    def _hash(self, path: str) -> str | None:
        if (found := self._stat(path)) is None:
            return None
        full, status = found
        # The change time moves even when a tool puts the modification time back.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        noted = self.cache.get("hash", full)
        if noted and noted[0] == stamp:
            return str(noted[1])
        settled = time.time() - changed_at(status) > SETTLE_SECONDS
        if (content := self.read(path)) is None:
            return digest(stamp)  # it is there, and counts as changed whenever it is touched
        hashed = digest(content)
        if settled:
            self.cache.put("hash", full, value=[stamp, hashed])
        return hashed

    def _stat(self, path: str) -> tuple[str, os.stat_result] | None:
        try:
            inside = self.checkout.relative(path)
            if inside is None or is_git_data(inside):
                return None
            status = os.stat(full := os.path.join(self.checkout.root, inside))
        except (OSError, ValueError):
            return None
        return (full, status) if stat.S_ISREG(status.st_mode) else None


def plain(content: bytes) -> bytes:
    """Content without the byte order mark and line ends that differ from one machine to the next."""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def changed_at(status: os.stat_result) -> float:
    return max(status.st_mtime, status.st_ctime)


def has_controls(path: str) -> bool:
    """Whether a path holds what no terminal or store should be given: control codes, undecodable bytes."""
    return any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in path)


def is_git_data(path: str) -> bool:
    return ".git" in path.lower().split("/")


def path_words(text: str) -> list[str]:
    """The words of a text that could name a file, each with any `::symbol` after it."""
    import re

    found = re.findall(r"[A-Za-z0-9_./\\@+\[\]$~\u00c0-\u04ff-]+(?:::[\w.:#]*\w)?", text)
    path = re.compile(
        r"(?=.{1,499}$).*[/\\].*|.{0,180}\.[A-Za-z][\w-]*|[A-Z][a-z]+file|justfile|makefile|CODEOWNERS"
    )
    words = dict.fromkeys(word.rstrip(".") for word in found)
    return [word for word in words if path.fullmatch(word.partition("::")[0].strip("[]"))]
