"""What lies behind a changed anchor: the commit, and the diff of just what the anchor covers."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from ember_core.freshness.anchors import GONE, SAME, Finding
from ember_core.freshness.compare import compare, narrowed, places_of, scope_of
from ember_core.freshness.copies import copy_of, showable
from ember_core.freshness.files import Files, plain
from ember_core.freshness.past import Past
from ember_core.freshness.scope import Source
from ember_core.freshness.sources import is_opaque, open_source
from ember_core.syntax.languages import language_of
from ember_core.text.clean import clean

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Anchor, State

MAX_EXPLAINED = 20  # anchors of one memory that get a diff
MAX_COMMITS = 1000  # of one file; a binary search reads ten of them
MAX_DIFF_LINES = 200
MAX_LINE_LENGTH = 300
_MOST_LINES_MATCHED = 3000
_MOST_VERSIONS_TRIED = 3
_CONTEXT = 3
_LARGE_BYTES = 50_000
_TOP_LEVEL = re.compile(rb"(?<=\n\n)(?=[A-Za-z@])")

_Hunk = list[tuple[str, int, int, int, int]]


class Commit(TypedDict):
    sha: str
    author: str
    time: float
    subject: str


class Explained(TypedDict):
    path: str
    symbol: str | None
    state: str
    reason: str
    diff: str
    commit: Commit | None


class Tracer:
    """Reads earlier versions of anchored files, one at a time."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._past = Past(files)

    def cause(self, anchor: Anchor, finding: Finding, start: str | None) -> str | None:
        """The commit since which the anchor has been as it is; None if that is not committed."""
        paths = list(dict.fromkeys([finding.path, anchor["path"]]))
        commits = self._commits(start, paths)
        if not commits or (now := self._state(anchor, paths, None)) != self._state(anchor, paths, commits[0]):
            return None
        older = bisect_left(commits, True, lo=1, key=lambda commit: self._state(anchor, paths, commit) != now)
        commit = commits[older - 1]
        # What was saved on another branch has never been otherwise on this one.
        return commit if self._state(anchor, paths, f"{commit}^") != now else None

    def describe(self, commit: str) -> Commit:
        about = self._past.git("show", "-s", "--no-show-signature", "--format=%an%x00%at%x00%s", commit)
        author, time, subject, *_ = [*about.strip().split("\0"), "", ""]
        return {"sha": commit, "author": author, "time": float(time or 0), "subject": subject}

    def diff(self, anchor: Anchor, finding: Finding, start: str | None) -> str:
        old, content = self._old_text(anchor, start), self._files.read(finding.path) or b""
        new = None if is_opaque(content) else _shown(anchor, finding.path, content)
        return "" if old is None or new is None else diff_of(anchor, old, finding.path, new)

    def _commits(self, start: str | None, paths: Sequence[str]) -> list[str]:
        is_known = start and self._past.read(start, "commit") is not None
        return self._past.commits(start if is_known else None, paths, "--no-merges", f"-{MAX_COMMITS}")

    def _old_text(self, anchor: Anchor, start: str | None) -> str | None:
        if anchor["hash"] is None:
            return ""
        if (copy := copy_of(self._files, anchor["hash"])) is not None:
            return copy
        path = anchor["path"]
        for commit in filter(None, [start, *self._commits(start, [path])[::-1][:_MOST_VERSIONS_TRIED]]):
            content = self._content(path, commit)
            if content and not is_opaque(content) and self._state(anchor, [path], commit) == SAME:
                return _shown(anchor, path, content)
        return None

    def _state(self, anchor: Anchor, paths: Sequence[str], commit: str | None) -> State:
        for path in paths:
            if (content := self._content(path, commit)) is not None:
                self._files.need_time()
                if (state := compare(anchor, _excerpt(anchor, path, content))[0]) != GONE:
                    return state
        return GONE

    def _content(self, path: str, commit: str | None) -> bytes | None:
        if commit is None:
            return self._files.read(path)
        content = self._past.read(f"{commit}:{path}", "blob")
        return content and plain(content)


def _excerpt(anchor: Anchor, path: str, content: bytes) -> Source:
    """A large file with blank lines for the top-level code that does not name the anchor's definition."""
    if "symbol" in anchor and len(content) > _LARGE_BYTES and language_of(path) and not is_opaque(content):
        name = anchor["symbol"].rpartition(".")[2].encode()
        blocks = (each if name in each else b"\n" * each.count(b"\n") for each in _TOP_LEVEL.split(content))
        if not (source := open_source(path, b"".join(blocks))).has_errors:
            return source
    return open_source(path, content)


def _shown(anchor: Anchor, path: str, content: bytes) -> str | None:
    return showable(path, _excerpt(anchor, path, content).content)


def diff_of(anchor: Anchor, old: str, path: str, new: str) -> str:
    """A unified diff with the files' own line numbers, cut at MAX_DIFF_LINES."""
    before, after = _lines(old), _lines(new)
    old_span, watched = _span(anchor, anchor["path"], old, len(before))
    new_span, _ = _span(anchor, path, new, len(after))
    hunks = list(_hunks(before, old_span, after, new_span))
    near = [hunk for hunk in hunks if any(hunk[0][1] < r.stop and r.start <= hunk[-1][2] for r in watched)]
    lines = (line for hunk in near or hunks for line in _rendered(hunk, before, after))
    shown = [line[:MAX_LINE_LENGTH] for line in islice(lines, MAX_DIFF_LINES + 1)]
    if len(shown) > MAX_DIFF_LINES:
        shown[-1] = "(the rest is left out)"
    return clean("\n".join([f"--- a/{anchor['path']}", f"+++ b/{path}", *shown])) if shown else ""


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _span(anchor: Anchor, path: str, text: str, count: int) -> tuple[range, Sequence[range]]:
    """The indexes of the lines to compare, and the numbers of those that the fingerprint covers."""
    source = _excerpt(anchor, path, text.encode())
    if (scope := scope_of(anchor, source)) is None:
        return range(0), ()
    watched = places_of(anchor, scope) if "run" in anchor else narrowed(anchor, source, scope).lines
    if "symbol" not in anchor:
        return range(count), watched
    return range(min(r[0] for r in scope.lines) - 1, min(max(r[-1] for r in scope.lines), count)), watched


def _hunks(before: list[str], old: range, after: list[str], new: range) -> Iterator[_Hunk]:
    # Matching takes quadratic time at worst, so it starts at the first difference and is bounded.
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if before[a] != after[b]),
        min(len(old), len(new)),
    )
    skip = max(same - _CONTEXT, 0)
    old, new = old[skip:][:_MOST_LINES_MATCHED], new[skip:][:_MOST_LINES_MATCHED]
    matcher = SequenceMatcher(None, [before[at] for at in old], [after[at] for at in new])
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        yield [(tag, a + old.start, b + old.start, c + new.start, d + new.start) for tag, a, b, c, d in group]


def _rendered(hunk: _Hunk, before: list[str], after: list[str]) -> Iterator[str]:
    yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@"
    for tag, a, b, c, d in hunk:
        yield from ((" " if tag == "equal" else "-") + line for line in before[a:b])
        yield from (f"+{line}" for line in after[c:d] if tag != "equal")


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
