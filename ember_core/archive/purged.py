"""Passages that were purged. A transcript may still hold one, so it is cut from all that comes in later.

A passage is known by a hash of its words, whatever their case, spacing and punctuation.
"""

import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import apsw

from ember_core.memory.purge import PURGED
from ember_core.text.digest import digest

_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")  # beyond ASCII by the letter, as some scripts have no spaces
_NO_WORD = re.compile(r"[\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Chinese characters
_CODE = re.compile(
    r"\d{6}|(?<![A-Za-z0-9])(?=[A-Za-z]*\d+[A-Za-z]+\d)[A-Za-z0-9]{8}"
)  # as in a key or an account
_PART = 40  # letters in a row that two texts do not share by chance
_MOST_CLUES = 200


class Passage(NamedTuple):
    digest: str
    opening: int
    words: int
    letters: int


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def is_distinctive(text: str) -> bool:
    """Whether a text can be told from other uses of its words. "test" and "Use pnpm" cannot."""
    spaced = [word for word in re.split(r"[\s/@.]+", text) if word]
    is_sentence = len(spaced) >= 3 and len(letters_of(text)) >= 16
    return is_sentence or len(_UNSPACED.findall(text)) >= 8 or bool(_CODE.search(text))


def letters_of(text: str) -> str:
    """A text without its case, spacing and punctuation."""
    return _NO_WORD.sub("", text).lower()


def passage_of(words: list[str]) -> Passage:
    return Passage(digest(" ".join(words)), _opening(words[0]), len(words), sum(map(len, words)))


def _opening(word: str) -> int:
    return zlib.crc32(word.encode()) & 0x3FF


class Purged:
    def __init__(self, passages: Iterable[Passage]) -> None:
        self._by_opening: dict[int, list[Passage]] = defaultdict(list)
        for passage in sorted(passages, key=lambda passage: -passage.words):
            self._by_opening[passage.opening].append(passage)

    def __bool__(self) -> bool:
        return bool(self._by_opening)

    @classmethod
    def load(cls, db: apsw.Connection) -> "Purged":
        return cls(Passage(*row) for row in db.execute("SELECT digest, opening, words, letters FROM purged"))

    def cut(self, text: str) -> str:
        """`text` with a gap in place of each purged passage."""
        if not self._by_opening or not (ranges := self._ranges(words_of(text))):
            return text
        return _with_gaps(text, ranges)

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


class Wording:
    """Texts that are being purged. While their words are at hand, they are found quickly, and in part too."""

    def __init__(self, texts: Iterable[str]) -> None:
        wanted = [words for words in map(words_of, texts) if words]
        self._purged, self._whole = Purged(map(passage_of, wanted)), ["".join(words) for words in wanted]
        self._parts = {each[at : at + _PART] for each in self._whole for at in range(len(each) - _PART + 1)}
        half = _PART // 2  # every part holds one of these
        self._clues = {
            each[at : at + half] for each in self._whole for at in range(0, len(each) - half + 1, half)
        }

    def cut_whole(self, text: str) -> str:
        letters = letters_of(text)
        return self._purged.cut(text) if any(each in letters for each in self._whole) else text

    def cut_parts(self, text: str) -> str:
        """`text` with a gap wherever it shares a long run of words with one of the texts."""
        if len(text) < _PART or not self._parts:
            return text
        if len(self._clues) <= _MOST_CLUES and not any(map(letters_of(text).__contains__, self._clues)):
            return text
        words = words_of(text)
        letters, ends = "".join(words), list(accumulate(map(len, words)))
        ranges: list[tuple[int, int]] = []
        for at in range(len(letters) - _PART + 1):
            if letters[at : at + _PART] in self._parts:
                first, last = bisect_right(ends, at), bisect_right(ends, at + _PART - 1)
                ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] >= first else first, last))
        return _with_gaps(text, ranges)


def _with_gaps(text: str, ranges: list[tuple[int, int]]) -> str:
    """`ranges` has the first and last word of each gap."""
    spans = [match.span() for match in _WORD.finditer(text)]
    pieces, done = [], 0
    for first, last in ranges:
        pieces += [text[done : spans[first][0]], PURGED]
        done = spans[last][1]
    return "".join([*pieces, text[done:]])
