"""Whether the store, the archive and the code index are sound, and how to recover one that is not."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import apsw

from ember_core.code.index import FOLDER as INDEX_FOLDER
from ember_core.doctor import recovery
from ember_core.doctor.finding import Finding
from ember_core.errors import StoreError
from ember_core.store.backup import backups, lost_since
from ember_core.store.connection import ARCHIVE_FILE, STORE_FILE, open_store, store_error, write_meta
from ember_core.store.disks import is_safe_for_wal
from ember_core.store.migrate import use_wal
from ember_core.text.clean import counted, one_line
from ember_core.text.times import now

LOCK_WAIT_MS = 5000
_OTHERS = (
    ("Archive", ARCHIVE_FILE, recovery.for_archive),
    ("Code index", f"{INDEX_FOLDER}/*.db", recovery.for_code_index),
)


def check(home: str) -> Iterator[Finding]:
    """Check every page of every database, and commit one write to the store."""
    store = Path(home, STORE_FILE)
    if store.exists():
        yield _unsound("Store", store, recovery.for_store) or _write_to_store(home)
    else:
        yield _no_store(store)
    for area, pattern, fix in _OTHERS:
        paths = sorted(Path(home).glob(pattern))
        faults = [fault for path in paths if (fault := _unsound(area, path, fix))]
        yield from faults or ([_sound(area, paths)] if paths else [])
    yield from _on_shared_disk(
        [path for name in (STORE_FILE, ARCHIVE_FILE) if (path := Path(home, name)).exists()]
    )
    if os.name == "posix" and store.exists() and Path(home).stat().st_mode & store.stat().st_mode & 0o077:
        yield Finding("Store", "note", "Other users can read your memories.", f"Run `chmod 700 {home}`.")


def open_untouched(path: Path) -> apsw.Connection:
    """A connection that neither creates nor upgrades the file, nor folds its log into it."""
    db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, True)
    db.set_busy_timeout(LOCK_WAIT_MS)
    return db


def _unsound(area: str, path: Path, fix: Callable[[Path], str]) -> Finding | None:
    try:
        with closing(open_untouched(path)) as db:
            verdict = db.execute("PRAGMA integrity_check(1)").get
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
        verdict = str(error)
    except apsw.Error as error:
        return Finding(area, "fault", str(store_error(error, str(path))))
    if verdict == "ok":
        return None
    message = f"{path} is damaged ({one_line(verdict, 120)}). It is left untouched."
    return Finding(area, "fault", message, fix(path))


def _write_to_store(home: str) -> Finding:
    try:
        with closing(open_store(home)) as db:
            db.set_busy_timeout(LOCK_WAIT_MS)
            with db:
                write_meta(db, "examined_at", now())
            active = db.execute("SELECT count(*) FROM memories WHERE status = 'active'").get
            lost = next(((count, path) for path in backups(home) if (count := lost_since(db, path))), None)
    except (StoreError, apsw.Error) as error:
        return Finding("Store", "fault", str(store_error(error, os.path.join(home, STORE_FILE))))
    if lost:
        message = f"The store has lost {counted(lost[0], 'memory', 'memories')} that a backup holds."
        return Finding("Store", "fault", message, recovery.for_emptied_store(lost[1]))
    return Finding(
        "Store", "ok", f"Sound and writable; {counted(active, 'active memory', 'active memories')}."
    )


def _on_shared_disk(paths: list[Path]) -> Iterator[Finding]:
    """The data folder may have been moved to such a disk after it was made."""
    for path in paths:
        if not is_safe_for_wal(path):
            try:
                with closing(apsw.Connection(str(path))) as db:
                    if db.pragma("journal_mode") == "wal" and db.pragma("quick_check", 1) == "ok":
                        use_wal(db)
            except apsw.BusyError:
                message = f"{path} has a write-ahead log, which is not safe on this kind of disk."
                yield Finding("Store", "note", message, "Close your agents, then run `ember doctor` again.")
            except apsw.Error:
                continue  # reported above


def _no_store(store: Path) -> Finding:
    nearest = next(folder for folder in store.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        message = f"{store} cannot be created, since {nearest} is not a writable folder."
        return Finding("Store", "fault", message, "Set EMBER_HOME to a writable folder.")
    if recovery.newest_backup(store):
        return Finding("Store", "fault", f"{store} is gone, but it has backups.", recovery.for_store(store))
    return Finding("Store", "note", "There is no store yet.", "`ember install-hooks` creates it.")


def _sound(area: str, paths: list[Path]) -> Finding:
    return Finding(area, "ok", f"Sound; {sum(path.stat().st_size for path in paths) / 1e6:,.1f} MB.")
