"""Backups: one zip file with consistent copies of the store and the archive."""

import glob
import json
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import apsw

from ember_core.errors import EmberError
from ember_core.settings.paths import private_folder, private_opener, read_text, write_text
from ember_core.store.connection import ARCHIVE_FILE, STORE_FILE, WAIT_MS, read_meta, store_error, write_meta
from ember_core.store.snapshot import snapshot
from ember_core.text.times import HOUR

FILES = (STORE_FILE, ARCHIVE_FILE)
# Copies that were written outside the data folder, so that a purge can name them.
_ELSEWHERE, _EXPORTS = "elsewhere.txt", "exports.txt"
_LEFTOVER_SECONDS = 3600  # by then, the backup that wrote a partial file is no longer running
_RESTORED_OVER = "restored_over"


def back_up(
    home: str, target: Path | None = None, *, label: str = "backup", files: tuple[str, ...] = FILES
) -> Path:
    """Write a backup, by default into the backups folder. It appears whole or not at all."""
    folder = Path(private_folder(home, "backups"))
    path = (
        Path(os.path.abspath(target))
        if target and not target.is_dir()
        else new_name(target or folder, label, ".zip")
    )
    if not path.parent.is_dir():
        raise EmberError(f"There is no folder {path.parent}. Create it, or choose another place.")
    if path.exists() and not (zipfile.is_zipfile(path) and STORE_FILE in _names(path)):
        raise EmberError(f"{path} exists and is not a backup of Ember's. Choose another name.")
    if not (present := [name for name in files if Path(home, name).exists()]):
        raise EmberError(f"There is nothing to back up in {home} yet.")
    if path.parent != folder:
        _note(home, _ELSEWHERE, path)  # first, so that what an interruption leaves there is found too
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb", opener=private_opener) as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
                for name in present:
                    _add(bundle, Path(home, name), folder)
            os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return path


def _names(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as bundle:
        return bundle.namelist()


def _add(bundle: zipfile.ZipFile, database: Path, scratch: Path) -> None:
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".partial-") as folder:
        copy = Path(folder, database.name)
        try:
            with closing(apsw.Connection(str(database), flags=apsw.SQLITE_OPEN_READONLY)) as db:
                db.set_busy_timeout(WAIT_MS)
                snapshot(db, copy)
            require_sound(copy)  # or a damaged store would push the good backups out
        except apsw.Error as error:
            raise store_error(error, str(database)) from error
        bundle.write(copy, database.name)


def require_sound(database: Path) -> None:
    """Raise one of apsw's errors unless SQLite finds the file whole."""
    with closing(apsw.Connection(str(database), flags=apsw.SQLITE_OPEN_READONLY)) as db:
        if db.execute("PRAGMA quick_check(1)").get != "ok":
            raise apsw.CorruptError("quick_check failed")


def new_name(folder: Path, label: str, suffix: str) -> Path:
    """An unused name that sorts by time."""
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
    names = (folder.absolute() / f"{stem}{f'_{number}' * bool(number)}{suffix}" for number in range(10_000))
    return next(path for path in names if not path.exists())


def backups(home: str) -> list[Path]:
    """Every backup that Ember knows of and that still exists, the newest first."""
    folder = Path(home, "backups")
    found = {*folder.glob("*.zip"), *folder.glob("*.db"), *filter(Path.is_file, _noted(home, _ELSEWHERE))}
    return sorted(found, key=_age)


def _age(backup: Path) -> tuple[bool, float, list[int]]:
    """One that was made while the clock ran ahead is of unknown age, and counts as the oldest."""
    made = backup.stat().st_mtime
    return made > time.time() + HOUR, -made, [-ord(letter) for letter in backup.stem] + [0]


def leftovers(home: str) -> list[Path]:
    """What interrupted backups and restores have left, and the logs of damaged databases that were set aside."""
    return sorted([*_partial_files(home), *Path(home, "backups").glob("*.db-wal")])


def _partial_files(home: str) -> set[Path]:
    beside = (path.parent.glob(f".{glob.escape(path.name)}.*.partial") for path in _noted(home, _ELSEWHERE))
    return set(Path(home, "backups").glob("*.partial*")).union(*beside)


def note_export(home: str, path: Path) -> None:
    """Remember a file that memories were exported to."""
    _note(home, _EXPORTS, Path(os.path.abspath(path)))


def exports(home: str) -> list[Path]:
    return list(filter(Path.is_file, _noted(home, _EXPORTS)))


def _noted(home: str, name: str) -> list[Path]:
    return list(map(Path, (read_text(os.path.join(home, "backups", name)) or "").splitlines()))


def _note(home: str, name: str, path: Path) -> None:
    known = dict.fromkeys(map(str, [*_noted(home, name), path]))
    write_text(os.path.join(private_folder(home, "backups"), name), "\n".join(known))


def rotate(db: apsw.Connection, home: str, label: str, keep: int) -> int:
    """Delete all but the newest `keep` backups of one label, and what killed backups left. Returns how many.

    One that holds memories which the store has lost is never deleted.
    """
    folder = Path(home, "backups")
    old = sorted(folder.glob(f"{label}-*.zip"), key=_age)[keep:]
    old = [path for path in old if not lost_since(db, path)]
    for path in old:
        path.unlink()
    for path in folder.glob("*.partial*"):
        if abs(time.time() - path.stat().st_mtime) > _LEFTOVER_SECONDS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return len(old)


def lost_since(db: apsw.Connection, backup: Path) -> int:
    """How many memories were in use in a backup, and have left the store without a purge or a restore."""
    if backup.stat().st_mtime_ns in json.loads(read_meta(db, _RESTORED_OVER) or "[]"):
        return 0
    sql = (
        "SELECT count(*) FROM json_each(?)"
        " WHERE value NOT IN (SELECT id FROM memories UNION SELECT id FROM tombstones)"
    )
    return int(db.execute(sql, (json.dumps(_ids_in_use(backup, Path(db.filename).parent)),)).get)


def note_restored(db: apsw.Connection, home: str) -> None:
    """The user has chosen what the store holds, so it has lost nothing of the backups that there are now."""
    write_meta(db, _RESTORED_OVER, json.dumps([path.stat().st_mtime_ns for path in backups(home)]))


def _ids_in_use(backup: Path, home: Path) -> list[str]:
    """No draft of a handoff, which a retention period destroys. Nothing, if the backup cannot be read."""
    sql = "SELECT id FROM memories WHERE status = 'active' AND (kind != 'handoff' OR reviewed_at NOT NULL)"
    with tempfile.TemporaryDirectory(dir=private_folder(str(home), "backups"), prefix=".partial-") as scratch:
        try:
            if backup.suffix == ".db":
                copy = shutil.copy(backup, scratch)
            else:
                with zipfile.ZipFile(backup) as bundle:
                    copy = bundle.extract(STORE_FILE, scratch)
            with closing(apsw.Connection(copy)) as db:
                return [each for (each,) in db.execute(sql)]
        except (
            KeyError,
            EOFError,
            zipfile.BadZipFile,
            zlib.error,
            apsw.CorruptError,
            apsw.NotADBError,
            apsw.SQLError,
        ):
            return []
