"""From a memory's text and files to its anchors, and from old anchors to new ones."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ember_core.errors import EmberError
from ember_core.freshness.anchors import MAX_ANCHORS, Anchor, spec_of, split_spec
from ember_core.freshness.files import MAX_FILE_BYTES, Files, has_controls, is_git_data
from ember_core.freshness.finder import Finder
from ember_core.freshness.paths import PathFinder
from ember_core.freshness.tree import Tree
from ember_core.text.limits import check_limit

if TYPE_CHECKING:
    from ember_core.freshness.narrow import Narrower

Target = tuple[str, str, str]  # path, place in it, origin


class Anchoring:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._tree = Tree(files)
        self._paths = PathFinder(files, self._tree)
        self._given: dict[str, Target] = {}

    def anchor(self, text: str, specs: Iterable[str]) -> list[Anchor]:
        return self._anchors(text, [self._target(spec) for spec in specs])

    def reanchor(self, text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
        return self._anchors(text, list(self._targets_now(text, anchors)))

    @cached_property
    def _narrower(self) -> Narrower:
        from ember_core.freshness.narrow import Narrower  # most memories name no file, and need no parser

        return Narrower(self._files, self._tree)

    def _anchors(self, text: str, targets: list[Target]) -> list[Anchor]:
        in_text = self._paths.in_text(text)
        given = {path for path, _, _ in targets}
        targets = targets + [(path, place, "text") for path, place in in_text.values() if path not in given]
        if not targets:
            return []
        from ember_core.freshness.mentions import Mentions

        mentions = Mentions(text, {*in_text, *given})
        anchors: dict[str, Anchor] = {}
        for path, place, origin in dict.fromkeys(targets):
            if (source := self._files.source(path)) is None:
                if origin == "text":
                    continue
                raise EmberError(f"{path} cannot be read. Check its permissions.")
            try:
                made = self._narrower.anchors(source, place, mentions, origin)
            except EmberError:
                if origin != "text":
                    raise
                made = self._narrower.anchors(source, "", mentions, origin)
            for anchor in made:
                _add(anchors, anchor)
        check_limit("The memory", len(anchors), MAX_ANCHORS, "anchors")
        return list(anchors.values())

    def _target(self, spec: str) -> Target:
        if spec not in self._given:
            checkout = self._files.checkout
            written, place = split_spec(spec.strip())
            if place and os.path.isfile(os.path.join(checkout.root, spec)):
                written, place = spec, ""
            self._given[spec] = self._existing(written), place, "exact" if place else "file"
        return self._given[spec]

    def _existing(self, written: str) -> str:
        checkout = self._files.checkout
        if not written or has_controls(written):
            raise EmberError(f"{written!r} is not a path. Give a file of this project, such as src/app.py.")
        if not os.path.lexists(os.path.join(checkout.root, written)):
            written = written.replace("\\", "/")
        path, full = checkout.relative(written), os.path.join(checkout.root, written)
        if os.path.isdir(full):
            raise EmberError(f"{written} is a folder. Name the file in it that the memory is about.")
        if path is None or is_git_data(path):
            raise EmberError(f"{written} is outside this project's files. Name a file under {checkout.root}.")
        if not os.path.isfile(full):
            similar = self._paths.in_text(os.path.basename(written)).values()
            advice = next((f"Did you mean {path}?" for path, _ in similar), "Check the path.")
            raise EmberError(f"There is no file {path} in {checkout.root}. {advice}")
        if os.path.getsize(full) > MAX_FILE_BYTES:
            raise EmberError(
                f"{path} is over {MAX_FILE_BYTES >> 20} MB, too large to watch. Leave the file out."
            )
        return path

    def _targets_now(self, text: str, anchors: Sequence[Anchor]) -> Iterator[Target]:
        """What old anchors pointed at, where it is now. What the text led to, it will lead to again."""
        finder = Finder(self._files)
        for anchor in anchors:
            origin = anchor.get("origin", "file")
            if origin == "related" or (origin == "text" and os.path.basename(anchor["path"]) not in text):
                continue
            path = finder.find(anchor).path
            if self._files.hash(path) is None and "commit" in anchor:
                from ember_core.git.history import History

                path = History(self._files.checkout).renamed(path, anchor["commit"])
            if source := self._files.source(path):
                from ember_core.freshness.compare import place_now

                place = place_now(anchor, source) if origin == "exact" else ""
                yield path, place, "file" if origin == "exact" and not place else origin


def _add(anchors: dict[str, Anchor], anchor: Anchor) -> None:
    """Keep one anchor for a place: the main one, with the evidence of both."""
    from ember_core.freshness.claims import MAX_EVIDENCE

    old = anchors.setdefault(spec_of(anchor), anchor)
    if old is not anchor and "symbol" in anchor:
        evidence = dict.fromkeys(tuple(each) for a in (old, anchor) for each in a.get("evidence", ()))
        kept = anchor if old["origin"] == "related" else old
        anchors[spec_of(anchor)] = kept | {"evidence": [list(each) for each in evidence][:MAX_EVIDENCE]}
