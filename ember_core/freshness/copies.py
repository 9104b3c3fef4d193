"""Copies of anchored files, so that a change can be shown even if the old version was never committed."""

from __future__ import annotations

from ember_core.text.digest import digest
from ember_core.text.secret_files import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ember_core.freshness.files import Files

MAX_COPY_BYTES = 200_000
_COPIED_BYTES_A_REQUEST = 500_000


def showable(path: str, content: bytes) -> str | None:
    """A file's text with its secrets masked; None if it is binary, or by its name holds little else."""
    from ember_core.text.secrets import redact

    if b"\0" in content or is_secret_file(path):
        return None
    return redact(content.decode(errors="replace"))


def keep_copies(files: Files, paths: Iterable[str]) -> None:
    """Note the text of files that still are as they were anchored."""
    room = _COPIED_BYTES_A_REQUEST
    for path in paths:
        hashed = files.hash(path)
        if room < 0 or hashed is None or files.cache.get("copied", hashed):
            continue
        files.cache.put("copied", hashed, value=True)
        content = files.read(path)
        if content and len(content) <= MAX_COPY_BYTES:
            files.cache.put("copy", digest(content), value=showable(path, content))
            room -= len(content)


def copy_of(files: Files, hashed: str) -> str | None:
    copy: str | None = files.cache.get("copy", hashed)
    return copy
