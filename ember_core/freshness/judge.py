"""Whether a memory's anchors still hold in a checkout."""

from __future__ import annotations

import os
import time

from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    import apsw

    from ember_core.workspace.checkout import Checkout


class Verdict:
    """`state` and its `reason`; the paths that have `changed`, and the `paths` where the anchors are now."""

    def __init__(
        self, state: str, reason: str = "", changed: Sequence[str] = (), paths: Sequence[str] = ()
    ) -> None:
        self.state = state
        self.reason = reason
        self.changed = list(changed)
        self.paths = list(paths)


class Judge:
    """Judges anchors in one checkout, for one request. `deadline` is on the monotonic clock."""

    def __init__(
        self, db: apsw.Connection, checkout: Checkout, *, strict: bool = False, deadline: float | None = None
    ) -> None:
        self._checkout = checkout
        self._strict = strict
        self._deadline = deadline
        self._hashes: dict[str, str | None] = {}

    def verdict(
        self, anchors: Sequence[dict[str, Any]], *, kind: str = "fact", pinned: bool = False
    ) -> Verdict:
        if not anchors:
            return Verdict("unanchored")
        paths = list(dict.fromkeys(anchor["path"] for anchor in anchors))
        for path in set(paths) - self._hashes.keys():
            if self._deadline is not None and time.monotonic() > self._deadline:
                return Verdict("unchecked", "there was no time to check it", paths=paths)
            self._hashes[path] = file_hash(self._checkout, path)
        changed = [anchor["path"] for anchor in anchors if anchor["hash"] != self._hashes[anchor["path"]]]
        if not changed:
            return Verdict("fresh", paths=paths)
        lasts = pinned or kind == "preference" or (kind == "handoff" and len(changed) < len(anchors))
        state = "drifted" if lasts and not self._strict else "stale"
        return Verdict(state, f"{', '.join(changed)} changed", changed, paths)

    def save(self) -> None:
        """Forget this request's view of the files."""
        self._hashes.clear()


def file_hash(checkout: Checkout, path: str) -> str | None:
    inside = checkout.relative(path)
    if inside is None or not os.path.isfile(full := os.path.join(checkout.root, inside)):
        return None
    with open(full, "rb") as file:
        return digest(file.read().replace(b"\r\n", b"\n"))
