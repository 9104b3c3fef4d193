"""Finding where an anchor's file or definition has gone."""

from __future__ import annotations

import os
import time

from ember_core.freshness.anchors import MIN_LIKENESS
from ember_core.freshness.files import plain
from ember_core.freshness.tree import Tree
from ember_core.syntax.languages import family_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ember_core.freshness.anchors import Anchor
    from ember_core.freshness.files import Files

MAX_CANDIDATES = 200
# In a tree with more files than this, a hook goes by a search that found nothing for a while.
_LARGE_TREE, _HOOK_TRUSTS_SEARCH_SECONDS = 2000, 300


class Follower:
    """Looks for moved code, for one request."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._tree = Tree(files)
        self._groups: dict[str, list[str]] = {}
        self._listed_then: dict[str, set[str]] = {}

    def follow(self, anchor: Anchor, about: tuple[str, ...]) -> str | None:
        """The file that now holds what the anchor's own file does not. The result is noted under `about`."""
        started = time.time()
        # After a search in vain, only files that were written since can hold it.
        found_then, searched_at, size = self._files.notes.get(*about) or (None, 0.0, 0)
        since = 0.0 if found_then or searched_at > started else searched_at
        in_hook = self._files.deadline is not None
        if in_hook and size > _LARGE_TREE and started - since < _HOOK_TRUSTS_SEARCH_SECONDS:
            return None
        family = family_of(anchor["path"]) if "symbol" in anchor else None
        if not family and self._files.hash(anchor["path"]) is not None:
            return None
        paths = self._tree.changed_since(since, self._like(anchor["path"]))
        paths = [path for path in paths if path != anchor["path"]]
        found = _best(self._definitions(anchor, paths) if family else self._renames(anchor, paths))
        if paths or not since or len(self._tree.paths()) > _LARGE_TREE:
            self._files.notes.put(*about, value=[found, started, len(self._tree.paths())])
        return found

    def _like(self, path: str) -> list[str]:
        if not self._groups:
            for other in self._tree.paths():
                self._groups.setdefault(_type_of(other), []).append(other)
        return self._groups.get(_type_of(path), [])

    def _definitions(self, anchor: Anchor, paths: list[str]) -> Iterator[tuple[float, str]]:
        symbol, name = anchor["symbol"], os.path.basename(anchor["path"])
        for part in symbol.split(".")[-1 if anchor.get("any_owner") else 0 :]:
            paths = [path for path, _ in self._tree.holding(part, paths)]
        for path in paths[:MAX_CANDIDATES]:
            from ember_core.freshness.compare import scope_of

            source = self._files.source(path)
            if source and (scope := scope_of(anchor, source)):
                # A file of the same name in another folder vouches for a definition that was rewritten.
                vouched = os.path.basename(path) == name and self._files.hash(anchor["path"]) is None
                likeness = max(scope.likeness(anchor.get("sketch", "")), MIN_LIKENESS * vouched)
                if likeness >= MIN_LIKENESS and not self._was_defined(anchor, path):
                    yield likeness + (scope.fingerprint == anchor["fingerprint"]), path

    def _was_defined(self, anchor: Anchor, path: str) -> bool:
        """Whether this is a namesake that was there all along."""
        if path not in self._files_then(anchor):
            return False
        from ember_core.freshness.compare import scope_of
        from ember_core.freshness.sources import open_source

        old = self._files.git("cat-file", "blob", f"{anchor['commit']}:{path}") or ""
        return scope_of(anchor, open_source(path, plain(old.encode()))) is not None

    def _renames(self, anchor: Anchor, paths: list[str]) -> Iterator[tuple[float, str]]:
        name = os.path.basename(anchor["path"])
        new = [path for path in paths if path not in self._files_then(anchor)]
        for path in sorted(new, key=lambda path: os.path.basename(path) != name)[:MAX_CANDIDATES]:
            if self._files.hash(path) == anchor["hash"]:
                yield 2, path
            elif source := self._files.source(path):
                yield source.likeness(anchor.get("sketch", "")), path

    def _files_then(self, anchor: Anchor) -> set[str]:
        commit = anchor.get("commit", "")
        if commit not in self._listed_then:
            printed = commit and self._files.git("ls-tree", "-rz", "--name-only", commit, "--")
            self._listed_then[commit] = set((printed or "").split("\0"))
        return self._listed_then[commit]


def _type_of(path: str) -> str:
    suffix = os.path.splitext(path)[1].lower()
    return family_of(path) or (".yml" if suffix == ".yaml" else suffix)


def _best(candidates: Iterator[tuple[float, str]]) -> str | None:
    """The likeliest candidate. A score over 1 marks an exact copy, which ends the search."""
    best, found = 0.0, None
    for score, path in candidates:
        if score > best and score >= MIN_LIKENESS:
            best, found = score, path
        if best > 1:
            break
    return found
