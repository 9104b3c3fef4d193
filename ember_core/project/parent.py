"""An agent that was started in a folder which holds several projects belongs to the one that it works in."""

from __future__ import annotations

import os

from ember_core.git.checkout import Checkout, find_checkout
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_of
from ember_core.store.connection import try_write
from ember_core.text.times import HOUR, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ember_core.project.workspaces import Workspace


def project_at_work(started: Project, paths: Iterable[str]) -> Project:
    """The project of the first path that lies in one: a project inside the starting one, or that one itself.

    A starting folder that is a project of its own is left only for one that has memories, or is paused. So
    a submodule or a vendored clone does not take the session away.
    """
    if os.environ.get("EMBER_WORKSPACE", "").strip():
        return started
    is_project = _is_project(started)
    for inside in filter(None, map(started.checkout.relative, paths)):
        if checkout := _inner_checkout(started, os.path.join(started.checkout.root, inside)):
            workspace = workspace_of(started.db, checkout, thorough=False, register=False)
            if workspace.paused or not is_project or _has_memories(started, workspace):
                return started.elsewhere(workspace, checkout.root)
        if is_project:
            break
    return started


def last_worked_in(started: Project, session: str | None, agent: str | None = None) -> list[str]:
    """The folder in which a session last worked. Without its id: the agent's latest that was started here."""
    rows = started.db.execute(
        "SELECT root FROM sessions s WHERE id = ?1 OR (?1 IS NULL AND agent = ?2 AND seen_at > ?3 AND (root = ?4"
        " OR EXISTS (SELECT 1 FROM events WHERE session = s.id AND kind = 'entered' AND data ->> 'start' = ?4)))"
        " ORDER BY seen_at DESC LIMIT 1",
        (session, agent, now() - HOUR, _root(started)),
    )
    return [root for (root,) in rows]


def enter(started: Project, inner: Project, session: str) -> bool:
    """Whether this is the session's first call in `inner`. What it said in a mere parent folder goes along."""
    db, moving = started.db, (inner.workspace.id, session, started.workspace.id)
    if db.execute("SELECT 1 FROM sessions WHERE workspace = ? AND id = ?", moving[:2]).get:
        return False

    def move() -> None:
        db.execute("UPDATE events SET workspace = ? WHERE session = ? AND workspace = ?", moving)
        db.execute("UPDATE OR IGNORE sessions SET workspace = ? WHERE id = ? AND workspace = ?", moving)

    if not (inner.workspace.paused or _is_project(started)):
        try_write(db, move, wait=True)
    return True


def _inner_checkout(started: Project, path: str) -> Checkout | None:
    """The repository, or the plain folder that is a workspace, which holds `path` inside the starting folder."""
    checkout = find_checkout(path)
    if checkout.is_git:
        return checkout if checkout.common_dir != started.checkout.common_dir else None
    sql = (
        "SELECT root FROM repositories WHERE instr(?1, root || ?3) = 1 AND length(root) > length(?2)"
        " ORDER BY length(root) DESC LIMIT 1"
    )
    inside = os.path.join(path, "").encode("utf-8", "replace").decode()
    root = started.db.execute(sql, (inside, _root(started), os.sep)).get
    plain = Checkout(root) if root else None
    return plain if plain and _is_used(started, plain) else None


def _is_used(started: Project, checkout: Checkout) -> bool:
    workspace = workspace_of(started.db, checkout, thorough=False, register=False)
    return workspace.paused or _has_memories(started, workspace)


def _is_project(project: Project) -> bool:
    return project.checkout.is_git or _has_memories(project, project.workspace)


def _has_memories(project: Project, workspace: Workspace) -> bool:
    sql = "SELECT 1 FROM memories WHERE workspace = ? AND status = 'active' AND scope != 'global' LIMIT 1"
    return bool(project.db.execute(sql, (workspace.id,)).get)


def _root(project: Project) -> str:
    return project.checkout.root.encode("utf-8", "replace").decode()
