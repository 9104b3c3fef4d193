"""Making anchors. Hooks import this; the work of narrowing loads on demand."""

from __future__ import annotations

from ember_core.freshness.cache import Cache
from ember_core.freshness.files import Files, has_controls, is_git_data, path_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ember_core.freshness.anchoring import Anchoring
    from ember_core.freshness.anchors import Anchor
    from ember_core.git.checkout import Checkout


class Anchorer:
    """Makes anchors in one checkout. It reads each file once, so use one for a request or an import."""

    def __init__(self, checkout: Checkout) -> None:
        self._files = Files(checkout, Cache())
        self._anchoring: Anchoring | None = None

    def anchor(self, text: str, files: Iterable[str] = ()) -> list[Anchor]:
        """Anchors for the `files` given with a memory, and for the paths in its text."""
        specs = list(files)  # most memories name no file, and need no parser
        return self._narrowing().anchor(text, specs) if specs or path_words(text) else []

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
