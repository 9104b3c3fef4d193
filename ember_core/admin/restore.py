"""Restoring a backup. Nothing is replaced until the backup is known to be sound and the present is kept."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw

from ember_core.admin.purge import purge_everywhere
from ember_core.archive.store import open_archive
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout
from ember_core.memory import queries
from ember_core.project.project import Project
from ember_core.project.workspaces import Workspace
from ember_core.settings.load import load_settings
from ember_core.settings.paths import private_folder
from ember_core.store.backup import FILES, back_up, new_name, require_sound
from ember_core.store.connection import ARCHIVE_FILE, STORE_FILE, WAIT_MS, open_store
from ember_core.store.migrate import use_wal


class Restored(NamedTuple):
    restored: list[str]  # the names of the databases
    kept: list[str]  # where what they replaced now is


def restore_backup(home: str, backup: Path, confirm: Callable[[], None]) -> Restored:
    """Restore from `ember backup`'s file, or from a single database that a migration saved."""
    with tempfile.TemporaryDirectory(dir=private_folder(home, "backups"), prefix=".partial-") as scratch:
        names = _unpack(backup, Path(scratch))
        sound = tuple(name for name in FILES if _is_sound(Path(home, name)))
        _bring_up_to_date(scratch, Path(home, STORE_FILE) if STORE_FILE in sound else None, backup)
        if any(Path(home, name).exists() for name in names):
            confirm()
        kept = [back_up(home, label="before-restore", files=sound)] if sound else []
        for name in names:
            if name not in sound and Path(home, name).exists():
                kept.append(_set_aside(Path(home, name)))
            _copy(Path(scratch, name), Path(home, name))
    return Restored(names, list(map(str, kept)))


def _unpack(backup: Path, folder: Path) -> list[str]:
    backup.stat()
    try:
        if zipfile.is_zipfile(backup):
            with zipfile.ZipFile(backup) as bundle:
                names = [name for name in FILES if name in bundle.namelist()]
                bundle.extractall(folder, names)
        else:
            shutil.copyfile(backup, copy := folder / "copy")
            with closing(apsw.Connection(str(copy))) as db:
                tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
            names = [
                name for name, table in ((STORE_FILE, "memories"), (ARCHIVE_FILE, "turns")) if table in tables
            ][:1]
            copy.rename(folder / "".join(names or ["unknown"]))
        for name in names:
            require_sound(folder / name)
    except (zipfile.BadZipFile, zlib.error, EOFError, apsw.CorruptError, apsw.NotADBError):
        names = []
    if not names:
        raise EmberError(f"{backup} is not a backup of Ember's, or is damaged. Nothing was changed.")
    return names


def _bring_up_to_date(scratch: str, present: Path | None, backup: Path) -> None:
    """Migrate the copies, which also refuses a newer format, and purge again what was purged since."""
    tombstones = []
    if present:
        with closing(apsw.Connection(str(present), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            tombstones = (
                db.execute("SELECT * FROM tombstones").fetchall()
                if db.table_exists(None, "tombstones")
                else []
            )
    try:
        with _scratch_project(scratch) as project, open_archive(project):
            with project.db:
                project.db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", tombstones)
            if purged := list(queries.select(project.db, "id IN (SELECT id FROM tombstones)")):
                purge_everywhere(project, purged)
    except EmberError as error:
        raise EmberError(str(error).replace(scratch + os.sep, f"{backup}: ")) from None


def _scratch_project(folder: str) -> Project:
    return Project(folder, load_settings(folder), open_store(folder), Workspace("", ""), Checkout(folder))


def _is_sound(database: Path) -> bool:
    try:
        require_sound(database)
    except (apsw.CorruptError, apsw.NotADBError, apsw.CantOpenError):
        return False
    return True


def _set_aside(database: Path) -> Path:
    target = new_name(database.parent / "backups", f"damaged-{database.stem}", ".db")
    for suffix in ("", "-wal", "-shm"):
        if os.path.exists(f"{database}{suffix}"):
            os.replace(f"{database}{suffix}", f"{target}{suffix}")
    return target


def _copy(source: Path, target: Path) -> None:
    """Through SQLite and in one transaction, so that running hooks see the old data or the new."""
    if not target.exists():
        target.touch(mode=0o600)
    with closing(apsw.Connection(str(source))) as old, closing(apsw.Connection(str(target))) as live:
        live.set_busy_timeout(WAIT_MS)
        with live.backup("main", old, "main") as copying:
            copying.step()
        use_wal(live)
