"""Backups: one zip file with consistent copies of the store and the archive."""

import os
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

import apsw

from ember_core.errors import EmberError
from ember_core.settings.paths import private_folder, private_opener, read_text, write_text
from ember_core.store.connection import ARCHIVE_FILE, STORE_FILE, WAIT_MS, store_error
from ember_core.store.snapshot import snapshot

FILES = (STORE_FILE, ARCHIVE_FILE)
_ELSEWHERE = "elsewhere.txt"  # backups written outside the data folder, so that a purge can name them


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
    if path.parent != folder:
        known = dict.fromkeys([*(read_text(str(folder / _ELSEWHERE)) or "").splitlines(), str(path)])
        write_text(str(folder / _ELSEWHERE), "\n".join(known))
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
    elsewhere = map(Path, (read_text(str(folder / _ELSEWHERE)) or "").splitlines())
    found = {*folder.glob("*.zip"), *folder.glob("*.db"), *filter(Path.is_file, elsewhere)}
    return sorted(found, key=os.path.getmtime, reverse=True)


def rotate(home: str, label: str, keep: int) -> int:
    """Delete all but the newest `keep` backups of one label, and what killed backups left. Returns how many."""
    import shutil

    folder = Path(home, "backups")
    old = sorted(folder.glob(f"{label}-*.zip"), reverse=True)[keep:]
    for path in old:
        path.unlink()
    for path in folder.glob("*.partial*"):
        if time.time() - path.stat().st_mtime > 3600:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return len(old)
