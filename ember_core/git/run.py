"""Short, time-limited git commands for the hooks, which cannot afford to import GitPython."""

import os

from ember_core.process import creation_flags

_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git_environment() -> dict[str, str]:
    """An environment in which git reads the folder it is started in, takes no lock and asks nothing."""
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    return {**kept, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}


def run_git(root: str, *arguments: str, timeout: float = 2.0) -> str | None:
    """What git printed, or None if it is missing, failed or ran out of time."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-C", root, "-c", "core.fsmonitor=false", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=git_environment(),
            timeout=timeout,
            creationflags=creation_flags(),
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode("utf-8", "replace")
