"""Earlier versions of a repository, read from git."""

from __future__ import annotations

import subprocess
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple, cast

from ember_core.freshness.files import Files, plain
from ember_core.freshness.tree import MAX_SEARCHED_FILE_BYTES
from ember_core.git.run import git_command, git_environment
from ember_core.process import creation_flags
from ember_core.text.secret_files import is_secret_file

_KEPT_BYTES = 96 * 2**20


class Change(NamedTuple):
    """What one commit did to a file: A, M, D or R. `new` is another path only after a rename."""

    status: str
    old: str
    new: str


class Past:
    """One `git cat-file` answers all questions about content, and ends with this object."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._blobs: dict[str, bytes] = {}
        self._room = _KEPT_BYTES
        self._changes: dict[str, list[Change]] = {}

    def at(self, commit: str) -> Snapshot:
        return Snapshot(self, commit)

    def git(self, *arguments: str) -> str:
        return self._files.git(*arguments) or ""

    def commits(self, start: str | None, paths: Sequence[str], *options: str) -> list[str]:
        """Those after `start` that changed one of `paths`, newest first."""
        span = ("--end-of-options", f"{start}..HEAD" if start else "HEAD", "--", *paths)
        return self.git("log", "--no-show-signature", "--no-follow", "--format=%H", *options, *span).split()

    def changes(self, commit: str) -> list[Change]:
        if commit not in self._changes:
            printed = self._with_renames(
                "diff-tree", "-r", "-z", "-l2000", "--name-status", f"{commit}^", commit
            )
            fields, self._changes[commit] = iter(printed.split("\0")[:-1]), []
            for status in fields:
                old = next(fields)
                self._changes[commit].append(
                    Change(status[0], old, next(fields) if status[0] == "R" else old)
                )
        return self._changes[commit]

    def renamed(self, path: str, start: str) -> str:
        """What a file is called now. Each commit is looked at alone, so later rewriting does not hide it."""
        options = (
            "--no-show-signature",
            "-z",
            "--reverse",
            "--diff-filter=R",
            "--name-status",
            "--format=",
        )
        fields = self._with_renames("log", *options, "--end-of-options", f"{start}..HEAD", "--").split("\0")
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            path = new if old == path else path
        return path

    def _with_renames(self, command: str, *arguments: str) -> str:
        """A partial clone may lack the files to compare. Then only a move without an edit counts as one."""
        printed = self._files.git(command, "-M", *arguments)
        return self.git(command, "-M100%", *arguments) if printed is None else printed

    def blob(self, name: str) -> bytes:
        if (content := self._blobs.get(name)) is None:
            content = plain(self.read(name, "blob") or b"")
            if self._room > len(content):
                self._blobs[name], self._room = content, self._room - len(content)
        return content

    def read(self, name: str, kind: str | None = None) -> bytes | None:
        """An object by its id or as `commit:path`: None if there is none, empty if it is too large."""
        self._files.need_time()
        if not self._files.checkout.is_git or "\n" in name:
            return None
        try:
            questions, answers = self._pipes
            questions.write(f"{name}\n".encode())
            questions.flush()
        except OSError:
            return None
        *_, found, size = [b"", b"", *answers.readline().split()]
        if not size.isdigit():
            return None
        if int(size) > MAX_SEARCHED_FILE_BYTES:
            for done in range(0, int(size) + 1, 2**20):
                answers.read(min(2**20, int(size) + 1 - done))
            return b""
        content = answers.read(int(size) + 1)[:-1]
        return content if kind in (None, found.decode()) else None

    @cached_property
    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        process = subprocess.Popen(
            git_command("-C", self._files.checkout.root, "cat-file", "--batch"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=git_environment(),
            creationflags=creation_flags(),
        )
        weakref.finalize(self, _end, process)
        return cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:  # leaving closes the pipes and waits
        pass


class Snapshot:
    """The tree of one commit. It is listed only if someone asks for all its paths."""

    def __init__(self, past: Past, commit: str) -> None:
        self._past = past
        self.commit = commit
        self._ids: dict[str, str] | None = None

    def paths(self) -> list[str]:
        if self._ids is None:
            rows = self._past.git("ls-tree", "-rz", "--end-of-options", self.commit).split("\0")[:-1]
            self._ids = {path: about[12:] for about, _, path in (row.partition("\t") for row in rows)}
        return list(self._ids)

    def has(self, path: str) -> bool:
        return path in (self._ids or ()) or self._past.read(f"{self.commit}:{path}") is not None

    def content(self, path: str) -> bytes:
        name = f"{self.commit}:{path}" if self._ids is None else self._ids.get(path, "")
        return self._past.blob(name) if name and not is_secret_file(path) else b""
