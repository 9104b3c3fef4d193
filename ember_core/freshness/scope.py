"""A file, and the parts of it that an anchor can be narrowed to."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from zlib import crc32

from ember_core.freshness.facts import Facts
from ember_core.text.digest import digest

_SKETCH_SIZE = 12
_WORD = re.compile(r"\w+")


class Sketched:
    """Something whose likeness to its earlier self can be told from a few bytes, as after a move."""

    def words(self) -> Sequence[str]:
        return ()

    @cached_property
    def _pairs(self) -> set[str]:
        return {f"{crc32(f'{a} {b}'.encode()):08x}"[:6] for a, b in pairwise(["", *self.words()])}

    @cached_property
    def sketch(self) -> str:
        """A sample of its pairs of words."""
        return "".join(heapq.nsmallest(_SKETCH_SIZE, self._pairs))

    def likeness(self, sketch: str) -> float:
        """The share of an earlier sketch that it has."""
        sample = [sketch[at : at + 6] for at in range(0, len(sketch), 6)]
        return sum(pair in self._pairs for pair in sample) / max(len(sample), 1)


class Scope(Sketched):
    """A whole file or a named part of it. This base knows nothing but a fingerprint."""

    def __init__(self, fingerprint: str = "", lines: Sequence[range] = ()) -> None:
        self._fingerprint = fingerprint
        self.lines = lines

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    @cached_property
    def facts(self) -> Facts:
        return Facts()

    @property
    def wider_facts(self) -> Facts:
        """Its facts, with those that it takes from the rest of the file."""
        return self.facts

    def facts_in(self, lines: range) -> Facts:
        return Facts()

    @cached_property
    def units(self) -> list[tuple[str, int]]:
        """Its content in pieces that formatting does not affect, each with its line, or 0 if on none."""
        return []

    @cached_property
    def _sums(self) -> list[int]:
        return [0, *accumulate(crc32(text.encode()) for text, _ in self.units)]

    def run_in(self, lines: range) -> tuple[str, list[int]] | None:
        """The fingerprint of some lines, and how to find them again: length, checksum, occurrences."""
        inside = [at for at, (_, line) in enumerate(self.units) if line in lines]
        if not inside:
            return None
        start, end = inside[0], inside[-1] + 1
        fingerprint, run = self._digest(start, end), [end - start, self._sums[end] - self._sums[start]]
        return fingerprint, [*run, sum(1 for _ in self.find_run(fingerprint, *run))]

    def find_run(self, fingerprint: str, length: int, checksum: int, most: int = 20) -> Iterator[range]:
        """The lines of each place where a run now stands."""
        sums = self._sums
        starts = [at for at in range(len(sums) - length) if sums[at + length] - sums[at] == checksum]
        for start in starts[:most]:
            if self._digest(start, start + length) == fingerprint:
                yield range(self.units[start][1], self.units[start + length - 1][1] + 1)

    def _digest(self, start: int, end: int) -> str:
        return digest("\0".join(text for text, _ in self.units[start:end]))


class Source(Sketched):
    """A file's content. This base is for files that are binary or too large to take apart."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self.hash = digest(content)

    @property
    def has_errors(self) -> bool:
        return False

    @cached_property
    def whole(self) -> Scope:
        return Scope(self.hash)

    def scope(self, symbol: str) -> Scope | None:
        """The part with exactly this name."""
        return None

    def symbols_like(self, parts: Sequence[str]) -> list[str]:
        """The names of the parts that `parts` could mean."""
        return []

    def symbol_around(self, lines: range) -> str | None:
        """The name of the innermost part that holds all of `lines`."""
        return None

    @cached_property
    def products(self) -> set[str]:
        """Words that here name a library, tool or service, and so are not everyday words."""
        return set()

    @cached_property
    def line_count(self) -> int:
        return self.content.count(b"\n") + (not self.content.endswith(b"\n"))


class Readable(Source):
    """A file of text."""

    @cached_property
    def text(self) -> str:
        return self.content.decode(errors="backslashreplace")

    def words(self) -> Sequence[str]:
        return _WORD.findall(self.text)
