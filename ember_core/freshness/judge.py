"""Whether a memory still holds in a checkout."""

from __future__ import annotations

import time

from ember_core.freshness.anchors import BROKEN, CHANGED, GONE, HOLDS, SAME
from ember_core.freshness.cache import Cache
from ember_core.freshness.files import Files, OutOfTimeError
from ember_core.freshness.finder import Finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    import apsw

    from ember_core.freshness.anchors import Anchor
    from ember_core.freshness.finder import Finding
    from ember_core.git.checkout import Checkout

NOTE_DAYS = 30
_REASONS_SHOWN = 3


class Verdict:
    """`state` and its `reason`; the paths that have `changed`, and the `paths` where the anchors are now."""

    def __init__(
        self, state: str, reason: str = "", changed: Sequence[str] = (), paths: Sequence[str] = ()
    ) -> None:
        self.state = state
        self.reason = reason
        self.changed = list(dict.fromkeys(changed))
        self.paths = list(dict.fromkeys(paths))


class Judge:
    """Judges anchors in one checkout, for one request. `deadline` is on the monotonic clock."""

    def __init__(
        self, db: apsw.Connection, checkout: Checkout, *, strict: bool = False, deadline: float | None = None
    ) -> None:
        self._files = Files(checkout, Cache(db), deadline)
        self._finder = Finder(self._files)
        self._strict = strict
        self._intact: set[str] = set()

    def verdict(self, anchors: Sequence[Anchor], *, kind: str = "fact", pinned: bool = False) -> Verdict:
        if not anchors:
            return Verdict("unanchored")
        try:
            found = [(anchor, self._finder.find(anchor)) for anchor in anchors]
        except OutOfTimeError:
            return Verdict("unchecked", "there was no time to check it", paths=[a["path"] for a in anchors])
        if self._files.deadline is None:
            self._intact.update(a["path"] for a in anchors if self._files.hash(a["path"]) == a["hash"])
        paths = [finding.path for _, finding in found]
        changes = [(anchor, finding) for anchor, finding in found if finding.state != SAME]
        if not changes:
            return Verdict("fresh", paths=paths)
        changed = [finding.path for _, finding in changes]
        if self._strict:
            fatal = changes
        elif kind == "handoff":
            fatal = changes if set(changed) == set(paths) and not pinned else []
        else:
            fatal = [change for change in changes if is_fatal(*change, kind=kind, pinned=pinned)]
        return Verdict("stale" if fatal else "drifted", _reasons(fatal or changes), changed, paths)

    def save(self) -> None:
        """Keep what was learned, unless that would mean waiting for a lock."""
        if self._intact:
            from ember_core.freshness.copies import keep_copies

            keep_copies(self._files, self._intact)
        self._files.notes.save()


def is_fatal(anchor: Anchor, finding: Finding, *, kind: str, pinned: bool) -> bool:
    """Whether a change makes a memory stale. A rule outlives changes to its file that disprove nothing."""
    outlives = pinned or kind == "preference" or anchor.get("origin") in ("text", "related")
    return finding.state in (BROKEN, GONE) or (finding.state == CHANGED and not outlives)


def reason_for(anchor: Anchor, finding: Finding) -> str:
    """A change in a few words, such as "retry in upload.py changed: limit is now 5, not 3"."""
    place = f"{anchor['symbol']} in {finding.path}" if "symbol" in anchor else finding.path
    if finding.state == GONE:
        return f"{place} is gone" + (finding.detail and f" ({finding.detail})")
    if finding.state == HOLDS:
        return f"{place} changed, but still has what the memory quotes"
    return f"{place} changed" + (finding.detail and f": {finding.detail}")


def _reasons(changes: Sequence[tuple[Anchor, Finding]]) -> str:
    reasons = [reason_for(*change) for change in changes[:_REASONS_SHOWN]]
    more = len(changes) - len(reasons)
    return "; ".join([*reasons, f"and {more} more"] if more else reasons)


def prune(db: apsw.Connection, days: float = NOTE_DAYS) -> None:
    """Drop old notes; with `days=0`, all of them. Any that is still needed is worked out again."""
    db.execute("DELETE FROM freshness_notes WHERE noted_at <= ?", (time.time() - days * 86_400,))
