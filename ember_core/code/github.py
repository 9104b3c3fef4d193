"""Shallow copies of public GitHub repositories, kept in the data folder to be explored."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from ember_core.code.views import Repository
from ember_core.errors import EmberError
from ember_core.git.checkout import find_checkout
from ember_core.git.run import git_command
from ember_core.process import creation_flags, end_group
from ember_core.settings.paths import private_folder
from ember_core.text.clean import one_line

ORIGIN = "https://github.com"
CLONE_SECONDS = 300
MAX_CLONE_BYTES = 2 * 2**30
MAX_NAME = 180

_NAME = re.compile(
    r"(?P<owner>[A-Za-z0-9][\w-]{0,38})/(?P<repo>(?!\.\.?(?:/|$))[\w.-]{1,100}?)"
    r"(?:\.git|/tree/(?P<branch>(?!.*\.\.)\w[\w.+@-]*(?:/\w[\w.+@-]*)*))?/?",
    re.ASCII,
)
_URL = re.compile(r"(?i:https://github\.com/)(.*)")
# What git needs to reach the network. Nothing else is passed on, so no token or setting of the user's is.
_PASSED_ON = (
    "PATH",
    "SYSTEMROOT",
    "TMPDIR",
    "SSL_CERT_",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_EXEC_PATH",
)


def load_repository(home: str, url: str, waiting: Callable[[], None] = lambda: None) -> str:
    """Clone the repository at `url` afresh and return its name. A failure leaves any earlier copy.

    `waiting` is called while git runs, and may raise to stop it.
    """
    match = _URL.fullmatch(url.strip())
    repository, branch = _parse(match[1] if match else "")
    name = _name(repository, branch)
    target = Path(repository_folder(home, name))
    _remove_abandoned_clones(target.parent)
    scratch = Path(tempfile.mkdtemp(prefix=".clone-", dir=private_folder(home, "code", "github")))
    try:
        _clone(repository, branch, scratch, waiting)
        if target.exists():
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
    except OSError as error:
        raise EmberError(
            f"Could not load {name}: {error.strerror}. Is git installed, and the disk writable?"
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return name


def repository_folder(home: str, name: str) -> str:
    """Where the repository with this name or URL is kept, if it is loaded."""
    match = _URL.fullmatch(name.strip())
    canonical = _name(*_parse(match[1] if match else name.strip()))
    return os.path.join(home, "code", "github", quote(canonical, safe=""))


def list_repositories(home: str) -> list[Repository]:
    """The loaded repositories, by name."""
    folders = sorted(Path(home, "code", "github").glob("[!.]*"))
    return [
        {"name": name, "url": f"https://github.com/{name}", "commit": find_checkout(folder).commit}
        for folder in folders
        if (name := unquote(folder.name))
    ]


def _remove_abandoned_clones(folder: Path) -> None:
    for scratch in folder.glob(".clone-*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > 2 * CLONE_SECONDS:
                shutil.rmtree(scratch)


def _parse(name: str) -> tuple[str, str | None]:
    match = _NAME.fullmatch(name) if len(quote(name, safe="", errors="replace")) <= MAX_NAME else None
    if not match:
        raise EmberError(
            "Only a public GitHub repository can be loaded: give https://github.com/OWNER/REPO "
            "or https://github.com/OWNER/REPO/tree/BRANCH."
        )
    return f"{match['owner']}/{match['repo']}".lower(), match["branch"]


def _name(repository: str, branch: str | None) -> str:
    return f"{repository}/tree/{branch}" if branch else repository


def _clone(repository: str, branch: str | None, scratch: Path, waiting: Callable[[], None]) -> None:
    settings = {
        "protocol.allow": "never",
        f"protocol.{ORIGIN.partition(':')[0]}.allow": "always",
        "core.hooksPath": os.devnull,
        "credential.helper": "",
    }
    command = git_command(*(part for name, value in settings.items() for part in ("-c", f"{name}={value}")))
    command += ["clone", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--template="]
    command += [f"--branch={branch}"] if branch else []
    with (scratch / "log").open("wb") as log:
        git = subprocess.Popen(
            [*command, "--", f"{ORIGIN}/{repository}", "new"],
            cwd=scratch,
            env=_environment(scratch),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=creation_flags(),
        )
    try:
        _supervise(git, scratch, repository, waiting)
    finally:
        end_group(git)
    if git.returncode:
        said = (scratch / "log").read_text(errors="replace")
        raise EmberError(f"Could not clone {repository}. {_explained(said, branch)}")


def _explained(said: str, branch: str | None) -> str:
    """GitHub hides a missing repository behind a request to sign in, which git reports as a missing user name."""
    if "Remote branch" in said:
        return f"It has no branch {branch}."
    if re.search(r"read Username|not found|does not appear to be|Authentication failed", said):
        return (
            "It does not exist, or is private. Clone a private one yourself and run `ember code index` there."
        )
    advice = (
        "GitHub could not be reached. Check the connection." if "unable to access" in said else "Try again."
    )
    return f"{advice} ({one_line(said, 200)})"


def _environment(scratch: Path) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if k.startswith(_PASSED_ON) or k.lower().endswith("_proxy")}
    isolated = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0"}
    return {**kept, **isolated, "HOME": str(scratch), "GIT_CEILING_DIRECTORIES": str(scratch.parent)}


def _supervise(
    git: subprocess.Popen[bytes], scratch: Path, repository: str, waiting: Callable[[], None]
) -> None:
    deadline, problem = time.monotonic() + CLONE_SECONDS, None
    while git.returncode is None and not problem:
        with suppress(subprocess.TimeoutExpired):
            git.wait(min(0.5, CLONE_SECONDS))
        waiting()
        if _size(scratch) > MAX_CLONE_BYTES:
            problem = f"is larger than {MAX_CLONE_BYTES // 2**20:,} MB"
        elif git.returncode is None and time.monotonic() > deadline:
            problem = f"did not arrive within {CLONE_SECONDS} seconds"
    if problem:
        raise EmberError(f"{repository} {problem}. Clone it yourself and run `ember code index` there.")


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # git renames its temporary files
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
