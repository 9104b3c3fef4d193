"""A consistent copy of a database that others may be writing."""

import os
from contextlib import closing
from pathlib import Path

import apsw


def snapshot(db: apsw.Connection, target: Path) -> None:
    """Copy `db` through SQLite to a single file of mode 0600, which appears whole or not at all."""
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=0o600)
        with closing(apsw.Connection(str(partial))) as copy:
            with copy.backup("main", db, "main") as backup:
                backup.step()  # all pages in one step, so that a writer cannot restart it
            copy.execute("PRAGMA journal_mode = DELETE").fetchall()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
