"""What earlier checks learned, kept in the store so that the next hook need not learn it again."""

from __future__ import annotations

import time

from ember_core import __version__, quickjson
from ember_core.store.connection import try_write
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import apsw

_BATCH = 2000  # rows in a transaction: short enough that a hook need not wait


class Cache:
    """A cache of JSON values. Without a store, it lasts as long as the object."""

    def __init__(self, db: apsw.Connection | None = None) -> None:
        self._db = db
        self._new: dict[str, object] = {}

    def get(self, *about: str) -> Any:
        key = _key(about)
        if key in self._new or self._db is None:
            return self._new.get(key)
        value = self._db.execute("SELECT value FROM freshness_notes WHERE key = ?", (key,)).get
        return value and quickjson.loads(value)

    def put(self, *about: str, value: object) -> None:
        self._new[_key(about)] = value

    def save(self) -> None:
        """Write the new notes, unless that would mean waiting for a lock."""
        db, now = self._db, time.time()
        rows = [(key, now, quickjson.dumps(value)) for key, value in self._new.items()]
        self._new = {}
        sql = "INSERT OR REPLACE INTO freshness_notes VALUES (?, ?, ?)"
        while db and rows and try_write(db, lambda: db.executemany(sql, rows[-_BATCH:])):
            del rows[-_BATCH:]


def _key(about: tuple[str, ...]) -> str:
    # Another version may parse or judge differently.
    return digest("\0".join((__version__, *about)))
