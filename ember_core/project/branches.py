"""Moving a branch's memories along when the branch is renamed."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.git.run import run_git
from ember_core.store.connection import read_meta, try_write, write_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    import apsw

    from ember_core.git.checkout import Checkout

_RENAMED = "Branch: renamed refs/heads/"


def follow_renames(db: apsw.Connection, workspace: str, checkout: Checkout, key: str, mark: str) -> None:
    """Apply each rename in git's reflogs once, and note `mark` under `key` in the store."""
    renames = _renames(checkout)

    def write() -> None:
        done = quickjson.loads(read_meta(db, f"{key}:done") or "[]")
        for rename in renames:
            if list(rename) not in done:
                _rename(db, workspace, *rename)
                done.append(list(rename))
        write_meta(db, f"{key}:done", quickjson.dumps(done))
        write_meta(db, key, mark)

    try_write(db, write, wait=True)


def _renames(checkout: Checkout) -> list[tuple[int, str, str]]:
    """The time, old name and new name of each, the oldest first."""
    options = ("--branches", f"--grep-reflog=^{_RENAMED}", "--date=unix", "--format=%gd %gs")
    found = []
    for line in reversed((run_git(checkout.root, "log", "--walk-reflogs", *options) or "").splitlines()):
        selector, _, names = line.partition(f" {_RENAMED}")
        old, _, new = names.partition(" to refs/heads/")
        if new and (at := selector.rpartition("@{")[2].rstrip("}")).isdecimal():
            found.append((int(at), old, new))
    return sorted(found, key=lambda rename: rename[0])


def _rename(db: apsw.Connection, workspace: str, at: int, old: str, new: str) -> None:
    """A later branch may take the old name; what is saved there stays. Git's times are whole seconds."""
    moved = db.execute(
        "UPDATE memories SET branch = ? WHERE workspace = ? AND branch = ? AND created_at < ? RETURNING id",
        (new, workspace, old, at + 1),
    ).fetchall()
    for column in ("before", "after"):  # or an undo would take the new name for a later change
        db.executemany(
            f"UPDATE journal SET {column} = json_set({column}, '$.branch', ?)"
            f" WHERE memory = ? AND {column} ->> 'branch' = ?",
            [(new, memory_id, old) for (memory_id,) in moved],
        )
