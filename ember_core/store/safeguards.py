"""A second copy of what the user has destroyed and switched, which neither a restore nor a damaged file may undo.

It is a small file beside the databases, and holds ids, hashes, times and folders, but no text.
"""

from contextlib import closing, suppress
from pathlib import Path

import apsw

from ember_core.store import ARCHIVE_FILE, STORE_FILE, WAIT_MS

FILE = "safeguards.db"
GROWING = ("tombstones", "purged", "deleted", "removals")  # no row is ever taken out of these
_TABLES = {
    STORE_FILE: ("tombstones", "workspaces", "repositories", "meta"),
    ARCHIVE_FILE: ("purged", "deleted", "removals", "pauses"),
}
UNREADABLE = (apsw.CantOpenError, apsw.NotADBError, apsw.CorruptError)
_ONLY = {"meta": "WHERE name LIKE 'trusted:%'"}


def keep_safeguards(home: str) -> None:
    """Bring the copy up to date with each table that can be read, even if its file is damaged elsewhere."""
    path = Path(home, FILE)
    if path.exists() and not _is_sound(path):
        path.unlink()
    if not path.exists():
        path.touch(mode=0o600)
    with closing(open_safeguards(home)) as kept:
        for name, tables in _TABLES.items():
            with (
                suppress(*UNREADABLE),
                closing(_read(Path(home, name))) as db,
            ):
                for table in tables:
                    with suppress(apsw.CorruptError), kept:
                        _keep(db, kept, table)


def _keep(db: apsw.Connection, kept: apsw.Connection, table: str) -> None:
    if table == "purged" and not db.table_exists(None, "removals"):
        return  # until its upgrade, an archive of 0.1 may hold passages that are too short to cut
    if definition := db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", (table,)).get:
        if table not in GROWING:
            kept.execute(f"DROP TABLE IF EXISTS {table}")
        if not kept.table_exists(None, table):
            kept.execute(definition)
        copy_rows(db, kept, table)


def open_safeguards(home: str) -> apsw.Connection:
    """The copy. A table is missing from it if it could never be read."""
    db = apsw.Connection(str(Path(home, FILE)), flags=apsw.SQLITE_OPEN_READWRITE)
    db.transaction_mode = "IMMEDIATE"
    db.set_busy_timeout(WAIT_MS)
    return db


def fill_new(db: apsw.Connection) -> None:
    """Give a database that has just been created the safeguards of the one that stood there before."""
    path = Path(db.filename)
    if path.name in _TABLES and path.with_name(FILE).exists() and _is_sound(path.with_name(FILE)):
        with closing(open_safeguards(str(path.parent))) as kept:
            for table in _TABLES[path.name]:
                copy_rows(kept, db, table)


def keep_after_migration(db: apsw.Connection) -> None:
    """So that the copy is there before anything can go wrong."""
    if (path := Path(db.filename)).name in _TABLES:
        keep_safeguards(str(path.parent))


def copy_rows(source: apsw.Connection, target: apsw.Connection, table: str) -> None:
    """Add the rows that `target` lacks, if both have the table. One may be of an older format, with fewer columns."""
    sql = "SELECT name FROM pragma_table_info(?)"
    ours, theirs = ({name for (name,) in db.execute(sql, (table,))} for db in (source, target))
    if columns := sorted(ours & theirs):
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        rows = source.execute(f"SELECT {names} FROM {table} {_ONLY.get(table, '')}").fetchall()
        target.executemany(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})", rows)


def _read(path: Path) -> apsw.Connection:
    db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    db.set_busy_timeout(WAIT_MS)
    return db


def _is_sound(path: Path) -> bool:
    try:
        with closing(open_safeguards(str(path.parent))) as db:
            return bool(db.execute("PRAGMA quick_check(1)").get == "ok")
    except (apsw.CorruptError, apsw.NotADBError):
        return False
