"""The files that a memory's text names."""

from __future__ import annotations

import re
from functools import cached_property

from ember_core.freshness.files import Files
from ember_core.freshness.tree import Tree

MAX_PATHS_IN_TEXT = 20
_MOST_TRIED = 200
_WORD = re.compile(r"[A-Za-z0-9_./\\@+\[\]$~\u00c0-\u04ff-]+(?:::[\w.:#]*\w)?")
_EXTENSION = re.compile(r"\.[A-Za-z][\w-]*$")
_WITHOUT_EXTENSION = re.compile(r"[A-Z][a-z]+file|justfile|makefile|CODEOWNERS")
# A name alone is looked for in every folder only if it ends like a file's: `cart.total` does not.
_FILE_ENDING = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|php|cs|cc|cpp|hpp|[ch]|rb|sh|sql|md|ya?ml|toml|json|ini|s?css|html|vue|tf)$"
)


class PathFinder:
    """Finds paths in texts, for one request."""

    def __init__(self, files: Files, tree: Tree) -> None:
        self._files = files
        self._tree = tree
        self._resolved: dict[str, str | None] = {}

    def in_text(self, text: str) -> dict[str, tuple[str, str]]:
        """By how it is written, each existing file that git does not ignore, and any `::symbol` after it."""
        found: dict[str, tuple[str, str]] = {}
        words = (word.rstrip(".") for word in _WORD.findall(text))
        for word in list(dict.fromkeys(filter(_looks_like_path, words)))[:_MOST_TRIED]:
            written, separator, symbol = word.partition("::")
            if written not in self._resolved:
                self._resolved[written] = self._resolve(written) or self._resolve(written.strip("[]@"))
            if (path := self._resolved[written]) and len(found) < MAX_PATHS_IN_TEXT:
                found[word] = path, separator + symbol
        return found

    def _resolve(self, written: str) -> str | None:
        written = written.replace("\\", "/")
        path = self._files.checkout.relative(written)
        if path and self._files.hash(path):
            return path if self._is_listed(path) else None
        if not _FILE_ENDING.search(written):
            return None
        named = self._by_name.get(written.rpartition("/")[2], ())
        matching = [path for path in named if path.endswith(f"/{written}") and self._files.hash(path)]
        return self._files.checkout.relative(matching[0]) if len(matching) == 1 else None

    def _is_listed(self, path: str) -> bool:
        """An ignored file is missing from other clones. One in a submodule is listed as the submodule."""
        while path and path not in self._by_name.get(path.rpartition("/")[2], ()):
            path = path.rpartition("/")[0]
        return bool(path) or not self._files.checkout.is_git

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._tree.paths():
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths


def _looks_like_path(word: str) -> bool:
    word = word.partition("::")[0].strip("[]")
    if "/" in word or "\\" in word:
        return len(word) < 500
    return len(word) < 200 and bool(
        ("." in word and _EXTENSION.search(word)) or _WITHOUT_EXTENSION.fullmatch(word)
    )
