"""The files of a checkout that git does not ignore, and those of them that have changed since a commit."""

from __future__ import annotations

import os

from ember_core.freshness.files import TooLargeError, has_controls, plain
from ember_core.text.secret_files import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ember_core.freshness.files import Files

MAX_LISTED_FILES = 200_000
MAX_SEARCHED_FILE_BYTES = 4 * 2**20
# A hook asks git what has changed only in a checkout of so many files, and reads only so many of them.
HOOK_CHECKOUT_FILES, HOOK_CHANGED_FILES = 2000, 300
_KEPT_BYTES = 48 * 2**20
_NOT_SOURCE = frozenset({"node_modules", "__pycache__", "venv", "target", "build", "dist"})  # outside git


class Tree:
    """Lists and reads the checkout lazily and once, so it serves one request."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._root = files.checkout.root
        self._paths: list[str] | None = None
        self._untracked: list[str] | None = None
        self._changes: dict[str | None, dict[str, bool]] = {}
        self._contents: dict[str, bytes] = {}
        self._is_inside: dict[str, bool] = {}
        self._room = _KEPT_BYTES

    def paths(self) -> list[str]:
        if self._paths is None:
            self._need_small_checkout()
            printed = self._files.git("ls-files", "-z", "-co", "--exclude-standard")
            self._paths = _fit(self._from_disk() if printed is None else printed.split("\0")[:-1])
        return self._paths

    def changed_since(self, commit: str | None) -> dict[str, bool]:
        """The files that differ from a commit, and whether each is new. Without that commit, all files."""
        if commit not in self._changes:
            self._need_small_checkout()
            self._changes[commit] = self._differing(commit)
        if self._files.in_hook and len(self._changes[commit]) > HOOK_CHANGED_FILES:
            raise TooLargeError
        return self._changes[commit]

    def has(self, path: str) -> bool:
        return self._files.has(path)

    def content(self, path: str) -> bytes:
        """What can be searched of a file: nothing of a link, a secret or a very large file."""
        if (content := self._contents.get(path)) is None:
            self._files.need_time()
            content = self._read(path)
            if self._room > len(content):
                self._contents[path], self._room = content, self._room - len(content)
        return content

    def holding(self, word: str, paths: Iterable[str]) -> Iterator[str]:
        wanted = word.encode()
        return (path for path in paths if wanted in self.content(path))

    def grep(self, texts: Iterable[str]) -> list[str] | None:
        """The files that have any of the texts; None outside git."""
        patterns = [part for text in texts for part in ("-e", text)]
        printed = self._files.git("grep", "-lzIF", "--untracked", "--no-color", *patterns, "--")
        return _fit((printed or "").split("\0")[:-1]) if self._files.checkout.is_git else None

    def _read(self, path: str) -> bytes:
        # `Files.read` resolves every link of every path, which takes longer than reading does.
        folder = path.rpartition("/")[0]
        if folder not in self._is_inside:
            self._is_inside[folder] = not folder or self._files.checkout.relative(folder) == folder
        try:
            status = os.lstat(full := os.path.join(self._root, path))
            is_plain = status.st_mode & 0o170000 == 0o100000 and status.st_size <= MAX_SEARCHED_FILE_BYTES
            if not is_plain or not self._is_inside[folder] or is_secret_file(path):
                return b""
            with open(full, "rb", buffering=0) as file:
                return plain(file.readall())
        except OSError:
            return b""

    def _differing(self, commit: str | None) -> dict[str, bool]:
        options = ("--name-status", "-z", "--no-renames", "--diff-filter=AMT", "--ignore-submodules")
        printed = (
            self._files.git("diff-index", *options, "--end-of-options", commit, "--") if commit else None
        )
        if printed is None:
            return dict.fromkeys(self.paths(), True)
        if self._untracked is None:
            self._untracked = (self._files.git("ls-files", "-zo", "--exclude-standard") or "").split("\0")[
                :-1
            ]
        fields = printed.split("\0")
        changes = {path: status == "A" for status, path in zip(fields[::2], fields[1::2], strict=False)}
        changes |= dict.fromkeys(self._untracked, True)
        return {path: changes[path] for path in _fit(changes)}

    def _need_small_checkout(self) -> None:
        """The header of git's index has the number of files."""
        if self._files.in_hook and (git_dir := self._files.checkout.git_dir):
            try:
                with open(os.path.join(git_dir, "index"), "rb") as index:
                    count = int.from_bytes(index.read(12)[8:])
            except OSError:
                return
            if count > HOOK_CHECKOUT_FILES:
                raise TooLargeError

    def _from_disk(self) -> list[str]:
        paths: list[str] = []
        for folder, folders, names in os.walk(self._root):
            self._files.need_time()
            folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SOURCE]
            found = (os.path.relpath(os.path.join(folder, name), self._root) for name in names)
            paths += [path.replace(os.sep, "/") for path in found]
            if self._files.in_hook and len(paths) > HOOK_CHECKOUT_FILES:
                raise TooLargeError
            if len(paths) > MAX_LISTED_FILES:
                break
        return paths


def _fit(paths: Iterable[str]) -> list[str]:
    fit = (path for path in dict.fromkeys(paths) if path.isprintable() or not has_controls(path))
    return list(fit)[:MAX_LISTED_FILES]
