"""An anchor ties a memory to the code that it speaks of.

An anchor is a JSON object that stands on its own, so that it can be judged in any clone. `stored.py` has
its keys. Its `origin` is `exact` for `--file path::symbol` or `path:10-20`, `file` for `--file path`, `text`
for a path in the text, and `related` for code that the memory's subject depends on.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


Anchor = dict[str, "Any"]

MAX_ANCHORS = 1000

# What can have become of an anchor.
SAME = "same"
HOLDS = "holds"  # changed, and all the evidence is still there
CHANGED = "changed"  # with no evidence to check
BROKEN = "broken"  # some evidence is gone
GONE = "gone"

MIN_LIKENESS = 0.5  # for code in a new place to count as moved, as for git's renames


def spec_of(anchor: Anchor) -> str:
    """An anchor as `--file` takes it."""
    if "lines" in anchor:
        first, last = anchor["lines"]
        return f"{anchor['path']}:{first}" + (f"-{last}" if last != first else "")
    return f"{anchor['path']}::{anchor['symbol']}" if "symbol" in anchor else str(anchor["path"])


def split_spec(spec: str) -> tuple[str, str]:
    """The path in what `--file` takes, and the rest: `::Cart.total`, `:10-20`, `:10:4`, `#L10-L20` or nothing."""
    path, separator, symbol = spec.partition("::")
    if separator:
        return path, separator + symbol
    for at, character in enumerate(spec):
        if character in ":#" and spec[at + 1 : at + 40].translate(_LINE_SIGNS).isdecimal():
            return spec[:at], spec[at:]
    return spec, ""


_LINE_SIGNS = str.maketrans("", "", "L-:")
