"""Passages that were purged. A transcript may still hold one, so it is cut from all that comes in later.

A passage is known by a hash of its words, whatever their case, spacing and punctuation.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import apsw

from ember_core.text.digest import digest

GAP = "[purged]"
_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")  # beyond ASCII by the letter, as some scripts have no spaces


class Passage(NamedTuple):
    digest: str
    opening: int
    words: int
    letters: int


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def passage_of(words: list[str]) -> Passage:
    return Passage(digest(" ".join(words)), _opening(words[0]), len(words), sum(map(len, words)))


def _opening(word: str) -> int:
    return zlib.crc32(word.encode()) & 0x3FF


class Purged:
    def __init__(self, passages: Iterable[Passage]) -> None:
        self._by_opening: dict[int, list[Passage]] = defaultdict(list)
        for passage in sorted(passages, key=lambda passage: -passage.words):
            self._by_opening[passage.opening].append(passage)

    @classmethod
    def load(cls, db: apsw.Connection) -> "Purged":
        return cls(Passage(*row) for row in db.execute("SELECT digest, opening, words, letters FROM purged"))

    def cut(self, text: str) -> str:
        """`text` with a gap in place of each purged passage."""
        if not self._by_opening or not (ranges := self._ranges(words_of(text))):
            return text
        spans = [match.span() for match in _WORD.finditer(text)]
        pieces, done = [], 0
        for first, last in ranges:
            pieces += [text[done : spans[first][0]], GAP]
            done = spans[last][1]
        return "".join([*pieces, text[done:]])

    def _ranges(self, words: list[str]) -> list[tuple[int, int]]:
        letters = [0, *accumulate(map(len, words))]
        ranges: list[tuple[int, int]] = []
        for at, word in enumerate(words):
            for passage in self._by_opening.get(_opening(word), ()):
                end = at + passage.words
                fits = end <= len(words) and letters[end] - letters[at] == passage.letters
                if fits and digest(" ".join(words[at:end])) == passage.digest:
                    first, last = ranges.pop() if ranges and ranges[-1][1] >= at else (at, at)
                    ranges.append((first, max(last, end - 1)))
                    break
        return ranges
