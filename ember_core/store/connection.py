"""Opening Ember's SQLite files."""

from __future__ import annotations

import os

import apsw

from ember_core.errors import StoreError
from ember_core.settings.paths import UPGRADE_MARK, private_folder
from ember_core.store import ARCHIVE_FILE as ARCHIVE_FILE
from ember_core.store import STORE_FILE as STORE_FILE
from ember_core.store import WAIT_MS as WAIT_MS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

STORE_MIGRATIONS = os.path.join(os.path.dirname(__file__), "migrations")
FORMAT_OF_0_1 = 6
HOOK_WAIT_MS = 250
_HOOK_WAL_BYTES = 512 * 1024


class OutdatedStoreError(StoreError):
    """The store needs a migration, which a hook leaves to the worker."""


def open_store(home: str, *, hook: bool = False) -> apsw.Connection:
    """The memory store, created if missing. `with db:` is an immediate transaction."""
    return open_database(home, STORE_FILE, STORE_MIGRATIONS, hook=hook)


def open_database(
    home: str, name: str, migrations: str, *, hook: bool = False, back_up: bool = True
) -> apsw.Connection:
    """A file in the data folder, brought up to the last of the SQL files in the folder `migrations`.

    For a hook the connection waits only briefly for locks, and refuses to migrate existing data.
    """
    path = os.path.join(private_folder(home), name)
    try:
        _create_private(path)
        db = apsw.Connection(path)
    except (OSError, apsw.Error) as error:
        raise store_error(error, path) from error
    try:
        _configure(db, hook)
        _require_current(db, migrations, hook, back_up)
    except (apsw.Error, StoreError) as error:
        db.close()
        raise store_error(error, path) from error
    return db


def _create_private(path: str) -> None:
    # Never open an existing database by hand: closing that descriptor would drop this process's locks.
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        pass


def _configure(db: apsw.Connection, hook: bool) -> None:
    db.transaction_mode = "IMMEDIATE"
    db.set_busy_timeout(HOOK_WAIT_MS if hook else WAIT_MS)
    # A checkpoint at every close would make each hook wait for the disk; `close_quickly` does one at times.
    db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, hook)
    db.execute(f"PRAGMA foreign_keys = ON; PRAGMA synchronous = {'NORMAL' if hook else 'FULL'}")
    if hook:  # it reads most pages once, and touching fresh memory costs more than reading them
        db.execute("PRAGMA cache_size = -256")


def _require_current(db: apsw.Connection, migrations: str, hook: bool, back_up: bool) -> None:
    steps = sorted(name for name in os.listdir(migrations) if name.endswith(".sql"))
    version = db.execute("PRAGMA user_version").get
    if version > len(steps):
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, True)
        raise StoreError(
            f"{db.filename} was written by a newer Ember (format {version}; this one reads up to "
            f"{len(steps)}) and is left untouched. Upgrade Ember."
        )
    if version < len(steps):
        if hook and version:
            raise OutdatedStoreError("The store is being upgraded in the background; recall resumes shortly.")
        from ember_core.store.migrate import migrate

        if migrations == STORE_MIGRATIONS and 0 < version <= FORMAT_OF_0_1:
            _create_private(os.path.join(os.path.dirname(db.filename), UPGRADE_MARK))
        migrate(db, [os.path.join(migrations, name) for name in steps], back_up=back_up)


def store_error(error: BaseException, path: str = "The store") -> StoreError:
    """A failure of SQLite or of the disk, worded with its fix."""
    if isinstance(error, StoreError):
        return error
    if isinstance(error, apsw.BusyError | apsw.LockedError):
        return StoreError(f"{path} is locked by another process. Try again when that has finished.")
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return StoreError(f"{path} is damaged and is left untouched. `ember doctor` says how to recover it.")
    if isinstance(error, apsw.FullError):
        return StoreError(f"{path} cannot be written: the disk is full. Free some space.")
    cause = error.strerror if isinstance(error, OSError) else error
    return StoreError(f"{path} cannot be used: {cause}. Check its folder's permissions and free space.")


def try_write(db: apsw.Connection, action: Callable[[], object], *, wait: bool = False) -> bool:
    """Run `action` in a transaction if the store can be written, at once or after the usual wait."""
    usual = db.execute("PRAGMA busy_timeout").get
    db.set_busy_timeout(usual if wait else 0)
    try:
        with db:
            action()
    except (apsw.BusyError, apsw.ReadOnlyError, apsw.FullError, apsw.IOError):
        return False
    finally:
        db.set_busy_timeout(usual)
    return True


def read_meta(db: apsw.Connection, name: str) -> Any:
    """A value of the store's own bookkeeping, or None."""
    return db.execute("SELECT value FROM meta WHERE name = ?", (name,)).get


def write_meta(db: apsw.Connection, name: str, value: apsw.SQLiteValue) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))


def empty_wal(db: apsw.Connection) -> bool:
    """Fold the WAL in and truncate it. False if another connection kept that from finishing."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").get[0]


def close_quickly(db: apsw.Connection) -> None:
    """Close a hook's connection. The next one replays the whole WAL, so a long one is folded in first."""
    try:
        if os.path.getsize(db.filename_wal) > _HOOK_WAL_BYTES:
            db.set_busy_timeout(0)
            empty_wal(db)
    except (OSError, apsw.Error):
        pass
    db.close()
