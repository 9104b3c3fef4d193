"""Comparing the index with the working tree, and bringing it up to date in steps that survive a kill."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ember_core.code.index import CodeIndex
from ember_core.code.listing import UNSETTLED, list_files, stamps
from ember_core.code.source import read_file
from ember_core.code.versions import release_versions, store_version
from ember_core.syntax.roles import ROLES, role_of
from ember_core.text.times import now

_STEP_SECONDS = 0.5  # of work in one transaction
_PAUSE_SECONDS = 0.01  # in which another writer can get its turn


class Changes(NamedTuple):
    """The files that may differ from what is indexed, with their stamps, and those that are gone."""

    touched: dict[str, int]
    removed: list[str]

    def __bool__(self) -> bool:
        return bool(self.touched or self.removed)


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
    for path in known.keys() - listing.result():
        current.pop(path, None)
    current |= stamps(index.checkout, listing.result() - known.keys())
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
    db, changed = index.db, 0
    waiting = deque(sorted(changes.touched, key=lambda path: (ROLES.index(role_of(path)), path)))
    with db:
        for path in changes.removed:
            sql = "DELETE FROM files WHERE checkout = ? AND path = ? RETURNING version"
            release_versions(db, [db.execute(sql, (index.id, path)).get])
    while waiting and time.monotonic() < deadline:
        step_ends = time.monotonic() + _STEP_SECONDS
        with db:
            while waiting:
                path = waiting.popleft()
                changed += _index_file(index, path, changes.touched[path], full)
                if time.monotonic() >= step_ends:
                    break
        time.sleep(_PAUSE_SECONDS if waiting else 0)
        if progress:
            progress(len(changes.touched) - len(waiting), len(changes.touched))
    if not waiting:
        sql = "UPDATE checkouts SET indexed_at = ?, head = ? WHERE id = ?"
        db.execute(sql, (now(), index.checkout.commit, index.id))
    return changed, len(waiting)


def _index_file(index: CodeIndex, path: str, stamp: int, full: bool) -> bool:
    db, source = index.db, read_file(index.checkout, path)
    old = db.execute("SELECT version FROM files WHERE checkout = ? AND path = ?", (index.id, path)).get
    new = store_version(db, source, again=full) if source and source.is_worth_indexing else None
    db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", (index.id, path, stamp, new))
    release_versions(db, [old])
    return new != old or (full and new is not None)


def count_differing(index: CodeIndex, changes: Changes) -> int:
    """How many of the changes are changes of content, found without writing anything."""
    sql = "SELECT hash FROM files f JOIN versions ON id = version WHERE checkout = ? AND f.path = ?"
    differing = len(changes.removed)
    for path in changes.touched:
        source = read_file(index.checkout, path)
        content = source.hash if source and source.is_worth_indexing else None
        differing += content != index.db.execute(sql, (index.id, path)).get
    return differing
