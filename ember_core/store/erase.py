"""Leaving no deleted byte in a database or its log."""

import apsw

from ember_core.errors import StoreError
from ember_core.store.connection import empty_wal


def erase_deleted(db: apsw.Connection, table: str) -> None:
    """Rewrite the file. `table` is the one whose keyword index still holds the deleted words."""
    db.execute(f"INSERT INTO {table}_fts ({table}_fts) VALUES ('optimize')")
    db.execute("VACUUM")
    if not empty_wal(db):
        raise StoreError(
            f"It is deleted, but another process is reading {db.filename}, whose log file may still hold the "
            "text. Close `ember serve` and your agents, then run `ember dream`."
        )
