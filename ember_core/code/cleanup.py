"""Deleting what the index no longer needs. Summaries are kept elsewhere, and stay."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from ember_core.code.index import CodeIndex
from ember_core.code.versions import release_versions
from ember_core.errors import StoreError
from ember_core.text.times import DAY

ABANDONED_AFTER = 30 * DAY


def delete_index(index: CodeIndex) -> None:
    """Delete the repository's index."""
    index.close()
    _delete(Path(index.path))


def discard_if_damaged(index: CodeIndex) -> None:
    """Delete the index unless SQLite finds it sound."""
    with suppress(StoreError, apsw.CorruptError):
        if index.db.execute("PRAGMA quick_check(1)").get == "ok":
            return
    delete_index(index)


def drop_vanished_checkouts(index: CodeIndex) -> None:
    """Forget the worktrees that were removed."""
    db = index.db
    for checkout, root in list(db.execute("SELECT id, root FROM checkouts")):
        if not os.path.isdir(root):
            with db:
                held = list(db.execute("SELECT version FROM files WHERE checkout = ?", (checkout,)))
                db.execute("DELETE FROM checkouts WHERE id = ?", (checkout,))
                release_versions(db, [version for (version,) in held])


def drop_abandoned_indexes(index: CodeIndex) -> None:
    """Delete the long unused indexes of repositories that were moved or deleted."""
    for file in Path(index.path).parent.glob("*.db"):
        with suppress(OSError, apsw.Error):
            if time.time() - file.stat().st_mtime > ABANDONED_AFTER and not any(
                map(os.path.isdir, _roots(file))
            ):
                _delete(file)


def _roots(file: Path) -> list[str]:
    with closing(apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
        return [root for (root,) in db.execute("SELECT root FROM checkouts")]


def _delete(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
