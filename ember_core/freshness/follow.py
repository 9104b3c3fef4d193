"""Finding where an anchor's file or definition has gone."""

from __future__ import annotations

import os

from ember_core.freshness.anchors import MIN_LIKENESS
from ember_core.freshness.files import plain
from ember_core.syntax.languages import family_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ember_core.freshness.anchors import Anchor
    from ember_core.freshness.files import Files
    from ember_core.freshness.tree import Tree

MAX_CANDIDATES = 200


def follow(files: Files, tree: Tree, anchor: Anchor) -> str | None:
    """The file that now holds what the anchor's own file does not. Only one that has changed since can."""
    family = family_of(anchor["path"]) if "symbol" in anchor else None
    if not family and files.hash(anchor["path"]) is not None:
        return None
    changed, kind = tree.changed_since(anchor.get("commit")), _type_of(anchor["path"])
    paths = [path for path in changed if path != anchor["path"] and _type_of(path) == kind]
    name = os.path.basename(anchor["path"])
    paths.sort(key=lambda path: os.path.basename(path) != name)
    if not family:
        return _best(_renames(files, anchor, [path for path in paths if changed[path]]))
    for part in anchor["symbol"].split(".")[-1 if anchor.get("any_owner") else 0 :]:
        paths = list(tree.holding(part, paths))
    return _best(_definitions(files, anchor, {path: changed[path] for path in paths[:MAX_CANDIDATES]}))


def _definitions(files: Files, anchor: Anchor, is_new: dict[str, bool]) -> Iterator[tuple[float, str]]:
    name = os.path.basename(anchor["path"])
    for path in is_new:
        from ember_core.freshness.compare import scope_of

        source = files.source(path)
        if source and (scope := scope_of(anchor, source)):
            # A file of the same name in another folder vouches for a definition that was rewritten.
            vouched = os.path.basename(path) == name and files.hash(anchor["path"]) is None
            likeness = max(scope.likeness(anchor.get("sketch", "")), MIN_LIKENESS * vouched)
            if likeness >= MIN_LIKENESS and (is_new[path] or not _was_defined(files, anchor, path)):
                yield likeness + (scope.fingerprint == anchor["fingerprint"]), path


def _was_defined(files: Files, anchor: Anchor, path: str) -> bool:
    """Whether this is a namesake that was there all along."""
    from ember_core.freshness.compare import scope_of
    from ember_core.freshness.sources import open_source

    old = files.git("cat-file", "blob", f"{anchor['commit']}:{path}") or ""
    return scope_of(anchor, open_source(path, plain(old.encode()))) is not None


def _renames(files: Files, anchor: Anchor, paths: list[str]) -> Iterator[tuple[float, str]]:
    for path in paths[:MAX_CANDIDATES]:
        if files.hash(path) == anchor["hash"]:
            yield 2, path
        elif source := files.source(path):
            yield source.likeness(anchor.get("sketch", "")), path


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
