"""The marks by which a repository is recognised after a move, and in another clone."""

import os
import sys

from ember_core.git.checkout import Checkout
from ember_core.git.run import run_git
from ember_core.settings.paths import read_text


def location(checkout: Checkout) -> str:
    """The folder that all of a repository's worktrees share."""
    return checkout.common_dir or checkout.root


def birthmark(folder: str) -> str:
    """A value that moves with a git directory and differs for a new one at the same path.

    Git writes `description` once, at init. Its time tells apart two files that got the same inode.
    """
    try:
        status = os.stat(os.path.join(folder, "description"))
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def origin(checkout: Checkout) -> str | None:
    """How it began: the first commit on the first-parent line, or a plain folder's birth. Starts git."""
    if not checkout.is_git:
        return _folder_birth(checkout.root)
    if not checkout.commit:
        return None
    return (
        run_git(checkout.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD") or ""
    ).strip() or None


def _folder_birth(folder: str) -> str | None:
    """The inode and its time of creation. An inode alone is given to the next folder once this one is deleted."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    born = _linux_birth(folder) if sys.platform == "linux" else getattr(status, "st_birthtime", None)
    return f"folder:{status.st_ino}:{born}" if born else None


def _linux_birth(folder: str) -> str | None:
    """Python's `os.stat` does not give this on Linux."""
    import ctypes

    at_cwd, wants_birth, birth = -100, 0x800, slice(80, 92)  # see statx(2)
    statx, result = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if not statx or statx(at_cwd, os.fsencode(folder), 0, wants_birth, result):
        return None
    return result.raw[birth].hex() if int.from_bytes(result.raw[:4], sys.byteorder) & wants_birth else None


def rename_mark(checkout: Checkout) -> str | None:
    """A value that changes when a branch is renamed, and seldom otherwise: git moves its log through there."""
    for name in ("logs/refs", "reftable/tables.list") if checkout.common_dir else ():
        try:
            return str(os.stat(os.path.join(location(checkout), name)).st_mtime_ns)
        except OSError:
            continue
    return None


def remote_urls(checkout: Checkout) -> dict[str, str]:
    """Each remote's address as it is written, which may hold a password. `remotes.remote` gives a name to store."""
    config = (checkout.common_dir and read_text(os.path.join(checkout.common_dir, "config"))) or ""
    urls: dict[str, str] = {}
    name = None
    for line in map(str.strip, config.encode("utf-8", "replace").decode().splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            name = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif name and key.strip().lower() == "url":
            urls.setdefault(name, value.strip().strip('"'))
    return urls
