"""Which workspace a checkout belongs to."""

from __future__ import annotations

import os

from ember_core.errors import EmberError, NotFoundError
from ember_core.git import identity
from ember_core.git.checkout import Checkout, find_checkout
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.clean import one_line
from ember_core.text.digest import digest
from ember_core.text.limits import MAX_NAME, check_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    import apsw

TRUST_OF = "trusted:"  # and a workspace's id: the name of its trust, in `meta` and in the journal


class Workspace:
    is_new = False  # its name has just been used for the first time, perhaps by mistake
    unsaved: Callable[[], object] | None = None  # puts it on record, while it is only a folder that was seen

    def __init__(self, id: str, name: str, paused: bool = False) -> None:
        self.id, self.name, self.paused = id, name, bool(paused)

    def register(self) -> None:
        """Put the workspace on record, now that there is something to keep in it."""
        if save := self.unsaved:
            self.unsaved = None
            save()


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


def locate(
    db: apsw.Connection, folder: str | os.PathLike[str], *, hook: bool = False
) -> tuple[Workspace, Checkout]:
    """A folder's workspace and checkout. A folder that is gone gives way to another of its workspace."""
    checkout = find_checkout(folder)
    missing = os.path.realpath(folder)
    while not os.path.exists(missing) and missing != os.path.dirname(missing):
        former = db.execute(
            "SELECT workspace FROM folders WHERE root = ?1 UNION ALL SELECT workspace FROM repositories"
            " WHERE root = ?1 UNION ALL SELECT workspace FROM sessions WHERE root = ?1 LIMIT 1",
            (_storable(missing),),
        ).get
        if workspace := former and workspace_by_id(db, former):
            roots = roots_of(db, workspace.id)
            return workspace, find_checkout(roots[0]) if roots else Checkout(missing)
        missing = os.path.dirname(missing)
    return workspace_of(db, checkout, thorough=not hook, register=not hook), checkout


def workspace_of(
    db: apsw.Connection, checkout: Checkout, *, thorough: bool = True, register: bool = True
) -> Workspace:
    """The checkout's workspace. Unless `thorough`, a known one starts no git.

    Without `register`, a new workspace is put on record only by its own `register()`.
    """
    clone = _Clone(checkout)
    known: Any = db.execute(
        "SELECT workspace, root_commit FROM repositories WHERE location = ? AND birthmark = ? AND spelling = ?",
        (clone.location, clone.birthmark, clone.spelling),
    ).fetchone()
    workspace = known and workspace_by_id(db, known[0])
    if not workspace or (thorough and not known[1] and identity.origin(checkout)):
        workspace = _recognise(db, clone)
    if register:
        workspace.register()
    if not workspace.unsaved:
        _keep_up(db, workspace, checkout)
    return workspace


def _keep_up(db: apsw.Connection, workspace: Workspace, checkout: Checkout) -> None:
    """Notice a new worktree, and a branch that has been renamed."""
    if checkout.git_dir != checkout.common_dir:
        row = (_storable(checkout.root), workspace.id)
        if not db.execute("SELECT 1 FROM folders WHERE root = ? AND workspace = ?", row).get:
            try_write(db, lambda: db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", row), wait=True)
    key = f"renames:{digest(_storable(identity.location(checkout)))[:16]}"
    if (mark := identity.rename_mark(checkout)) and mark != read_meta(db, key):
        from ember_core.project.branches import follow_renames

        follow_renames(db, workspace.id, checkout, key, mark)


class _Clone:
    """What can be read of a repository, or a plain folder, without starting git."""

    __slots__ = ("birthmark", "checkout", "location", "spelling")

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.location = checkout, _storable(identity.location(checkout))
        self.birthmark = identity.birthmark(checkout.common_dir) if checkout.common_dir else ""
        urls = identity.remote_urls(checkout)
        url = urls.get("origin") or next(iter(urls.values()), "")
        self.spelling = url and digest(url)  # an address may hold a password


def _recognise(db: apsw.Connection, clone: _Clone) -> Workspace:
    """The workspace of a clone that is new, has moved, or has another remote."""
    from ember_core.git import remotes

    checkout, location = clone.checkout, clone.location
    origin, remote = identity.origin(checkout), remotes.remote(checkout)
    remote = remote and _storable(remote)
    root = os.path.dirname(location) if os.path.basename(location) == ".git" else _storable(checkout.root)
    itself = _same_repository(db, clone, remote, origin)
    sibling = _another_clone(db, location, remote)
    # A repository that is pointed at another remote keeps its workspace; one that gains its first joins it.
    known = itself[1] if itself and (itself[2] or not sibling) else sibling
    # Derived, not random, so that a hook which does not write now agrees with the process that does later.
    new_id = digest(f"{location}:{clone.birthmark if checkout.is_git else origin or ''}")[:12]
    found = workspace_by_id(db, known or new_id)
    workspace = found or Workspace(new_id, one_line(os.path.basename(root) or root, MAX_NAME))
    before = itself and workspace_by_id(db, itself[1])
    workspace.paused |= bool(before and before.paused)

    def save() -> None:
        add_workspace(db, workspace)
        if itself:
            sql = "INSERT OR REPLACE INTO folders SELECT root, ? FROM repositories WHERE location = ? AND root != ?"
            db.execute(sql, (workspace.id, itself[0], root))
            db.execute("DELETE FROM repositories WHERE location = ?", (itself[0],))
            absorb(db, itself[1], workspace.id)
        # Whatever stood at this path before is kept on record, in case it has only moved.
        db.execute(
            "UPDATE OR REPLACE repositories SET location = 'gone:' || workspace, root = NULL WHERE location = ?",
            (location,),
        )
        row = (location, workspace.id, root, clone.birthmark, remote, origin, clone.spelling)
        db.execute("INSERT INTO repositories VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    workspace.unsaved = lambda: try_write(db, save, wait=True)
    if found:
        workspace.register()
    return workspace


def _same_repository(
    db: apsw.Connection, clone: _Clone, remote: str | None, origin: str | None
) -> tuple[str, str, str | None] | None:
    """The location, workspace and remote on record for this very repository, wherever it was then."""
    from ember_core.git.remotes import plain_remote

    places = (clone.location, _storable(clone.checkout.root))
    rows = list(
        db.execute(
            "SELECT location, workspace, remote, birthmark, root_commit FROM repositories"
            " WHERE (location IN (?1, ?2) AND birthmark = '') OR (birthmark = ?3 AND ?3 != '') OR root_commit = ?4"
            " ORDER BY birthmark != ?3, location != ?1",
            (*places, clone.birthmark, origin),
        )
    )
    for where, workspace, old_remote, old_birthmark, old_origin in rows:
        left = (
            not (clone.checkout.is_git and os.path.exists(where))
            or identity.birthmark(where) != old_birthmark
        )
        # Forks and templates share a first commit, so it counts only for one that has left its place.
        moved = (
            left
            and old_origin == origin
            and not (remote and old_remote and plain_remote(old_remote) != remote)
        )
        if old_birthmark == clone.birthmark != "" or (where in places and not old_birthmark) or moved:
            return where, workspace, old_remote
    return None


def _another_clone(db: apsw.Connection, location: str, remote: str | None) -> str | None:
    """The workspace of a clone of the same remote, of the local repository that this is cloned from, or the reverse."""
    row = db.execute(
        "SELECT workspace FROM repositories WHERE location != ?1 AND (remote = ?1 OR location = ?2)",
        (location, remote),
    ).fetchone()
    return _with_remote(db, remote) or (str(row[0]) if row else None)


def _with_remote(db: apsw.Connection, remote: str | None) -> str | None:
    from ember_core.git.remotes import plain_remote

    rows = list(db.execute("SELECT workspace, remote FROM repositories WHERE remote NOT NULL"))
    return next((key for key, other in rows if remote and plain_remote(other) == plain_remote(remote)), None)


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
    if found := workspace_by_id(db, _with_remote(db, remote) or key):
        return found
    with db:
        add_workspace(db, Workspace(key, name))
        if remote:
            sql = "INSERT OR IGNORE INTO repositories (location, workspace, remote) VALUES (?, ?, ?)"
            db.execute(sql, (f"elsewhere:{key}", key, remote))
    return Workspace(key, name)


def is_trusted(db: apsw.Connection, workspace_id: str) -> bool:
    """Whether the memories that the workspace's repositories share skip review."""
    return bool(read_meta(db, TRUST_OF + workspace_id))


def write_trust(db: apsw.Connection, workspace_id: str, trusted: bool) -> None:
    write_meta(db, TRUST_OF + workspace_id, int(trusted))


def is_repository(db: apsw.Connection, workspace_id: str) -> bool:
    """Whether the workspace is that of a repository or folder, and not a mere name."""
    return bool(db.execute("SELECT 1 FROM repositories WHERE workspace = ? LIMIT 1", (workspace_id,)).get)


def absorb(db: apsw.Connection, source: str, target: str) -> None:
    """Move everything of one workspace to another, inside the caller's transaction. Its id stays an alias.

    The whole is paused if either was, and trusted only if every repository in it was.
    """
    if source == target:
        return
    trusted = [side for side in (source, target) if is_trusted(db, side)]
    if trusted:
        others = {source, target}.difference(trusted)
        write_trust(db, target, not any(is_repository(db, side) for side in others))
        write_trust(db, source, False)
    # Undoing an earlier `share --no-trust` would now trust both.
    db.execute(
        "UPDATE journal SET undone = 1 WHERE memory IN (?, ?) AND before ->> 'trusted'",
        (TRUST_OF + source, TRUST_OF + target),
    )
    for table in ("memories", "repositories", "folders", "changes", "events", "sessions", "news"):
        db.execute(f"UPDATE OR REPLACE {table} SET workspace = ? WHERE workspace = ?", (target, source))
    db.execute(
        "UPDATE workspaces SET paused = (SELECT max(paused) FROM workspaces WHERE id IN (?1, ?2)) WHERE id = ?1",
        (target, source),
    )
    db.execute("UPDATE workspaces SET merged_into = ?1 WHERE ?2 IN (id, merged_into)", (target, source))


def workspace_ids(db: apsw.Connection, workspace_id: str) -> list[str]:
    """A workspace's id and those merged into it, under which other files may still hold its data."""
    rows = db.execute("SELECT id FROM workspaces WHERE merged_into = ?", (workspace_id,))
    return [workspace_id, *(alias for (alias,) in rows)]


def known_roots(db: apsw.Connection, workspace_id: str) -> list[str]:
    """The folders in which the workspace has been used, the most recent first. Some may be gone."""
    rows = db.execute(
        "SELECT root FROM (SELECT root, seen_at FROM sessions WHERE workspace = ?1"
        " UNION ALL SELECT root, 0 FROM repositories WHERE workspace = ?1 AND root NOT NULL"
        " UNION ALL SELECT root, -1 FROM folders WHERE workspace = ?1)"
        " GROUP BY root ORDER BY max(seen_at) DESC",
        (workspace_id,),
    )
    return [root for (root,) in rows]


def roots_of(db: apsw.Connection, workspace_id: str) -> list[str]:
    """The workspace's checkouts that still exist, the most recently used first."""
    sql = "SELECT location, birthmark, spelling FROM repositories WHERE workspace = ?"
    clones = list(db.execute(sql, (workspace_id,)))

    def is_still_ours(root: str) -> bool:
        """Another repository may have taken the path, and a removed worktree may leave files behind."""
        here = _Clone(find_checkout(root))
        return any(
            (location == root and not birthmark)
            or (
                location == here.location and (birthmark == here.birthmark or spelling == here.spelling != "")
            )
            for location, birthmark, spelling in clones
        )

    roots = filter(os.path.isdir, known_roots(db, workspace_id))
    return [root for root in roots if not clones or is_still_ours(root)]


def _storable(path: str) -> str:
    return path.encode("utf-8", "backslashreplace").decode()
