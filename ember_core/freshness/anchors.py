"""Tying a memory to the code that it speaks of. Hooks import this; the work of narrowing loads on demand.

An anchor is a JSON object that stands on its own, so that it can be judged in any clone. `stored.py` has
its keys. Its `origin` is `exact` for `--file path::symbol` or `path:10-20`, `file` for `--file path`, `text`
for a path in the text, and `related` for code that the memory's subject depends on.
"""

from __future__ import annotations

from ember_core.errors import EmberError
from ember_core.freshness.files import Files, has_controls, is_git_data
from ember_core.freshness.notes import Notes
from ember_core.text.limits import check_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from ember_core.freshness.anchoring import Anchoring
    from ember_core.workspace.checkout import Checkout

Anchor = dict[str, "Any"]

MAX_ANCHORS = 1000


class Anchorer:
    """Makes anchors in one checkout. It reads each file once, so use one for a request or an import."""

    def __init__(self, checkout: Checkout) -> None:
        self._files = Files(checkout, Notes())
        self._anchoring: Anchoring | None = None

    def anchor(self, text: str, files: Iterable[str] = ()) -> list[Anchor]:
        """Anchors for the `files` given with a memory, and for the paths in its text."""
        return self._narrowing().anchor(text, files)

    def whole_files(self, paths: Iterable[str]) -> list[Anchor]:
        """Anchors for a handoff's changed files, deleted ones included. Nothing is parsed."""
        inside = dict.fromkeys(
            self._files.checkout.relative(path) for path in paths if not has_controls(path)
        )
        return [
            {"path": path, "hash": self._files.hash(path)}
            for path in inside
            if path and not is_git_data(path)
        ]

    def reanchor(self, text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
        """Anchors to the same places as they are now, wherever they moved. A deleted file is left out."""
        if anchors and not any("fingerprint" in anchor for anchor in anchors):
            return self.whole_files(anchor["path"] for anchor in anchors)
        return self._narrowing().reanchor(text, anchors)

    def _narrowing(self) -> Anchoring:
        if self._anchoring is None:
            from ember_core.freshness.anchoring import Anchoring

            self._anchoring = Anchoring(self._files)
        return self._anchoring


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


def validate(anchors: Sequence[Anchor]) -> None:
    """Raise unless these are anchors as Ember writes them, to files inside the project."""
    from pydantic import ValidationError

    from ember_core.freshness.stored import StoredAnchor
    from ember_core.settings.validate import describe_invalid

    check_limit("The memory", len(anchors), MAX_ANCHORS, "anchors")
    for anchor in anchors:
        try:
            StoredAnchor.model_validate(anchor)
        except ValidationError as error:
            raise EmberError(
                f'An anchor is not as Ember writes it ({describe_invalid(error)}). Give paths in "files" instead.'
            ) from None
