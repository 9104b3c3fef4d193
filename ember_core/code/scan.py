"""Which files of a checkout belong in the index, and bringing it up to date in steps that survive a kill."""

from __future__ import annotations

import math
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from ember_core.code.index import SITE_MARK, CodeIndex
from ember_core.code.parsing import Reading
from ember_core.code.source import ContentReason, read_file
from ember_core.code.versions import parsed_hashes, release_versions, store_version
from ember_core.code.workers import read_all
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout, find_checkout
from ember_core.git.run import run_git
from ember_core.syntax.roles import ROLES, SKIPPED_FOLDERS, role_of, skip_reason
from ember_core.text.times import now

MAX_FILES = 200_000
LISTING_SECONDS = 60
UNSETTLED = 0  # the stamp of a file so new that another write could leave the same times
_SETTLING_NS = 2 * 10**9
_STEP_SECONDS = 0.5  # of work in one transaction
_PAUSE_SECONDS = 0.01  # in which another writer can get its turn
_MEMORY_FOLDERS = frozenset({".ember", ".specstory"})

Reason = (
    ContentReason
    | Literal["dependency", "lock", "deep", "emberignore", "memory", "link", "submodule", "worktree"]
    | Literal["gitignore", "untracked", "hidden"]
)
Ignores = Callable[[str], bool | None]  # None where no pattern speaks of the path


class Listing(NamedTuple):
    """The paths to read, and those that their names rule out. A folder's path ends in a slash."""

    kept: frozenset[str]
    left_out: Mapping[str, Reason]


class Changes(NamedTuple):
    """The files that may differ from what is indexed, with their stamps, and those that are gone."""

    touched: dict[str, int]
    removed: list[str]

    def __bool__(self) -> bool:
        return bool(self.touched or self.removed)


def holds_home(checkout: Checkout) -> bool:
    """Whether this is a repository of dotfiles or the like, around which lies all that the user has."""
    return Path.home().resolve().is_relative_to(checkout.root)


def list_files(checkout: Checkout) -> Listing:
    """The checkout's files, with those of the clones inside it. What git ignores is not listed at all."""
    root, left_out = checkout.root, dict[str, Reason]()
    if checkout.is_git:
        paths = _known_to_git(checkout, left_out)
    elif holds_home(checkout) or root == os.path.dirname(root):
        raise EmberError(f"{root} is not a project's folder. Change to the project that you want indexed.")
    else:
        walked = _walk(checkout, "", [_ignores(_patterns(checkout, ".emberignore"), "")], left_out)
        paths = "\0".join(islice(walked, 2 * MAX_FILES + 1))
    listing = sort_out(checkout, paths)
    return Listing(listing.kept, {**listing.left_out, **left_out})


def sort_out(checkout: Checkout, paths: str) -> Listing:
    """Which of the paths, with NULs between them, are to be read."""
    return _sorted_out(paths, _patterns(checkout, ".emberignore"))


@lru_cache(maxsize=4)  # a server lists the same files before every search
def _sorted_out(listed: str, emberignore: str) -> Listing:
    ignores, paths = _ignores(emberignore, ""), set(listed.split("\0")) - {""}
    sites = tuple(path.removesuffix(SITE_MARK) for path in paths if path.endswith(f"/{SITE_MARK}"))

    def reason(path: str) -> Reason | None:
        if path.startswith(sites):
            return "generated"
        if not _MEMORY_FOLDERS.isdisjoint(path.split("/")) or path.endswith(".aider.chat.history.md"):
            return "memory"
        return skip_reason(path) or ("emberignore" if ignores(path) else None)

    left_out = {path: why for path in paths if (why := reason(path))}
    if len(paths) - len(left_out) > MAX_FILES:
        raise EmberError(f"There are more than {MAX_FILES:,} files here. Leave some out in .emberignore.")
    return Listing(frozenset(paths - left_out.keys()), left_out)


def _known_to_git(checkout: Checkout, left_out: dict[str, Reason], prefix: str = "") -> str:
    which = "-c" if holds_home(checkout) else "-co"
    listed = run_git(checkout.root, "ls-files", "-z", which, "--exclude-standard", timeout=LISTING_SECONDS)
    if listed is None:
        raise EmberError(
            f"git cannot list the files of {checkout.root}. Check that `git status` works there."
        )
    if not prefix and "/\0" not in listed:
        return listed
    paths = []
    for path in filter(None, listed.split("\0")):
        if not path.endswith("/") or skip_reason(path):  # git lists a repository inside this one as a folder
            paths.append(prefix + path)
        elif (inner := find_checkout(os.path.join(checkout.root, path))).common_dir == checkout.common_dir:
            left_out[prefix + path] = "worktree"
        else:
            try:
                paths.append(_known_to_git(inner, left_out, prefix + path))
            except EmberError:
                left_out[prefix + path] = "unreadable"
    return "\0".join(paths)


def _walk(
    checkout: Checkout, folder: str, outer: list[Ignores], left_out: dict[str, Reason]
) -> Iterator[str]:
    """What git would list, for a folder outside git. The last of the `outer` rules is .emberignore."""
    rules = [_ignores(_patterns(checkout, f"{folder}.gitignore"), folder), *outer]
    try:
        with os.scandir(os.path.join(checkout.root, folder)) as entries:
            names = [e.name + ("/" if e.is_dir(follow_symlinks=False) else "") for e in entries]
    except OSError:
        left_out[folder] = "unreadable"
        return
    for name in names:
        path = folder + name
        if not name.isprintable():
            left_out[path.encode("utf-8", "replace").decode()] = "unreadable"
        elif next((verdict for rule in rules if (verdict := rule(path)) is not None), False):
            left_out[path] = "emberignore" if rules[-1](path) else "gitignore"
        elif not name.endswith("/") or name[:-1] in SKIPPED_FOLDERS or skip_reason(path) == "deep":
            yield path
        elif name.startswith("."):
            left_out[path] = "hidden"
        else:
            yield from _walk(checkout, path, rules, left_out)


def _patterns(checkout: Checkout, path: str) -> str:
    source = read_file(checkout, path)
    return source.text if source else ""


def _ignores(patterns: str, folder: str) -> Ignores:
    if not patterns:
        return lambda path: None
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(patterns.splitlines())
    except ValueError as error:
        raise EmberError(f"An ignore file in {folder or 'the top folder'} is invalid: {error}") from error
    return lambda path: spec.check_file(path.removeprefix(folder)).include


def stamps(checkout: Checkout, paths: Iterable[str]) -> dict[str, int]:
    """For each of the paths that is a regular file, a number that changes when the file may have."""
    found, moment = {}, time.time_ns()
    root = os.path.join(checkout.root, "")
    for path in paths:
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            settled = abs(moment - status.st_mtime_ns) > _SETTLING_NS
            stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
            found[path] = stamp if settled else UNSETTLED
    return found


def find_changes(
    index: CodeIndex, *, full: bool = False, meanwhile: Callable[[], None] | None = None
) -> Changes:
    """What differs, by the files' times and sizes. With `full`, every file counts as touched.

    If no known file has changed, `meanwhile` is called while git still looks for new ones.
    """
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(list_files, index.checkout)
        known = dict(index.db.execute("SELECT path, stamp FROM files WHERE checkout = ?", (index.id,)))
        current = stamps(index.checkout, known)
        if meanwhile and known and current == known and UNSETTLED not in current.values():
            meanwhile()
    listed = listing.result().kept
    for path in known.keys() - listed:
        current.pop(path, None)
    current |= stamps(index.checkout, listed - known.keys())
    touched = {
        path: stamp
        for path, stamp in current.items()
        if full or stamp == UNSETTLED or known.get(path) != stamp
    }
    return Changes(touched, list(known.keys() - current.keys()))


def apply_changes(
    index: CodeIndex,
    changes: Changes,
    *,
    full: bool = False,
    deadline: float = math.inf,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[int, int]:
    """Index the touched files, source first, until `deadline`. Returns how many had changed, and are left."""
    db, changed, left = index.db, 0, len(changes.touched)
    with db:
        for path in changes.removed:
            sql = "DELETE FROM files WHERE checkout = ? AND path = ? RETURNING version"
            release_versions(db, [db.execute(sql, (index.id, path)).get])
    paths = sorted(changes.touched, key=lambda path: (ROLES.index(role_of(path)), path))
    jobs = [(path, [] if full else parsed_hashes(db, path)) for path in paths]
    with closing(read_all(index.checkout, jobs)) as readings:
        while left and time.monotonic() < deadline:
            step_ends = time.monotonic() + _STEP_SECONDS
            with db:
                for file in readings:
                    changed += _record(index, file, changes.touched[file.path])
                    left -= 1
                    if time.monotonic() >= step_ends:
                        break
            time.sleep(_PAUSE_SECONDS if left else 0)
            if progress:
                progress(len(paths) - left, len(paths))
    if not left:
        sql = "UPDATE checkouts SET indexed_at = ?, head = ? WHERE id = ?"
        db.execute(sql, (now(), index.checkout.commit, index.id))
    return changed, left


def _record(index: CodeIndex, file: Reading, stamp: int) -> bool:
    db, place = index.db, (index.id, file.path)
    old = db.execute("SELECT version FROM files WHERE checkout = ? AND path = ?", place).get
    new = None if file.reason else store_version(db, file)
    db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", (*place, stamp, new, file.reason))
    release_versions(db, [old])
    return new != old or file.parsed is not None


def count_differing(index: CodeIndex, changes: Changes) -> int:
    """How many of the changes are changes of content, found without writing anything."""
    sql = "SELECT hash FROM files f JOIN versions ON id = version WHERE checkout = ? AND f.path = ?"
    differing = len(changes.removed)
    for path in changes.touched:
        source = read_file(index.checkout, path)
        content = source.hash if source and not source.skip_reason else None
        differing += content != index.db.execute(sql, (index.id, path)).get
    return differing
