"""The diff of just what an anchor covers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from ember_core.freshness.anchors import Anchor
from ember_core.freshness.compare import narrowed, places_of, scope_of
from ember_core.freshness.sources import open_source
from ember_core.text.clean import clean

MAX_DIFF_LINES = 200
MAX_LINE_LENGTH = 300
_MOST_LINES_MATCHED = 3000
_CONTEXT = 3

_Hunk = list[tuple[str, int, int, int, int]]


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
    source = open_source(path, text.encode())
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
