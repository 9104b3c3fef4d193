"""A checkout's history. Hooks never import this module."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ember_core.git.checkout import Checkout
from ember_core.git.run import git_bytes

TIMEOUT_SECONDS = 60
_LOG = ("log", "--no-merges", "--no-show-signature", "--no-renames", "-z")
_FORMAT = (
    "--format=%x00%x00%H%x00%an %x00%at%x00%s %x00%b "  # spaces keep an empty field from ending a record
)


@dataclass(frozen=True)
class Commit:
    sha: str
    author: str
    time: float  # seconds since the epoch
    subject: str
    body: str
    files: tuple[str, ...]  # of the paths asked about, if any were

    def report(self) -> dict[str, Any]:
        return {**asdict(self), "files": list(self.files)}


class History:
    """Questions to git. Outside git, without git, or about an unknown commit, the answer is empty."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def log(
        self, paths: Sequence[str] = (), *, limit: int = 50, after: str | None = None, saying: str = ""
    ) -> list[Commit]:
        """Commits that touch `paths` and came `after` a commit, newest first and without merges.

        `saying` is an extended regular expression that their messages must match, in any case.
        """
        span = f"{after}..HEAD" if after else "HEAD"
        grep = ("-E", "-i", f"--grep={saying}") if saying else ()
        options = (f"--max-count={limit}", "--name-only", _FORMAT, *grep)
        printed = self._text(*_LOG, *options, "--end-of-options", span, "--", *paths)
        return [_commit(record.strip("\0")) for record in printed.split("\0\0") if record.strip("\0")]

    def resolve(self, revision: str) -> str | None:
        """The commit that a branch, tag or abbreviation names."""
        printed = self._text("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return printed.strip() or None

    def file_at(self, commit: str, path: str) -> bytes | None:
        """A file's content in a commit."""
        return self._run("cat-file", "blob", "--end-of-options", f"{commit}:{path}")

    def _text(self, *arguments: str) -> str:
        return (self._run(*arguments) or b"").decode(errors="replace")

    def _run(self, *arguments: str) -> bytes | None:
        checkout = self._checkout
        return git_bytes(checkout.root, *arguments, timeout=TIMEOUT_SECONDS) if checkout.is_git else None


def _commit(record: str) -> Commit:
    sha, author, time, subject, body, *files = record.split("\0")
    paths = tuple(filter(None, (name.removeprefix("\n") for name in files)))
    return Commit(sha, author.strip(), float(time or 0), subject.strip(), body.strip(), paths)
