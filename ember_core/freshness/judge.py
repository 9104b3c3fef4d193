"""Whether a memory still holds in a checkout. Each step is cached: a file's hash, a comparison, a search."""

from __future__ import annotations

import os
import time

from ember_core import quickjson
from ember_core.freshness.anchors import CHANGED, GONE, MISSING, SAME, Finding, is_a_file, reason_for
from ember_core.freshness.cache import Cache
from ember_core.freshness.files import Files, OutOfTimeError, TooLargeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    import apsw

    from ember_core.freshness.anchors import Anchor, Freshness, Held, Weight
    from ember_core.freshness.explain import Explained
    from ember_core.freshness.proof import Prover
    from ember_core.freshness.tree import Tree
    from ember_core.freshness.weigh import Weighed
    from ember_core.git.checkout import Checkout

NOTE_DAYS = 30
HOOK_TRUSTS_SEARCH_SECONDS = 300
_REASONS_SHOWN = 3


class Verdict:
    """`state` and its `reason`; the paths that have `changed`, and the `paths` where the anchors are now."""

    __slots__ = ("changed", "paths", "reason", "state", "uncommitted", "weight")

    def __init__(
        self, state: Freshness, reason: str = "", changed: Sequence[str] = (), paths: Sequence[str] = ()
    ) -> None:
        self.state = state
        self.reason = reason
        self.changed = list(dict.fromkeys(changed))
        self.paths = list(dict.fromkeys(paths))
        self.weight: Weight = "none"  # of the gravest change, which `reason` tells of
        self.uncommitted: list[str] = []  # the files of that change, if no commit is known to have made it


class Finder:
    """Examines anchors and references for one request. Raises OutOfTimeError past the deadline of `files`."""

    def __init__(self, files: Files, edited: Sequence[str] = ()) -> None:
        self._files = files
        self._edited = edited
        self._found: dict[str, Finding] = {}
        self._tree: Tree | None = None
        self._prover: Prover | None = None
        self.left_work = False  # a search was too wide for a hook

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            from ember_core.freshness.tree import Tree

            self._tree = Tree(self._files)
        return self._tree

    @property
    def prover(self) -> Prover:
        if self._prover is None:
            from ember_core.freshness.proof import Prover

            self._prover = Prover(self._files, self.tree)
        return self._prover

    def find(self, anchor: Anchor) -> Finding:
        if self._files.hash(anchor["path"]) == anchor["hash"]:
            return Finding(SAME, anchor["path"])
        key = quickjson.dumps(anchor)
        if key not in self._found:
            here = self._compare(anchor, key, anchor["path"])
            may_have_moved = here.state == GONE and "fingerprint" in anchor
            self._found[key] = self._follow(anchor, key, here) if may_have_moved else here
        return self._found[key]

    def _compare(self, anchor: Anchor, key: str, path: str) -> Finding:
        files = self._files
        if (now := files.hash(path)) is None:
            return Finding(GONE, path)
        if now == anchor["hash"] or "fingerprint" not in anchor:
            return Finding(SAME if now == anchor["hash"] else CHANGED, path)
        files.need_time()
        about = ("compared", files.checkout.root, path, key)
        noted = files.cache.get(*about)
        if noted is None or noted[0] != now:
            if (source := files.source(path)) is None:
                return Finding(CHANGED, path, "it cannot be read")
            from ember_core.freshness.compare import compare

            noted = [source.hash, *compare(anchor, source)]
            files.cache.put(*about, value=noted)
        return Finding(noted[1], path, *noted[2:])

    def _follow(self, anchor: Anchor, key: str, here: Finding) -> Finding:
        what = (str(anchor.get(name)) for name in ("path", "symbol", "any_owner", "hash", "commit"))
        about = ("followed", self._files.checkout.root, *what)
        path, searched = self._files.cache.get(*about) or (None, None)
        if path and (there := self._compare(anchor, key, path)).state != GONE:
            return there
        if not path and self._is_recent(searched, [anchor["path"]]):
            return here
        from ember_core.freshness.follow import follow

        try:
            found = follow(self._files, self.tree, anchor)
        except TooLargeError:
            if searched and not path:
                return here
            self.left_work = True
            return Finding(MISSING, here.path)
        self._files.cache.put(*about, value=[found, self._search_stamp([anchor["path"]])])
        return self._compare(anchor, key, found) if found else here

    def check(self, held: Held) -> Finding:
        """A reference holds, without a search, for as long as one file that held it is unchanged."""
        files, first = self._files, held["paths"][0]
        if is_a_file(held):
            if any(map(files.has, held["paths"])):
                return Finding(SAME, first)
        elif held["hash"] and files.hash(first) == held["hash"]:
            return Finding(SAME, first)
        about = ("looked", files.checkout.root, held["kind"], held["text"], str(held["commit"]), first)
        fields, stamp = files.cache.get(*about) or (None, [])
        known = Finding(*fields) if fields else None
        if known and (
            self._is_recent(stamp, held["paths"])
            if len(stamp) > 1
            else stamp == [self._mark(held, known.path)]
        ):
            return known
        try:
            outcome = self.prover.check(held, known)
        except TooLargeError:
            if known and len(stamp) > 1:
                return known
            self.left_work = True
            return Finding(MISSING, first, f"`{held['text']}` is no longer in {first}", held["text"])
        path = outcome.paths[0] if outcome.paths else first
        fields = [outcome.state, path, outcome.reason, held["text"], outcome.commit or ""]
        stamp = [self._mark(held, path)] if outcome.paths else self._search_stamp(held["paths"])
        files.cache.put(*about, value=[fields, stamp])
        return Finding(*fields)

    def _mark(self, held: Held, path: str) -> str | bool | None:
        return self._files.has(path) if is_a_file(held) else self._files.hash(path)

    def _search_stamp(self, paths: Sequence[str]) -> list[object]:
        """When a search was made, and the cheap signs that it should be made again."""
        try:
            folder = os.stat(os.path.dirname(os.path.join(self._files.checkout.root, paths[0]))).st_mtime_ns
        except OSError:
            folder = 0
        return [time.time(), self._files.checkout.commit, str(folder), *map(self._files.hash, paths)]

    def _is_recent(self, stamp: list[float] | None, paths: Sequence[str]) -> bool:
        """Whether a hook may go by a search that found nothing."""
        if not stamp or not self._files.in_hook or self._edited:
            return False
        is_young = 0 <= time.time() - stamp[0] < HOOK_TRUSTS_SEARCH_SECONDS
        return is_young and stamp[1:] == self._search_stamp(paths)[1:]

    def cause(self, anchor: Anchor, finding: Finding) -> str:
        """The commit since which an anchor has been as it is; nothing if the change is not committed."""
        files, head = self._files, self._files.checkout.commit
        if not head or anchor.get("commit", head) == head:
            return ""
        about = ("caused", files.checkout.root, quickjson.dumps(anchor), finding.state, finding.detail)
        commit, asked_at = files.cache.get(*about) or ("", None)
        if not commit and asked_at != head:
            from ember_core.freshness.explain import Tracer

            commit = Tracer(files).cause(anchor, finding, anchor["commit"]) or ""
            files.cache.put(*about, value=[commit, head])
        return str(commit)


class Judge:
    """Judges memories in one checkout, for one request. `deadline` is on the monotonic clock.

    A hook never searches widely, and goes by recent searches unless files have just been `edited`.
    """

    def __init__(
        self,
        db: apsw.Connection,
        checkout: Checkout,
        *,
        strict: bool = False,
        deadline: float | None = None,
        in_hook: bool = False,
        edited: Sequence[str] = (),
    ) -> None:
        self.files = Files(checkout, Cache(db), deadline, in_hook=in_hook)
        self.finder = Finder(self.files, edited)
        self._strict = strict
        self._intact: set[str] = set()

    def verdict(
        self,
        anchors: Sequence[Anchor],
        held: Sequence[Held] = (),
        *,
        text: str = "",
        kind: str = "fact",
        pinned: bool = False,
    ) -> Verdict:
        if not anchors and not held:
            return Verdict("unanchored")
        try:
            if not self.files.checkout.is_gone:
                return self._verdict(anchors, held, text, kind, pinned)
            reason = "its folder is gone"
        except OutOfTimeError:
            reason = "there was no time to check it"
        return Verdict("unchecked", reason, paths=[anchor["path"] for anchor in anchors])

    def _verdict(
        self, anchors: Sequence[Anchor], held: Sequence[Held], text: str, kind: str, pinned: bool
    ) -> Verdict:
        found = [(anchor, self.finder.find(anchor)) for anchor in anchors]
        if self.files.deadline is None:
            self._intact.update(a["path"] for a in anchors if self.files.hash(a["path"]) == a["hash"])
        paths = [finding.path for _, finding in found]
        changes = [(anchor, finding) for anchor, finding in found if finding.state != SAME]
        if changes and (self._strict or kind == "handoff"):
            changed = [finding.path for _, finding in changes]
            is_stale = self._strict or (set(changed) == set(paths) and not pinned)
            reason = _joined([reason_for(*change) for change in changes])
            return Verdict("stale" if is_stale else "drifted", reason, changed, paths)
        if not (weighed := self._weighed(found, held, text, kind, pinned)):
            return Verdict("fresh", paths=paths)
        weight, changed = weighed[0][0], [finding.path for _, finding, _ in weighed]
        gravest = [(finding, anchor) for each, finding, anchor in weighed if each == weight]
        for finding, anchor in gravest[:_REASONS_SHOWN] if weight in ("proof", "breach") else ():
            finding.commit = self.finder.cause(anchor, finding) if anchor else finding.commit
        reason = _joined([reason_for(anchor, each) if anchor else each.detail for each, anchor in gravest])
        verdict = Verdict("stale" if weight == "proof" else "drifted", reason, changed, paths)
        verdict.weight = weight
        verdict.uncommitted = [finding.path for finding, _ in gravest[:_REASONS_SHOWN] if not finding.commit]
        return verdict

    def _weighed(
        self,
        found: Sequence[tuple[Anchor, Finding]],
        held: Sequence[Held],
        text: str = "",
        kind: str = "fact",
        pinned: bool = False,
    ) -> list[Weighed]:
        """What has changed and counts, the gravest first."""
        losses = [(each, finding) for each in held if (finding := self.finder.check(each)).state != SAME]
        if not losses and all(finding.state == SAME for _, finding in found):
            return []
        from ember_core.freshness.weigh import Scales

        return Scales(text, kind, pinned, found).weigh(losses)

    def explain(
        self,
        anchors: Sequence[Anchor],
        held: Sequence[Held],
        *,
        start: str | None = None,
        text: str = "",
        kind: str = "fact",
        pinned: bool = False,
    ) -> list[Explained]:
        """A row for each thing that has changed, the gravest first. `start` is where the memory was saved."""
        from ember_core.freshness.explain import MAX_EXPLAINED, Tracer

        found = [(anchor, self.finder.find(anchor)) for anchor in anchors]
        tracer = Tracer(self.files)
        rows: list[Explained] = []
        for weight, finding, anchor in self._weighed(found, held, text, kind, pinned):
            diff, commit = "", finding.commit
            if anchor and len(rows) < MAX_EXPLAINED:
                since = anchor.get("commit", start)
                diff, commit = tracer.diff(anchor, finding, since), tracer.cause(anchor, finding, since) or ""
            row: Explained = {
                "path": finding.path,
                "symbol": anchor.get("symbol") if anchor else None,
                "state": "stale" if weight == "proof" else "drifted",
                "reason": reason_for(anchor, finding) if anchor else finding.detail,
                "diff": diff,
                "commit": tracer.describe(commit) if commit else None,
            }
            rows.append(row)
        return rows

    def save(self) -> None:
        """Keep what was learned, unless that would mean waiting for a lock."""
        if self._intact:
            from ember_core.freshness.copies import keep_copies

            keep_copies(self.files, self._intact)
        self.files.cache.save()


def _joined(reasons: Sequence[str]) -> str:
    more = len(reasons) - _REASONS_SHOWN
    return "; ".join([*reasons[:_REASONS_SHOWN], f"and {more} more"] if more > 0 else reasons)


def prune(db: apsw.Connection, days: float = NOTE_DAYS) -> None:
    """Drop old notes; with `days=0`, all of them. Any that is still needed is worked out again."""
    db.execute("DELETE FROM freshness_notes WHERE noted_at <= ?", (time.time() - days * 86_400,))
