"""One kind of row that is synced, such as memories."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import apsw

from ember_core.project.workspaces import Workspace, portable_name, workspace_by_id

Row = dict[str, Any]


@dataclass
class Synced:
    counts: Counter[str] = field(default_factory=Counter)
    refused: list[str] = field(default_factory=list)  # why a row was not taken in or sent
    is_finished: bool = True


class Stream(Protocol):
    name: str
    db: (
        apsw.Connection
    )  # also keeps how far the files were read, so that a restored backup reads the rest again
    is_on: bool  # if not, its files are only cleared of what was destroyed here

    def take(self, rows: Sequence[Row], *, are_own: bool) -> list[str]:
        """Merge one file's rows, and return why any were refused. Taking a row again changes nothing."""

    def unsent(self) -> Iterator[Row]: ...

    def mark_sent(self, rows: Sequence[Row]) -> None: ...

    def forget_sent(self) -> None:
        """The remote has lost rows. Those that it still has are about to be taken again."""

    def destroyed(self) -> list[int]:
        """Counts that change whenever text is purged or deleted here."""

    def revised(self, rows: Sequence[Row]) -> list[Row]:
        """One of this machine's files, without what has been destroyed here since it was written."""


class Names:
    """What the other machines can know each workspace by."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self._names: dict[str, dict[str, str | None]] = {}

    def of(self, workspace_id: str) -> dict[str, str | None]:
        if workspace_id not in self._names:
            workspace = workspace_by_id(self._db, workspace_id) or Workspace(workspace_id, workspace_id)
            self._names[workspace_id] = portable_name(self._db, workspace)
        return self._names[workspace_id]
