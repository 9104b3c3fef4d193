"""An anchor ties a memory to the code that it speaks of.

An anchor is a JSON object that stands on its own, so that it can be judged in any clone. `stored.py` has
its keys. Its `origin` is `exact` for `--file path::symbol` or `path:10-20`, `file` for `--file path`, `text`
for a path in the text, and `related` for code that the memory's subject depends on.

A reference needs no file: it is something that the text tells its reader to use, wherever that lies.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal, NotRequired, TypedDict

    Freshness = Literal["unanchored", "fresh", "drifted", "stale", "unchecked"]
    Origin = Literal["exact", "file", "text", "related"]
    State = Literal["same", "holds", "changed", "rewritten", "lost", "broken", "missing", "gone"]
    Weight = Literal["none", "change", "move", "doubt", "breach", "proof"]  # see `weigh.py`
    Kind = Literal["path", "name", "value", "flag", "task", "dependency", "server", "manager"]

    class Anchor(TypedDict):
        path: str
        hash: str | None
        origin: NotRequired[Origin]
        symbol: NotRequired[str]
        any_owner: NotRequired[bool]
        fingerprint: NotRequired[str]
        evidence: NotRequired[list[list[str]]]
        lines: NotRequired[list[int]]
        run: NotRequired[list[int]]
        sketch: NotRequired[str]
        commit: NotRequired[str]

    class Held(TypedDict):
        """Something that a memory refers to, and where the repository held it."""

        kind: Kind
        text: str
        tier: int  # how well it was held: see `lookup.Found`
        paths: list[str]
        is_complete: bool  # no other file held it
        namesakes: list[str]  # of a path: others that end alike, and so are no sign of a move
        hash: str | None  # of the first of `paths`, if it was read in the working tree
        commit: str | None
        can_return: bool  # the text wants it kept, or it is a library's: a rule outlives its last use

else:
    Anchor = dict  # for annotations in modules that evaluate theirs


MAX_ANCHORS = 1000

# What can have become of an anchor or a reference.
SAME: Final = "same"
HOLDS: Final = "holds"  # changed or moved, and all the evidence is still there
CHANGED: Final = "changed"  # with no evidence to check
REWRITTEN: Final = "rewritten"  # the same, and it is a small piece of code
LOST: Final = "lost"  # a word has left the file or the definition, and may be elsewhere
BROKEN: Final = "broken"  # a value or a setting is no longer as claimed
MISSING: Final = "missing"  # not where it was, and the search for it is left to the worker
GONE: Final = "gone"

MIN_LIKENESS = 0.5  # for code in a new place to count as moved, as for git's renames


class Finding:
    """What has become of an anchor or a reference, and the `path` where it is now.

    `detail` says what no longer holds, and `quote` is the word or value that the memory relied on.
    """

    __slots__ = ("commit", "detail", "path", "quote", "state")

    def __init__(self, state: State, path: str, detail: str = "", quote: str = "", commit: str = "") -> None:
        self.state, self.path, self.detail, self.quote, self.commit = state, path, detail, quote, commit


def is_a_file(held: Held) -> bool:
    """Whether it holds by a file being there, whatever is in it: a path, or a package manager's lock file."""
    return held["kind"] == "path" or (
        held["kind"] == "manager" and not held["paths"][0].endswith("package.json")
    )


def reason_for(anchor: Anchor, finding: Finding) -> str:
    """A change in a few words, such as "retry in upload.py changed in 3f9a1c0: limit is now 5, not 3"."""
    place = f"{anchor['symbol']} in {finding.path}" if "symbol" in anchor else finding.path
    commit = finding.commit and finding.commit[:7]
    if finding.state == GONE:
        return (
            f"{place} is gone" + (commit and f" since {commit}") + (finding.detail and f" ({finding.detail})")
        )
    if finding.state == MISSING:
        return f"{place} is no longer there"
    if finding.state == HOLDS:
        return f"{place} changed, but still has what the memory quotes"
    return f"{place} changed" + (commit and f" in {commit}") + (finding.detail and f": {finding.detail}")


def spec_of(anchor: Anchor) -> str:
    """An anchor as `--file` takes it."""
    if "lines" in anchor:
        first, last = anchor["lines"]
        return f"{anchor['path']}:{first}" + (f"-{last}" if last != first else "")
    return f"{anchor['path']}::{anchor['symbol']}" if "symbol" in anchor else anchor["path"]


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
