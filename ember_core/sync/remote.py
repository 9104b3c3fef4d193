"""The git remote: a flat folder of files on one branch, read and written through a bare copy in the data folder.

There is no working tree and no merge. A push that comes second is refused, and its commit is made again.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from ember_core.errors import EmberError
from ember_core.git.run import git_command, git_environment
from ember_core.process import creation_flags, end_group
from ember_core.settings.paths import private_folder
from ember_core.text.prompts import captured

BRANCH = "refs/heads/main"
COPY = "sync"  # in the data folder. It can be deleted at any time.
TIMEOUT = 120.0
_SETTINGS = (f"core.hooksPath={os.devnull}", "gc.auto=200", "gc.autoDetach=false", "gc.pruneExpire=now")
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Ember"), ("EMAIL", "ember@localhost"))
}
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}


class Remote:
    """Use it only while holding the sync lock. Git may ask for a password only if `may_prompt`."""

    def __init__(self, home: str, address: str, *, may_prompt: bool = False) -> None:
        self.address, self.home, self._may_prompt = address, home, may_prompt
        self._folder = Path(home, COPY)
        self._environment = git_environment(online=True) | _IDENTITY
        self._environment |= {"GIT_TERMINAL_PROMPT": "1"} if may_prompt else _NO_PROMPTS
        self._entries: dict[str, str] = {}  # each name's mode, type and id
        self._head: str | None = None

    def fetch(self) -> dict[str, str]:
        """Each file's name with the id of its present content."""
        self._prepare()
        heads = self._heads()
        if heads and BRANCH not in heads:
            raise EmberError(f"{self.address} has branches, but none called main. Name an empty repository.")
        self._head = heads.get(BRANCH)
        if self._head and self._head != self._local_head():
            self._git("fetch", "-q", "--depth=1", "--no-tags", "--", self.address, f"+{BRANCH}:{BRANCH}")
            self._head = self._local_head()
        listed = self._git("ls-tree", "-z", self._head).decode("utf-8", "replace") if self._head else ""
        self._entries = {
            name: entry for entry, _, name in (each.partition("\t") for each in listed.split("\0")) if name
        }
        return {name: entry.split()[2] for name, entry in self._entries.items()}

    def read(self, name: str) -> bytes:
        return self._git("cat-file", "blob", self._entries[name].split()[2])

    def push(self, files: Mapping[str, bytes], message: str) -> dict[str, str] | None:
        """Commit files on top of what was fetched, and return their ids. None if another machine was quicker."""
        ids = {name: self._line("hash-object", "-w", "--stdin", data=data) for name, data in files.items()}
        entries = self._entries | {name: f"100644 blob {blob}" for name, blob in ids.items()}
        tree = self._line(
            "mktree", "-z", data="".join(f"{e}\t{name}\0" for name, e in entries.items()).encode()
        )
        parent = ["-p", self._head] if self._head else []
        commit = self._line("commit-tree", "--no-gpg-sign", *parent, "-m", message, tree)
        try:
            self._git("push", "-q", "--no-signed", "--", self.address, f"{commit}:{BRANCH}")
        except EmberError:
            if self._heads().get(BRANCH) != self._head:
                return None
            raise
        self._git("update-ref", BRANCH, commit)
        self._head, self._entries = commit, entries
        self._git("gc", "--auto", "-q")
        return ids

    def forget_history(self) -> None:
        """Delete the copy's earlier commits, which hold what has been destroyed since."""
        (self._folder / "shallow").write_bytes(f"{self._head}\n".encode())
        self._git("gc", "-q", "--prune=now")

    def _prepare(self) -> None:
        """Make the copy, or clear the locks that a killed git left in it."""
        if not (self._folder / "ready").exists():
            drop_copy(self.home)
            private_folder(self.home, COPY)
            self._git("init", "-q", "--bare", "--template=")
            (self._folder / "ready").touch()
        for lock in (*self._folder.glob("*.lock"), *self._folder.glob("refs/heads/*.lock")):
            lock.unlink(missing_ok=True)
        chooses_ssh = self._environment.keys() & {"GIT_SSH", "GIT_SSH_COMMAND"}
        if not (self._may_prompt or chooses_ssh or self._line("config", "--default=", "core.sshCommand")):
            self._environment["GIT_SSH_COMMAND"] = "ssh -o BatchMode=yes"

    def _heads(self) -> dict[str, str]:
        lines = self._line("ls-remote", "--heads", "--", self.address).splitlines()
        return {name: commit for commit, _, name in (line.partition("\t") for line in lines)}

    def _local_head(self) -> str:
        return self._line("for-each-ref", "--format=%(objectname)", BRANCH)

    def _line(self, *arguments: str, data: bytes = b"") -> str:
        return self._git(*arguments, data=data).decode("utf-8", "replace").strip()

    def _git(self, command: str, *arguments: str, data: bytes = b"") -> bytes:
        settings = [*_SETTINGS, *([] if self._may_prompt else ["credential.interactive=false"])]
        options = [f"--git-dir={self._folder}", *(part for each in settings for part in ("-c", each))]
        try:
            child = subprocess.Popen(
                git_command(*options, command, *arguments),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.home,
                env=self._environment,
                start_new_session=not self._may_prompt,  # without a terminal, ssh cannot ask either
                creationflags=0 if self._may_prompt else creation_flags(),
            )
        except FileNotFoundError:
            raise EmberError("Syncing needs git, which is not on PATH. Install it.") from None
        with child:
            try:
                output, errors = child.communicate(data, None if self._may_prompt else TIMEOUT)
            except subprocess.TimeoutExpired:
                raise EmberError(f"{self.address} did not answer within {TIMEOUT:.0f} seconds.") from None
            finally:
                if child.poll() is None:
                    child.kill() if self._may_prompt else end_group(child)
        if child.returncode:
            if command not in (
                "ls-remote",
                "push",
            ):  # the copy may be damaged, so the next sync makes a new one
                (self._folder / "ready").unlink(missing_ok=True)
            said = " ".join(captured(errors.decode("utf-8", "replace"), 300).split())
            raise EmberError(f"`git {command}` failed: {said}")
        return output


def sync_lock(home: str) -> FileLock:
    """A process that holds it may take it again."""
    return FileLock(os.path.join(home, "sync.lock"), mode=0o600, is_singleton=True)


def drop_copy(home: str) -> None:
    folder = Path(home, COPY)
    with sync_lock(home):
        (folder / "ready").unlink(missing_ok=True)
        for path in folder.glob("objects/*/*") if os.name == "nt" else ():
            path.chmod(0o600)  # Windows does not delete read-only files
        shutil.rmtree(folder, ignore_errors=True)
