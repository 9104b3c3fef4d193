"""How to get a damaged database back. The doctor only says so; it never touches the file."""

import zipfile
import zlib
from pathlib import Path

import apsw

from ember_core.store.backup import backups, require_sound
from ember_core.text.times import age


def for_store(store: Path) -> str:
    if backup := newest_backup(store):
        return f'Run `ember restore "{backup}"`. That backup was made {age(backup.stat().st_mtime)}.'
    return (
        f"No sound backup is in {store.parent / 'backups'}; for one kept elsewhere, run `ember restore FILE`."
        f" {_set_aside(store)} to start afresh; SQLite's `.recover` command may still read it."
    )


def for_emptied_store(backup: Path) -> str:
    return (
        f'Run `ember restore "{backup}"`; it was made {age(backup.stat().st_mtime)}. To keep what you have saved'
        " since, run `ember export --all FILE` before that, and `ember import FILE --approve` after it."
        " If you meant to start afresh, move the old backups away."
    )


def for_archive(archive: Path) -> str:
    again = "run `ember import-history` to read your transcripts again"
    if not (backup := newest_backup(archive)):
        return f"{_set_aside(archive)}, then {again}."
    if backup.suffix == ".db":
        return f'Run `ember restore "{backup}"`, then {again}.'
    # Restoring the whole backup would also take the memories back in time.
    return f"Unzip {archive.name} from {backup}, run `ember restore {archive.name}`, then {again}."


def for_code_index(index: Path) -> str:
    return f"{_set_aside(index)}, then run `ember code index` in its repository. Nothing is lost."


def newest_backup(database: Path) -> Path | None:
    """The newest backup that holds a whole copy of this database."""
    return next((backup for backup in backups(str(database.parent)) if _holds(backup, database)), None)


def _holds(backup: Path, database: Path) -> bool:
    try:
        if zipfile.is_zipfile(backup):
            with zipfile.ZipFile(backup) as bundle:
                return database.name in bundle.namelist() and not bundle.testzip()
        if not backup.name.startswith(f"{database.stem}-"):  # a migration's copy is named so
            return False
        require_sound(backup)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, apsw.Error):
        return False
    return True


def _set_aside(path: Path) -> str:
    return f"Move {path.name}, and its -wal and -shm files, out of {path.parent}"
