"""Which workspace a checkout belongs to."""

from __future__ import annotations

import os

from ember_core.errors import EmberError, NotFoundError
from ember_core.git import identity
from ember_core.store.connection import try_write
from ember_core.text.clean import one_line
from ember_core.text.digest import digest
from ember_core.text.limits import MAX_NAME, check_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import apsw

    from ember_core.git.checkout import Checkout


class Workspace:
    is_new = False  # its name has just been used for the first time, perhaps by mistake

    def __init__(self, id: str, name: str, paused: bool = False) -> None:
        self.id, self.name, self.paused = id, name, bool(paused)


def workspace_by_id(db: apsw.Connection, workspace_id: str) -> Workspace | None:
    """The workspace with this id, or the one that it was merged into."""
    row: Any = db.execute(
        "SELECT id, name, paused, merged_into FROM workspaces WHERE id = ?", (workspace_id,)
    ).fetchone()
    if row and row[3]:
        return workspace_by_id(db, row[3])
    return Workspace(*row[:3]) if row else None


def find_workspace(db: apsw.Connection, name: str) -> Workspace:
    """The workspace with this name, in any letter case, or with an id that starts so."""
    check_limit("The workspace's name", len(name), MAX_NAME)
    rows = list(
        db.execute(
            "SELECT id FROM workspaces WHERE name = ?1 COLLATE NOCASE OR (length(?1) >= 6 AND instr(id, ?1) = 1)",
            (one_line(name, 4 * MAX_NAME),),
        )
    )
    found = {each.id: each for (key,) in rows if (each := workspace_by_id(db, key))}
    if len(found) > 1 and (named := workspace_by_id(db, _new_named(name).id)):
        return named  # the name meant this one before a repository was called so too
    if len(found) > 1:
        raise EmberError(f"Several workspaces are called {name!r}. Use an id: {', '.join(found)}.")
    if not found:
        raise NotFoundError(f"There is no workspace {name!r}. `ember workspaces` lists them.")
    return found.popitem()[1]


def named_workspace(db: apsw.Connection, name: str) -> Workspace:
    """Like `find_workspace`, but a new name starts a new workspace."""
    try:
        return find_workspace(db, name)
    except NotFoundError:
        workspace = _new_named(name)
        workspace.is_new = True
        try_write(db, lambda: add_workspace(db, workspace), wait=True)
        return workspace


def _new_named(name: str) -> Workspace:
    label = one_line(name, 4 * MAX_NAME)
    return Workspace(digest(f"named:{label.lower()}")[:12], label)


def add_workspace(db: apsw.Connection, workspace: Workspace) -> None:
    db.execute("INSERT OR IGNORE INTO workspaces (id, name) VALUES (?, ?)", (workspace.id, workspace.name))


def workspace_of(db: apsw.Connection, checkout: Checkout, *, thorough: bool = True) -> Workspace:
    """The checkout's workspace, registered on first sight. Unless `thorough`, a known one starts no git."""
    location = identity.location(checkout)
    marks = (
        identity.birthmark(checkout.common_dir) if checkout.common_dir else "",
        identity.remote(checkout),
    )
    known = db.execute(
        "SELECT birthmark, remote, workspace, root_commit FROM repositories WHERE location = ?",
        (_storable(location),),
    ).fetchone()
    settled = known and known[:2] == marks and (known[3] or not (thorough and checkout.commit))
    if known and settled and (workspace := workspace_by_id(db, known[2])):
        return workspace
    return _register(db, checkout, location, *marks)


def _register(
    db: apsw.Connection, checkout: Checkout, location: str, birthmark: str, remote: str | None
) -> Workspace:
    first_commit = identity.root_commit(checkout)
    root = os.path.dirname(location) if os.path.basename(location) == ".git" else checkout.root
    itself = _same_repository(db, checkout, location, birthmark, remote, first_commit)
    clone = _another_clone(db, _storable(location), remote)
    # A repository that is pointed at another remote keeps its workspace; one that gains its first joins it.
    known = itself[1] if itself and (itself[2] or not clone) else clone
    # Derived, not random, so that a hook which cannot write now agrees with the process that can later.
    new = Workspace(
        digest(f"{location}:{birthmark}")[:12], one_line(os.path.basename(root) or root, MAX_NAME)
    )
    workspace = workspace_by_id(db, known or new.id) or new

    def save() -> None:
        add_workspace(db, workspace)
        if itself:
            db.execute("DELETE FROM repositories WHERE location = ?", (itself[0],))
            absorb(db, itself[1], workspace.id)
        # Whatever stood at this path before is kept on record, in case it has only moved.
        db.execute(
            "UPDATE OR REPLACE repositories SET location = 'gone:' || workspace, root = NULL WHERE location = ?",
            (_storable(location),),
        )
        row = (_storable(location), workspace.id, _storable(root), birthmark, remote, first_commit)
        db.execute("INSERT INTO repositories VALUES (?, ?, ?, ?, ?, ?, NULL)", row)

    try_write(db, save, wait=True)
    return workspace


def _same_repository(
    db: apsw.Connection,
    checkout: Checkout,
    location: str,
    birthmark: str,
    remote: str | None,
    first_commit: str | None,
) -> tuple[str, str, str | None] | None:
    """The location, workspace and remote on record for this very repository, wherever it was then."""
    rows = list(
        db.execute(
            "SELECT location, workspace, remote, birthmark, root_commit FROM repositories"
            " WHERE (location IN (?1, ?2) AND birthmark = '') OR (birthmark = ?3 AND ?3 != '') OR root_commit = ?4"
            " ORDER BY birthmark != ?3, location != ?1",
            (_storable(location), _storable(checkout.root), birthmark, first_commit),
        )
    )
    for where, workspace, old_remote, old_birthmark, old_commit in rows:
        here = where in (_storable(location), _storable(checkout.root))
        left = not os.path.exists(where) or identity.birthmark(where) != old_birthmark
        # Forks and templates share a first commit, so it counts only for one that has left its place.
        moved = left and old_commit == first_commit and (old_remote == remote or not old_remote or not remote)
        if old_birthmark == birthmark != "" or (here and not old_birthmark) or moved:
            return where, workspace, old_remote
    return None


def _another_clone(db: apsw.Connection, location: str, remote: str | None) -> str | None:
    row = db.execute(
        "SELECT workspace FROM repositories WHERE remote = ?2 OR (location != ?1 AND (remote = ?1 OR location = ?2))",
        (location, remote and _storable(remote)),
    ).fetchone()
    return str(row[0]) if row else None


def all_workspaces(db: apsw.Connection) -> list[Workspace]:
    rows = db.execute("SELECT id, name, paused FROM workspaces WHERE merged_into IS NULL ORDER BY name")
    return [Workspace(*row) for row in rows]


def portable_name(db: apsw.Connection, workspace: Workspace) -> dict[str, str | None]:
    """What another machine can know a workspace by."""
    remote = db.execute("SELECT max(remote) FROM repositories WHERE workspace = ?", (workspace.id,)).get
    return {"id": workspace.id, "name": workspace.name, "remote": remote}


def workspace_for_remote(db: apsw.Connection, portable: object) -> Workspace:
    """The workspace that `portable_name` describes. If it is new here, a later clone of its remote joins it."""
    given = portable if isinstance(portable, dict) else {}
    key, name, remote = (
        one_line(str(given.get(each) or ""), 4 * MAX_NAME) for each in ("id", "name", "remote")
    )
    if not key.isalnum() or not name:
        raise EmberError("exported_from needs the id and name that `ember export --all` writes.")
    known = db.execute("SELECT max(workspace) FROM repositories WHERE remote = ?", (remote,)).get
    if found := workspace_by_id(db, known or key):
        return found
    with db:
        add_workspace(db, Workspace(key, name))
        if remote:
            sql = "INSERT OR IGNORE INTO repositories (location, workspace, remote) VALUES (?, ?, ?)"
            db.execute(sql, (f"elsewhere:{key}", key, remote))
    return Workspace(key, name)


def absorb(db: apsw.Connection, source: str, target: str) -> None:
    """Move everything of one workspace to another, inside the caller's transaction. Its id stays an alias."""
    if source != target:
        for table in ("memories", "repositories", "changes", "events", "sessions"):
            db.execute(f"UPDATE OR REPLACE {table} SET workspace = ? WHERE workspace = ?", (target, source))
        db.execute("UPDATE workspaces SET merged_into = ?1 WHERE ?2 IN (id, merged_into)", (target, source))


def workspace_ids(db: apsw.Connection, workspace_id: str) -> list[str]:
    """A workspace's id and those merged into it, under which other files may still hold its data."""
    rows = db.execute("SELECT id FROM workspaces WHERE merged_into = ?", (workspace_id,))
    return [workspace_id, *(alias for (alias,) in rows)]


def roots_of(db: apsw.Connection, workspace_id: str) -> list[str]:
    """The workspace's checkouts that still exist, the most recently used first."""
    rows = db.execute(
        "SELECT root FROM (SELECT root, seen_at FROM sessions WHERE workspace = ?1"
        " UNION ALL SELECT root, 0 FROM repositories WHERE workspace = ?1 AND root NOT NULL)"
        " GROUP BY root ORDER BY max(seen_at) DESC",
        (workspace_id,),
    )
    return [root for (root,) in rows if os.path.isdir(root)]


def _storable(path: str) -> str:
    return path.encode("utf-8", "backslashreplace").decode()
