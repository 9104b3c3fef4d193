"""What has changed in a checkout since a baseline was taken."""

from __future__ import annotations

import os

from ember_core.git.run import run_git
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ember_core.git.checkout import Checkout

    class Baseline(TypedDict, total=False):
        """Empty for a session whose start was not seen."""

        commit: str | None
        reflog: int  # its length
        dirty: dict[str, str] | None  # each path's signature; None if unknown


STATUS_SECONDS = 1.5
MAX_DIRTY = 2000
MAX_COMMITS = 200
_HASHED_FILES, _HASHED_BYTES = 100, 256 * 1024
_REFLOG_BYTES = 2**20


class Commit:
    def __init__(self, sha: str, at: int, subject: str, paths: list[str]) -> None:
        self.sha, self.at, self.subject, self.paths = sha, at, subject, paths


def dirty_paths(checkout: Checkout) -> list[str] | None:
    """Modified, deleted and untracked files; None outside git, or if git did not say in time."""
    if not checkout.is_git:
        return None
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
    status = run_git(checkout.root, "status", *options, timeout=STATUS_SECONDS)
    return None if status is None else [line[3:] for line in status.split("\0") if line]


def take_baseline(checkout: Checkout) -> Baseline:
    """Where the checkout stands now. Starts one `git status`."""
    paths, dirty = dirty_paths(checkout), None
    if paths is not None and len(paths) <= MAX_DIRTY:
        dirty = {path: signature(checkout, path, hashed=at < _HASHED_FILES) for at, path in enumerate(paths)}
    reflog = _reflog(checkout)
    return {"commit": checkout.commit, "reflog": os.path.getsize(reflog) if reflog else 0, "dirty": dirty}


def signature(checkout: Checkout, path: str, *, hashed: bool = False) -> str:
    """A value that changes with the file: its size and time, or for a small one its hash. Empty if it is gone."""
    full = os.path.join(checkout.root, path)
    try:
        status = os.lstat(full)
        if hashed and status.st_size <= _HASHED_BYTES and status.st_mode & 0o170000 == 0o100000:
            with open(full, "rb") as file:
                return digest(file.read())
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def modified_at(checkout: Checkout, path: str) -> float | None:
    try:
        return os.lstat(os.path.join(checkout.root, path)).st_mtime
    except OSError:
        return None


def differs(checkout: Checkout, path: str, baseline: Baseline, taken_at: float) -> bool:
    """Whether a file that git reports as changed was not so already when the baseline was taken."""
    if (dirty := baseline.get("dirty")) is None:
        return (modified_at(checkout, path) or 0) >= taken_at
    before = dirty.get(path)
    return before is None or before != signature(checkout, path, hashed=":" not in before)


def commits_made(checkout: Checkout, baseline: Baseline, taken_at: float) -> list[Commit]:
    """Commits made in this checkout since the baseline, oldest first: not those pulled or switched to."""
    start, head = baseline.get("commit"), checkout.commit
    if not head or head == start:
        return []
    subjects = _subjects_committed(checkout, baseline["reflog"]) if "reflog" in baseline else None
    if subjects is not None and not subjects:
        return []
    options = (
        "--format=%x01%h %ct %s",
        "--name-only",
        "-z",
        "--no-merges",
        "--no-renames",
        "--no-show-signature",
    )
    span = f"{start}..{head}" if start else head
    since = int(taken_at) + (
        "commit" not in baseline
    )  # git counts whole seconds, and the time is all there is
    log = run_git(checkout.root, "log", *options, f"-{MAX_COMMITS}", f"--since=@{since}", span, "--")
    commits = []
    for record in reversed((log or "").split("\x01")[1:]):
        heading, *paths = record.replace("\0\n", "\0").split("\0")
        sha, at, subject = heading.split(" ", 2)
        if subjects is None or any(subject.startswith(known) for known in subjects):
            commits.append(Commit(sha, int(at), subject, list(filter(None, paths))))
    return commits


def _reflog(checkout: Checkout) -> str | None:
    path = checkout.git_dir and os.path.join(checkout.git_dir, "logs", "HEAD")
    return path if path and os.path.isfile(path) else None


def _subjects_committed(checkout: Checkout, offset: int) -> set[str] | None:
    """By subject, which survives a rebase. None where git keeps no reflog file."""
    if not (path := _reflog(checkout)):
        return None
    with open(path, "rb") as file:
        file.seek(offset if offset <= os.path.getsize(path) else 0)
        lines = file.read(_REFLOG_BYTES).decode("utf-8", "replace").split("\n")
    actions = [line.partition("\t")[2].partition(": ") for line in lines]
    return {
        subject for action, _, subject in actions if action.startswith(("commit", "cherry-pick", "revert"))
    }
