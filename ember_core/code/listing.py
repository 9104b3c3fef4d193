"""Which files of a checkout belong in the index, and a stamp of each that changes when it does."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ember_core.code.source import read_bytes
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout
from ember_core.git.run import run_git
from ember_core.syntax.roles import SKIPPED_FOLDERS, is_skipped

MAX_FILES = 200_000
LISTING_SECONDS = 60
UNSETTLED = 0  # the stamp of a file so new that another write could leave the same times
_SETTLING_NS = 2 * 10**9

Ignores = Callable[[str], bool | None]  # None where no pattern speaks of the path


def stamps(checkout: Checkout, paths: Iterable[str]) -> dict[str, int]:
    """A stamp for each of the paths that is a regular file."""
    found, now = {}, time.time_ns()
    root = os.path.join(checkout.root, "")
    for path in paths:
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            settled = abs(now - status.st_mtime_ns) > _SETTLING_NS
            stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
            found[path] = stamp if settled else UNSETTLED
    return found


def list_files(checkout: Checkout) -> frozenset[str]:
    """The paths that are neither ignored nor skipped by name."""
    root = checkout.root
    holds_home = Path.home().resolve().is_relative_to(root)
    if checkout.is_git:
        which = "-c" if holds_home else "-co"  # around a repository of dotfiles lies all that the user has
        listing = run_git(root, "ls-files", "-z", which, "--exclude-standard", timeout=LISTING_SECONDS)
        if listing is None:
            raise EmberError(f"git cannot list the files of {root}. Check that `git status` works there.")
        return _kept(listing, _patterns(checkout, ".emberignore"))
    if holds_home or root == os.path.dirname(root):
        raise EmberError(f"{root} is not a project's folder. Change to the project that you want indexed.")
    emberignore = _patterns(checkout, ".emberignore")
    walked = (path for path in _walk(checkout, "", [_ignores(emberignore, "")]) if not is_skipped(path))
    return _kept("\0".join(islice(walked, MAX_FILES + 1)), emberignore)


@lru_cache(maxsize=4)  # a server lists the same files before every search
def _kept(listing: str, emberignore: str) -> frozenset[str]:
    ignores = _ignores(emberignore, "")
    paths = frozenset(
        path for path in listing.split("\0") if path and not is_skipped(path) and not ignores(path)
    )
    if len(paths) > MAX_FILES:
        raise EmberError(f"There are more than {MAX_FILES:,} files here. Leave some out in .emberignore.")
    return paths


def _patterns(checkout: Checkout, path: str) -> str:
    return (read_bytes(checkout, path) or b"").decode("utf-8-sig", "replace")


def _ignores(patterns: str, folder: str) -> Ignores:
    if not patterns:
        return lambda path: None
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(patterns.splitlines())
    except ValueError as error:
        raise EmberError(f"An ignore file in {folder or 'the top folder'} is invalid: {error}") from error
    return lambda path: spec.check_file(path.removeprefix(folder)).include


def _walk(checkout: Checkout, folder: str, outer: list[Ignores]) -> Iterator[str]:
    """What git would list, for a folder outside git. Hidden folders are left out too."""
    rules = [_ignores(_patterns(checkout, f"{folder}.gitignore"), folder), *outer]
    try:
        with os.scandir(os.path.join(checkout.root, folder)) as entries:
            names = [e.name + ("/" if e.is_dir(follow_symlinks=False) else "") for e in entries]
    except OSError:
        return
    for name in filter(str.isprintable, names):
        if next((verdict for rule in rules if (verdict := rule(folder + name)) is not None), False):
            continue
        if not name.endswith("/"):
            yield folder + name
        elif not name.startswith(".") and name[:-1] not in SKIPPED_FOLDERS:
            yield from _walk(checkout, folder + name, rules)
