"""How syncing is going, for the status, the doctor, the page and a session's start."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.store.connection import read_meta, write_meta
from ember_core.text.clean import counted
from ember_core.text.times import age, iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    import apsw

    from ember_core.settings.schema import Settings

    class SyncReport(TypedDict):
        remote: str
        synced_at: str | None
        error: str | None
        refused: list[str]
        purges: list[str]
        summary: str


_KEY = "sync:state"


class SyncState:
    def __init__(self, db: apsw.Connection, remote: str) -> None:
        kept = quickjson.loads(read_meta(db, _KEY) or "{}")
        kept = kept if kept.get("remote") == remote else {}
        self._db, self.remote = db, remote
        self.synced_at: float | None = kept.get("synced_at")  # the last success
        self.error: str | None = kept.get("error")  # why the last attempt failed
        self.refused: list[str] = kept.get("refused", [])  # rows that could not be sent or taken in

    def save(self) -> None:
        kept = {name: getattr(self, name) for name in ("remote", "synced_at", "error", "refused")}
        write_meta(self._db, _KEY, quickjson.dumps(kept))

    @property
    def purges(self) -> list[str]:
        """The ids of memories that were purged on another machine, and are only forgotten here so far."""
        rows = self._db.execute(
            "SELECT id FROM purge_notices JOIN memories USING (id) WHERE status = 'forgotten'"
        )
        return [memory_id for (memory_id,) in rows]

    def summary(self) -> str:
        """One line for a person."""
        parts = [f"{self.remote}, {f'last {age(self.synced_at)}' if self.synced_at else 'never yet'}."]
        parts += [f"The last attempt failed: {self.error}"] if self.error else []
        parts += [f"{counted(len(self.refused), 'row')} cannot be carried."] if self.refused else []
        parts += (
            [f"{counted(len(ids), 'purge waits', 'purges wait')} for `ember sync`."]
            if (ids := self.purges)
            else []
        )
        return " ".join(parts)

    def report(self) -> SyncReport:
        return {
            "remote": self.remote,
            "synced_at": iso(self.synced_at) if self.synced_at else None,
            "error": self.error,
            "refused": self.refused,
            "purges": self.purges,
            "summary": self.summary(),
        }


def sync_state(db: apsw.Connection, settings: Settings) -> SyncState | None:
    """None while no remote is named."""
    return SyncState(db, settings.sync.remote) if settings.sync.remote else None
