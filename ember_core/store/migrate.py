"""Bringing a database up to date. Its format version is the number of migrations applied."""

import time
from contextlib import closing, suppress
from pathlib import Path

import apsw

from ember_core.errors import StoreError
from ember_core.settings.paths import NOTICE_FILE, private_folder, write_text
from ember_core.store import STORE_FILE
from ember_core.store.disks import is_safe_for_wal
from ember_core.store.safeguards import fill_new, keep_after_migration
from ember_core.store.snapshot import snapshot
from ember_core.text.rules import rule_strength


def migrate(db: apsw.Connection, steps: list[str], *, back_up: bool = True) -> None:
    """Apply the missing steps in one transaction, after a backup. Safe in many processes at once."""
    if not db.execute("PRAGMA user_version").get:
        _prepare_new(db)
    elif not is_safe_for_wal(Path(db.filename)):
        with suppress(apsw.BusyError):  # others have it open; the doctor tries again
            use_wal(db)
    with db:
        version = db.execute("PRAGMA user_version").get
        if version >= len(steps):
            return
        if version and back_up:
            _back_up(Path(db.filename), version)
        db.create_scalar_function("rule_strength", lambda *values: rule_strength(*map(str, values)), 2)
        for step in steps[version:]:
            db.execute(Path(step).read_text(encoding="utf-8")).fetchall()
        if not version:
            fill_new(db)
        db.execute(f"PRAGMA user_version = {len(steps)}")
    keep_after_migration(db)
    if not version:
        _tell_if_started_over(Path(db.filename))


def _tell_if_started_over(path: Path) -> None:
    if path.name == STORE_FILE and any(path.with_name("backups").glob("*.zip")):
        notice = "The store was missing or empty, so a new one was started. `ember doctor` names a backup."
        write_text(str(path.with_name(NOTICE_FILE)), notice)


def _prepare_new(db: apsw.Connection) -> None:
    if db.execute("SELECT count(*) FROM sqlite_schema, pragma_user_version WHERE user_version = 0").get:
        raise StoreError(
            f"{db.filename} is another program's database. Move it, or set EMBER_HOME elsewhere."
        )
    use_wal(db)


def use_wal(db: apsw.Connection) -> None:
    """Switch to write-ahead logging, on a disk that is known to be safe for it."""
    if not is_safe_for_wal(Path(db.filename)):
        db.execute("PRAGMA journal_mode = DELETE").fetchall()
        return
    for attempts_left in reversed(range(200)):
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except apsw.BusyError:  # SQLite does not apply the busy timeout to this switch
            if not attempts_left:
                raise
            time.sleep(0.01)


def _back_up(path: Path, version: int) -> None:
    name = f"{path.stem}-format-{version}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.db"
    with closing(apsw.Connection(str(path))) as reader:
        snapshot(reader, Path(private_folder(str(path.parent), "backups"), name))
