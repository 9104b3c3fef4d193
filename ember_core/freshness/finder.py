"""What has become of one anchor. Each step is cached: the file's hash, the comparison, the move."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.freshness.anchors import BROKEN, CHANGED, GONE, SAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.freshness.anchors import Anchor
    from ember_core.freshness.files import Files
    from ember_core.freshness.follow import Follower


class Finding:
    """An anchor's `state`, the `path` where it is now, and what exactly no longer holds."""

    def __init__(self, state: str, path: str, detail: str = "") -> None:
        self.state = state
        self.path = path
        self.detail = detail


class Finder:
    """Examines anchors for one request. Raises OutOfTimeError past the deadline of `files`."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[str, Finding] = {}
        self._follower: Follower | None = None

    def find(self, anchor: Anchor) -> Finding:
        if self._files.hash(anchor["path"]) == anchor["hash"]:
            return Finding(SAME, anchor["path"])
        key = quickjson.dumps(anchor)
        if key not in self._found:
            here = self._compare(anchor, key, anchor["path"])
            may_have_moved = here.state == GONE and "fingerprint" in anchor
            self._found[key] = (self._follow(anchor, key) if may_have_moved else None) or here
        return self._found[key]

    def _compare(self, anchor: Anchor, key: str, path: str) -> Finding:
        files = self._files
        if (now := files.hash(path)) is None:
            return Finding(GONE, path)
        if now == anchor["hash"] or "fingerprint" not in anchor:
            return Finding(SAME if now == anchor["hash"] else CHANGED, path)
        files.need_time()
        about = ("comparison", files.checkout.root, path, key)
        noted = files.notes.get(*about)
        if noted is None or noted[0] != now:
            if (source := files.source(path)) is None:
                return Finding(BROKEN, path, "it cannot be read")
            from ember_core.freshness.compare import compare

            noted = [source.hash, *compare(anchor, source)]
            files.notes.put(*about, value=noted)
        return Finding(noted[1], path, noted[2])

    def _follow(self, anchor: Anchor, key: str) -> Finding | None:
        what = (str(anchor.get(name)) for name in ("path", "symbol", "any_owner", "hash", "commit"))
        about = ("move", self._files.checkout.root, *what)
        noted = self._files.notes.get(*about)
        if noted and noted[0] and (there := self._compare(anchor, key, noted[0])).state != GONE:
            return there
        if self._follower is None:
            from ember_core.freshness.follow import Follower

            self._follower = Follower(self._files)
        path = self._follower.follow(anchor, about)
        return self._compare(anchor, key, path) if path else None
