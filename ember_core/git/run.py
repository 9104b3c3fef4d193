"""The one way to run git: without a prompt, a lock or the network, and within a time limit."""

import os

from ember_core.process import find_program, output_of

_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
# A partial clone fetches each object that it lacks. Older gits ignore the first variable, and fail by the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git_command(*arguments: str) -> list[str]:
    """Raises FileNotFoundError if git is not installed."""
    return [find_program("git"), "-c", "core.fsmonitor=false", *arguments]


def git_environment(*, online: bool = False) -> dict[str, str]:
    """An environment in which git reads the folder it is started in, takes no lock and asks nothing."""
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    return {**kept, **_QUIET, **({} if online else _OFFLINE)}


def git_bytes(root: str, *arguments: str, timeout: float = 2.0) -> bytes | None:
    """What git printed, or None if it is missing, failed or ran out of time."""
    try:
        return output_of(git_command("-C", root, *arguments), git_environment(), timeout)
    except (OSError, ValueError):
        return None


def run_git(root: str, *arguments: str, timeout: float = 2.0) -> str | None:
    """The same as text."""
    printed = git_bytes(root, *arguments, timeout=timeout)
    return None if printed is None else printed.decode("utf-8", "replace")
