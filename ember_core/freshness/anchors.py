"""Tying a memory to the code that it speaks of."""

from __future__ import annotations

from ember_core.errors import EmberError
from ember_core.freshness.judge import file_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ember_core.workspace.checkout import Checkout

    Anchor = dict[str, Any]


class Anchorer:
    """Makes anchors in one checkout. It reads each file once, so use one for a request or an import."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._hashes: dict[str, str | None] = {}

    def anchor(self, text: str, files: Iterable[str] = ()) -> list[Anchor]:
        """Anchors for a memory's text and the files given with it."""
        anchors = []
        for spec in dict.fromkeys(files):
            found = self.whole_files([spec.partition("::")[0]])
            if not found or found[0]["hash"] is None:
                raise EmberError(f"{spec} is not a file in this project. Check the path.")
            anchors += found
        return anchors

    def whole_files(self, paths: Iterable[str]) -> list[Anchor]:
        """Anchors for a handoff's changed files, deleted ones included."""
        inside = dict.fromkeys(filter(None, map(self._checkout.relative, paths)))
        for path in inside.keys() - self._hashes.keys():
            self._hashes[path] = file_hash(self._checkout, path)
        return [{"path": path, "hash": self._hashes[path]} for path in inside]

    def reanchor(self, text: str, anchors: Iterable[Anchor]) -> list[Anchor]:
        """The same anchors, on the code as it is now."""
        return self.whole_files(anchor["path"] for anchor in anchors)


def spec_of(anchor: Anchor) -> str:
    """An anchor as `--file` takes it."""
    return f"{anchor['path']}::{anchor['symbol']}" if anchor.get("symbol") else str(anchor["path"])


def validate(anchors: Iterable[Anchor]) -> None:
    """Raise unless these are anchors as Ember writes them."""
    for anchor in anchors:
        if not isinstance(anchor.get("path"), str) or not isinstance(anchor.get("hash", 0), str | None):
            raise EmberError('An anchor needs a "path" and a "hash". Give "files" instead.')
