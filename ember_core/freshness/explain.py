"""Why a memory is no longer fresh: the reason, the diff of its anchor, and the commit behind it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import apsw

from ember_core.freshness.anchors import GONE, SAME, Anchor
from ember_core.freshness.cache import Cache
from ember_core.freshness.compare import compare
from ember_core.freshness.copies import copy_of, showable
from ember_core.freshness.diff import diff_of
from ember_core.freshness.files import Files, plain
from ember_core.freshness.finder import Finder, Finding
from ember_core.freshness.judge import is_fatal, reason_for
from ember_core.freshness.scope import Source
from ember_core.freshness.sources import is_opaque, open_source
from ember_core.git.checkout import Checkout
from ember_core.git.history import Commit, History

MAX_EXPLAINED = 20  # anchors of one memory that get a diff
MAX_COMMITS = 30  # looked at for one anchor


def explain(
    db: apsw.Connection,
    checkout: Checkout,
    anchors: Sequence[Anchor],
    *,
    kind: str = "fact",
    pinned: bool = False,
    commit: str | None = None,
) -> list[dict[str, Any]]:
    """A row for each anchor that has changed, the gravest first. `commit` is where the memory was saved."""
    files = Files(checkout, Cache(db))
    finder, past = Finder(files), _Past(files)
    changes = [(anchor, found) for anchor in anchors if (found := finder.find(anchor)).state != SAME]
    fatal = [kind != "handoff" and is_fatal(*change, kind=kind, pinned=pinned) for change in changes]
    rows: list[dict[str, Any]] = []
    for is_grave, (anchor, finding) in sorted(zip(fatal, changes, strict=True), key=lambda pair: not pair[0]):
        start = anchor.get("commit", commit)
        diff, cause = past.trace(anchor, finding, start) if len(rows) < MAX_EXPLAINED else ("", None)
        rows.append(
            {
                "path": finding.path,
                "symbol": anchor.get("symbol"),
                "state": "stale" if is_grave else "drifted",
                "reason": reason_for(anchor, finding),
                "diff": diff,
                "commit": cause
                and {name: getattr(cause, name) for name in ("sha", "author", "time", "subject")},
            }
        )
    return rows


class _Past:
    """Earlier versions of anchored files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._history = History(files.checkout)
        self._versions: dict[tuple[str, str], Source | None] = {}

    def trace(self, anchor: Anchor, finding: Finding, start: str | None) -> tuple[str, Commit | None]:
        """The anchor's diff, and the commit since which it has been as it is; None if that is uncommitted."""
        paths = list(dict.fromkeys([finding.path, anchor["path"]]))
        start = start and self._history.resolve(start)
        commits = self._history.log(paths, limit=MAX_COMMITS, after=start)
        as_now = list(takewhile(lambda each: self._state(anchor, each.sha, paths) == finding.state, commits))
        old = self._old_text(anchor, [*filter(None, [start]), *(each.sha for each in reversed(commits))])
        content = self._files.read(finding.path) or b""
        new = None if is_opaque(content) else showable(finding.path, content)
        diff = "" if old is None or new is None else diff_of(anchor, old, finding.path, new)
        return diff, as_now[-1] if as_now else None

    def _old_text(self, anchor: Anchor, commits: list[str]) -> str | None:
        if anchor["hash"] is None:
            return ""
        if (copy := copy_of(self._files, anchor["hash"])) is not None:
            return copy
        for commit in commits:
            source = self._version(commit, anchor["path"])
            if source and not is_opaque(source.content) and compare(anchor, source)[0] == SAME:
                return showable(source.path, source.content)
        return None

    def _state(self, anchor: Anchor, commit: str, paths: list[str]) -> str:
        sources = filter(None, (self._version(commit, path) for path in paths))
        states = (compare(anchor, source)[0] for source in sources)
        return next((state for state in states if state != GONE), GONE)

    def _version(self, commit: str, path: str) -> Source | None:
        if (commit, path) not in self._versions:
            content = self._history.file_at(commit, path)
            self._versions[commit, path] = None if content is None else open_source(path, plain(content))
        return self._versions[commit, path]
