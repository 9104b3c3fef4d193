"""A working tree, read from `.git` without starting git."""

from __future__ import annotations

import os

from ember_core.errors import EmberError
from ember_core.git.run import run_git
from ember_core.settings.paths import read_text


class Checkout:
    """One working tree of a repository, or a plain folder."""

    def __init__(self, root: str, git_dir: str | None = None) -> None:
        self.root = root
        self.git_dir = git_dir
        self.is_git = git_dir is not None
        shared = git_dir and read_text(os.path.join(git_dir, "commondir"))
        self.common_dir = (
            os.path.realpath(os.path.join(git_dir, shared.strip())) if git_dir and shared else git_dir
        )

    @property
    def is_gone(self) -> bool:
        """Whether there is no such folder, so that nothing can be said of its files."""
        return not os.path.isdir(self.root)

    @property
    def branch(self) -> str | None:
        """The branch now checked out, or being rebased or bisected; None outside git or on a detached HEAD."""
        ref = self._head()
        if ref == _REFTABLE_HEAD:
            return (run_git(self.root, "branch", "--show-current") or "").strip() or None
        if not ref.startswith(_HEADS):
            bisected = self._read(self.git_dir, "BISECT_START")
            ref = (
                self._read(self.git_dir, "rebase-merge/head-name")
                or self._read(self.git_dir, "rebase-apply/head-name")
                or (bisected and _HEADS + bisected)
            )
        return ref.removeprefix(_HEADS) if ref.startswith(_HEADS) else None

    @property
    def commit(self) -> str | None:
        """The commit now checked out; None outside git or before the first one."""
        ref = self._head()
        if ref == _REFTABLE_HEAD:
            return (run_git(self.root, "rev-parse", "-q", "--verify", "HEAD") or "").strip() or None
        return self._commit_of(ref) if ref.startswith("refs/") else ref or None

    def has_branch(self, name: str) -> bool:
        if self._head() == _REFTABLE_HEAD:
            return run_git(self.root, "show-ref", "--verify", _HEADS + name) is not None
        return bool(self._commit_of(_HEADS + name))

    def _commit_of(self, ref: str) -> str | None:
        if loose := self._read(self.common_dir, ref):
            return loose
        before, found, _ = (self._read(self.common_dir, "packed-refs") + "\n").partition(f" {ref}\n")
        return before.rpartition("\n")[2] if found else None

    def relative(self, path: str) -> str | None:
        """`path` from the root, with forward slashes; None if it, or a link in it, leads outside."""
        if "\0" in path:
            return None
        real = os.path.realpath(os.path.join(self.root, path))
        inside = os.path.join(self.root, "")
        return real[len(inside) :].replace(os.sep, "/") if real.startswith(inside) else None

    def _head(self) -> str:
        return self._read(self.git_dir, "HEAD").removeprefix("ref: ")

    @staticmethod
    def _read(folder: str | None, name: str) -> str:
        text = folder and read_text(os.path.join(folder, name))
        return (text or "").encode("utf-8", "replace").decode().strip()


_HEADS = "refs/heads/"
_REFTABLE_HEAD = "refs/heads/.invalid"


def find_checkout(path: str | os.PathLike[str]) -> Checkout:
    """The working tree that holds `path`, or outside git that folder itself."""
    try:
        start = folder = os.path.realpath(path)
    except FileNotFoundError:
        raise EmberError("The current folder has been deleted. Change to another.") from None
    while True:
        if git_dir := _git_dir(folder):
            return Checkout(folder, git_dir)
        folder, name = os.path.split(folder)
        if not name:
            return Checkout(start)


def _git_dir(folder: str) -> str | None:
    found = os.path.join(folder, ".git")
    if os.path.isfile(found):
        found = os.path.join(folder, (read_text(found) or "").strip().removeprefix("gitdir: "))
    return os.path.realpath(found) if os.path.isfile(os.path.join(found, "HEAD")) else None
