"""Building the index, and catching it up before a view reads it."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from ember_core.code.cleanup import (
    delete_index,
    discard_if_damaged,
    drop_abandoned_indexes,
    drop_vanished_checkouts,
)
from ember_core.code.github import list_repositories, load_repository
from ember_core.code.index import CodeIndex, IndexBusyError, MissingIndexError, open_index
from ember_core.code.scan import apply_changes, find_changes
from ember_core.code.vectors import backlog, embed_backlog, inline_chunks
from ember_core.code.versions import index_summaries
from ember_core.code.views import Built, Totals
from ember_core.errors import EmberError
from ember_core.process import start_detached
from ember_core.project.project import Project
from ember_core.text.clean import counted

INLINE_SECONDS = 15  # that a view spends on files before it leaves the rest to the background
_PATIENCE_SECONDS = 3  # that a view waits for another process to finish with the files

T = TypeVar("T")
Progress = Callable[[str, int, int], None]  # stage, done, total


def build(
    index: CodeIndex, *, full: bool = False, wait: bool = False, progress: Progress | None = None
) -> Built:
    """Index what changed, or with `full` everything, then embed it. Searches work meanwhile.

    If the index is being built already, raises IndexBusyError or, with `wait`, follows that build.
    """
    started, report = time.monotonic(), progress or _ignore
    with _as_builder(index, wait, report):
        with index.lock("scan"):
            if full:
                discard_if_damaged(index)
            changes = find_changes(index, full=full)
            drop_vanished_checkouts(index)
            backlog(index)  # records the model now, so that a search need not write while this does
            changed, _ = apply_changes(index, changes, full=full, progress=partial(report, "files"))
            index_summaries(index, files_changed=True)
        _require_source(index)
        drop_abandoned_indexes(index)
        embedded = embed_backlog(index, partial(report, "vectors"))
    return {
        **totals(index),
        "changed": changed,
        "removed": len(changes.removed),
        "embedded": embedded,
        "seconds": round(time.monotonic() - started, 1),
    }


def caught_up(index: CodeIndex, read: Callable[[], T]) -> T:
    """What `read` gives after `catch_up`. It is tried early, and again only if the index then changes."""
    results: dict[int, T] = {}  # by the number of rows written until then

    def try_reading() -> None:
        if (written := index.db.total_changes()) not in results:
            results[written] = read()

    catch_up(index, meanwhile=try_reading)
    try_reading()
    return results[max(results)]


def catch_up(index: CodeIndex, *, meanwhile: Callable[[], None] | None = None) -> None:
    """Make the index match the working tree as far as a waiting user allows, and note what is left."""
    if index.is_snapshot:
        return
    if not index.builds and not index.exists:
        raise MissingIndexError(f"{index.checkout.root} has no code index yet. `ember code index` builds it.")
    backlog(index)
    is_complete = _catch_up_files(index, meanwhile)
    if is_complete:
        _require_source(index)
    else:
        index.note("Indexing is under way, so some files are not searched yet.")
    waiting = backlog(index)
    if is_complete and waiting <= inline_chunks(index):
        embed_backlog(index)
        return
    running = is_building(index)
    if index.builds and not running:
        start_detached("ember_core.code.background", index.project.home, index.checkout.root)
    if waiting:
        how = "They are being embedded." if running or index.builds else "`ember code index` embeds them."
        index.note(f"{counted(waiting, 'chunk')} can be found by keyword only for now. {how}")


def _catch_up_files(index: CodeIndex, meanwhile: Callable[[], None] | None) -> bool:
    changed = left = 0
    if changes := find_changes(index, meanwhile=meanwhile):
        try:
            with index.lock("scan").acquire(timeout=_PATIENCE_SECONDS if len(changes.touched) < 200 else 0):
                seconds = INLINE_SECONDS if index.builds else float("inf")
                changed, left = apply_changes(index, changes, deadline=time.monotonic() + seconds)
        except TimeoutError:
            return False
    index_summaries(index, files_changed=bool(changed))
    return not left


def is_building(index: CodeIndex) -> bool:
    """Whether some thread or process is in `build` for this repository."""
    try:
        with index.lock("build").acquire(timeout=0):
            return False
    except TimeoutError:
        return True


def totals(index: CodeIndex) -> Totals:
    """The checkout's root, and how many files and chunks it has in the index."""
    files = index.db.execute("SELECT count(version) FROM files WHERE checkout = ?", (index.id,)).get
    chunks = index.db.execute(f"SELECT count(*) FROM chunks WHERE {index.holds}").get
    return {"root": index.checkout.root, "files": files, "chunks": chunks}


@contextmanager
def loading(project: Project, url: str, waiting: Callable[[], None] = lambda: None) -> Iterator[CodeIndex]:
    """The index, still to be built, of a GitHub repository fetched afresh. If that fails, a new one is unloaded."""
    known = [each["name"] for each in list_repositories(project.home)]
    repo = load_repository(project.home, url, waiting)
    try:
        with open_index(project, repo) as index:
            yield index
    except Exception:
        if repo not in known:
            with suppress(IndexBusyError):
                unload(project, repo)
        raise


def unload(project: Project, repo: str) -> None:
    """Delete a loaded GitHub repository's copy and its index. Summaries are kept."""
    with open_index(project, repo) as index, _as_builder(index, False, _ignore):
        delete_index(index)
        shutil.rmtree(index.checkout.root)


def _ignore(stage: str, done: int, total: int) -> None:
    pass


@contextmanager
def _as_builder(index: CodeIndex, wait: bool, report: Progress) -> Iterator[None]:
    lock = index.lock("build")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.3)  # `is_building` holds it for a moment
        except TimeoutError:
            if not wait:
                raise IndexBusyError("The index is being built already. Searches work meanwhile.") from None
            chunks = index.db.execute("SELECT count(*) FROM chunks").get
            report("vectors", chunks - backlog(index), chunks)
    try:
        yield
    finally:
        lock.release()


def _require_source(index: CodeIndex) -> None:
    sql = "SELECT 1 FROM files WHERE checkout = ? AND version IS NOT NULL LIMIT 1"
    if not index.db.execute(sql, (index.id,)).get:
        raise EmberError(
            f"{index.repo or index.checkout.root} has no source files to index. "
            "`ember code status` shows what was left out, and why."
        )
