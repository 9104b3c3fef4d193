"""Restoring a backup. Nothing is replaced until the backup is known to be sound and the present is kept."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import apsw

from ember_core.admin.purge import cuts_for
from ember_core.admin.switches import carry_pause_times, carry_switches
from ember_core.archive.pauses import match_switches
from ember_core.archive.purged import Passage, Purged
from ember_core.archive.remove import remove_again
from ember_core.archive.store import MIGRATIONS, Archive, open_archive
from ember_core.errors import EmberError, StoreError
from ember_core.git.checkout import Checkout
from ember_core.memory import queries
from ember_core.memory.purge import purge
from ember_core.project.project import Project
from ember_core.project.workspaces import TRUST_OF, Workspace
from ember_core.settings.load import last_good_settings
from ember_core.settings.paths import NOTICE_FILE, private_folder
from ember_core.store.backup import FILES, back_up, new_name, note_restored, require_sound
from ember_core.store.connection import ARCHIVE_FILE, STORE_FILE, WAIT_MS, open_database, open_store
from ember_core.store.migrate import use_wal
from ember_core.store.safeguards import GROWING, copy_rows, keep_safeguards, open_safeguards

_WITNESS = {STORE_FILE: "tombstones", ARCHIVE_FILE: "purged"}  # the table that says what was purged from each


class Restored(NamedTuple):
    restored: list[str]  # the names of the databases
    kept: list[str]  # where what they replaced now is
    warnings: list[str]


def restore_backup(home: str, backup: Path, confirm: Callable[[int], None]) -> Restored:
    """Restore from `ember backup`'s file, or from a single database that a migration saved.

    What was purged, deleted, paused or trusted since stays so. `confirm` is given the number of memories that
    will be set aside.
    """
    with tempfile.TemporaryDirectory(dir=private_folder(home, "backups"), prefix=".partial-") as scratch:
        names = _unpack(backup, Path(scratch))
        sound = tuple(name for name in FILES if _is_sound(Path(home, name)))
        with _opened(scratch, backup) as copy:
            if any(Path(home, name).exists() for name in names):
                confirm(
                    _saved_since(home, copy.project) if STORE_FILE in sound and STORE_FILE in names else 0
                )
            kept = [back_up(home, label="before-restore", files=sound)] if sound else []
            warnings = _apply_safeguards(home, copy, [name for name in names if Path(home, name).exists()])
            note_restored(copy.project.db, home)
        for name in names:
            if name not in sound and Path(home, name).exists():
                kept.append(_set_aside(Path(home, name)))
            _copy(Path(scratch, name), Path(home, name))
    # The other database may still be damaged, and its own restore then does this.
    with suppress(StoreError), _project(home) as project, open_archive(project) as archive:
        match_switches(archive)
    keep_safeguards(home)
    Path(home, NOTICE_FILE).unlink(missing_ok=True)  # it was about the store that has just been replaced
    return Restored(names, list(map(str, kept)), warnings)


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


@contextmanager
def _opened(scratch: str, backup: Path) -> Iterator[Archive]:
    """The unpacked databases, migrated. That also refuses a newer format."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(open_archive(stack.enter_context(_project(scratch))))
        except EmberError as error:
            raise EmberError(str(error).replace(scratch + os.sep, f"{backup}: ")) from None
        yield archive


def _project(folder: str) -> Project:
    settings, _ = last_good_settings(folder)
    return Project(folder, settings, open_store(folder), Workspace("", ""), Checkout(folder))


def _saved_since(home: str, copy: Project) -> int:
    """How many of the memories that are in use the backup lacks."""
    with suppress(StoreError), closing(open_store(home)) as db:
        return sum(not queries.by_id(copy.db, each.id) for each in queries.select(db, "status = 'active'"))
    return 0


def _apply_safeguards(home: str, copy: Archive, replaced: list[str]) -> list[str]:
    """Do to the backup what must hold of all that was done since. Returns what the user should be told."""
    project, passages = copy.project, "SELECT digest, opening, words, letters FROM purged"
    if ARCHIVE_FILE in replaced and _is_sound(Path(home, ARCHIVE_FILE)):
        with suppress(StoreError):  # an upgrade drops purged passages that were too short
            open_database(home, ARCHIVE_FILE, MIGRATIONS).close()
    keep_safeguards(home)
    before = set(copy.db.execute(passages))
    with closing(open_safeguards(home)) as kept:
        for db, table in product((project.db, copy.db), GROWING):
            with db:
                copy_rows(kept, db, table)
        carry_pause_times(kept, copy.db)
        carry_switches(kept, project.db)
        unknown = [name for name in replaced if not kept.table_exists(None, _WITNESS[name])]
        if STORE_FILE in replaced and not kept.table_exists(None, "meta"):
            project.db.execute("DELETE FROM meta WHERE instr(name, ?) = 1", (TRUST_OF,))
    since = [Passage(*row) for row in set(copy.db.execute(passages)) - before]
    purged = list(queries.select(project.db, "id IN (SELECT id FROM tombstones)"))
    if since or purged:
        purge(project, purged, [*cuts_for(project, purged), Purged(since).cut])
    remove_again(copy, since)
    return [
        f"{name} could not be read, so what you purged or deleted after this backup was made may be back."
        + " Check `ember list` and `ember status`. No repository is trusted now." * (name == STORE_FILE)
        for name in unknown
    ]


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
