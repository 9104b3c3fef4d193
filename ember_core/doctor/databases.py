"""Whether the store, the archive and the code index are sound, and how to recover one that is not."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from ember_core.archive.store import ARCHIVE_FILE
from ember_core.doctor.finding import Finding
from ember_core.errors import StoreError
from ember_core.store.connection import STORE_FILE, open_store, store_error, write_meta
from ember_core.text.clean import counted, one_line
from ember_core.text.times import age, now

LOCK_WAIT_MS = 5000


def check(home: str) -> Iterator[Finding]:
    """Check every page of every database, and commit one write to the store."""
    store = Path(home, STORE_FILE)
    if store.exists():
        yield _unsound("Store", store, _restore(store)) or _write_to_store(home)
    else:
        yield _no_store(store)
    if (archive := Path(home, ARCHIVE_FILE)).exists():
        fix = f"{_set_aside(archive)}, then run `ember import-history` to read your transcripts again."
        yield _unsound("Archive", archive, fix) or _sound("Archive", archive)
    for index in sorted(Path(home).glob("code*.db")):
        fix = f"{_set_aside(index)}, then run `ember code index`. It holds nothing that cannot be rebuilt."
        yield _unsound("Code index", index, fix) or _sound("Code index", index)
    if os.name == "posix" and store.exists() and Path(home).stat().st_mode & store.stat().st_mode & 0o077:
        yield Finding("Store", "note", "Other users can read your memories.", f"Run `chmod 700 {home}`.")


def open_untouched(path: Path) -> apsw.Connection:
    """A connection that neither creates nor upgrades the file, nor folds its log into it."""
    db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, True)
    db.set_busy_timeout(LOCK_WAIT_MS)
    return db


def _unsound(area: str, path: Path, fix: str) -> Finding | None:
    try:
        with closing(open_untouched(path)) as db:
            verdict = db.execute("PRAGMA integrity_check(1)").get
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
        verdict = str(error)
    except apsw.Error as error:
        return Finding(area, "fault", str(store_error(error, str(path))))
    if verdict == "ok":
        return None
    return Finding(area, "fault", f"{path} is damaged ({one_line(verdict, 120)}). It is left untouched.", fix)


def _write_to_store(home: str) -> Finding:
    try:
        with closing(open_store(home)) as db:
            db.set_busy_timeout(LOCK_WAIT_MS)
            with db:
                write_meta(db, "examined_at", now())
            active = db.execute("SELECT count(*) FROM memories WHERE status = 'active'").get
    except (StoreError, apsw.Error) as error:
        return Finding("Store", "fault", str(store_error(error, os.path.join(home, STORE_FILE))))
    return Finding(
        "Store", "ok", f"Sound and writable; {counted(active, 'active memory', 'active memories')}."
    )


def _no_store(store: Path) -> Finding:
    nearest = next(folder for folder in store.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        message = f"{store} cannot be created, since {nearest} is not a writable folder."
        return Finding("Store", "fault", message, "Set EMBER_HOME to a writable folder.")
    if _newest_backup(store):
        return Finding("Store", "note", f"{store} is gone, but it has backups.", _restore(store))
    return Finding("Store", "note", "There is no store yet.", "`ember install-hooks` creates it.")


def _sound(area: str, path: Path) -> Finding:
    return Finding(area, "ok", f"Sound; {path.stat().st_size / 1e6:,.1f} MB.")


def _restore(store: Path) -> str:
    if backup := _newest_backup(store):
        return f"Run `ember restore {backup}`. That backup was made {age(backup.stat().st_mtime)}."
    return (
        f"No sound backup is in {store.parent / 'backups'}; for one kept elsewhere, run `ember restore FILE`."
        f" {_set_aside(store)} to start afresh; SQLite's `.recover` command may still read it."
    )


def _newest_backup(store: Path) -> Path | None:
    """The newest copy of the store that is itself sound."""
    copies = sorted(store.parent.glob(f"backups/{store.stem}-*.db"), key=os.path.getmtime, reverse=True)
    return next((copy for copy in copies if not _unsound("", copy, "")), None)


def _set_aside(path: Path) -> str:
    return f"Move {path.name} and any {path.name}-wal and -shm out of {path.parent}"
