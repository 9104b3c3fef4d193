"""Reading a file of lines whose length nobody promised."""

from collections.abc import Iterator
from typing import BinaryIO


def bounded_lines(file: BinaryIO, limit: int) -> Iterator[bytes | None]:
    """Each line with its ending, or None for one longer than `limit`, which is never held in memory."""
    while line := file.readline(limit + 1):
        if len(line) <= limit:
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = file.readline(2**20)
        yield None
