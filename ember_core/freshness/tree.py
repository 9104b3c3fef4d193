"""The files of a checkout that git does not ignore, among which moved code is looked for."""

from __future__ import annotations

import os
import time

from ember_core.freshness.files import SETTLE_SECONDS, changed_at, has_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ember_core.freshness.files import Files

MAX_LISTED_FILES = 200_000
MAX_SEARCHED_BYTES = 64 * 2**20
_HOOK_TRUSTS_LISTING_SECONDS = 600
_NOT_SOURCE = frozenset({"node_modules", "__pycache__", "venv", "target", "build", "dist"})  # outside git


class Tree:
    """Lists and reads the checkout lazily and once, so it serves one request."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._root = files.checkout.root
        self._paths: list[str] | None = None
        self._times: dict[str, float] = {}
        self._contents: dict[str, bytes] = {}
        self._bytes_left = MAX_SEARCHED_BYTES

    def paths(self) -> list[str]:
        if self._paths is None:
            self._paths = self._noted() or self._list()
        return self._paths

    def changed_since(self, moment: float, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that may have been written after `moment`, the latest first."""
        found = [path for path in paths if self._changed_at(path) > moment - SETTLE_SECONDS]
        return sorted(found, key=self._times.__getitem__, reverse=True)

    def holding(self, word: str, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The files among `paths` in which `word` occurs, and their content."""
        wanted = word.encode()
        for path in paths:
            if path not in self._contents and self._bytes_left > 0:
                self._files.need_time()
                self._contents[path] = self._files.read(path) or b""
                self._bytes_left -= len(self._contents[path])
            if wanted in (content := self._contents.get(path, b"")):
                yield path, content

    def _changed_at(self, path: str) -> float:
        if path not in self._times:
            self._files.need_time()
            try:
                self._times[path] = changed_at(os.lstat(os.path.join(self._root, path)))
            except OSError:
                self._times[path] = float("-inf")
        return self._times[path]

    def _noted(self) -> list[str] | None:
        """A recent listing, if no folder has gained or lost a file since. It spares a hook a git process."""
        noted = self._files.deadline is not None and self._files.notes.get("listing", self._root)
        if not noted or not 0 <= time.time() - noted[0] < _HOOK_TRUSTS_LISTING_SECONDS:
            return None
        listed_at, paths = noted
        folders = {""}
        for folder in paths:
            while (folder := folder.rpartition("/")[0]) not in folders:
                folders.add(folder)
        return None if self.changed_since(listed_at, folders) else list(paths)

    def _list(self) -> list[str]:
        started = time.time()
        printed = self._files.git("ls-files", "-z", "-co", "--exclude-standard")
        found = self._from_disk() if printed is None else dict.fromkeys(printed.split("\0")[:-1])
        paths = [path for path in found if path.isprintable() or not has_controls(path)][:MAX_LISTED_FILES]
        self._files.notes.put("listing", self._root, value=[started, paths])
        return paths

    def _from_disk(self) -> list[str]:
        paths: list[str] = []
        for folder, folders, names in os.walk(self._root):
            self._files.need_time()
            folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SOURCE]
            found = (os.path.relpath(os.path.join(folder, name), self._root) for name in names)
            paths += [path.replace(os.sep, "/") for path in found]
            if len(paths) > MAX_LISTED_FILES:
                break
        return paths
