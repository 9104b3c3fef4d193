"""Summaries of the store: its workspaces, its health, and what the hooks served."""

import json
import os
from typing import Any

import apsw

from ember_core import __version__
from ember_core.archive.read import archived_workspaces
from ember_core.archive.store import open_archive
from ember_core.errors import StoreError
from ember_core.git.remotes import remote
from ember_core.memory import queries
from ember_core.memory.record import STATUSES
from ember_core.memory.refresh import refresh
from ember_core.memory.vectors import missing_vectors
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.project.workspaces import known_roots, roots_of
from ember_core.store.connection import read_meta
from ember_core.sync.state import sync_state
from ember_core.text.clean import one_line
from ember_core.text.times import iso


def detect(project: Project) -> dict[str, Any]:
    """Where Ember takes itself to be."""
    checkout = project.checkout
    where = {
        "root": checkout.root,
        "gone": checkout.is_gone,
        "branch": checkout.branch,
        "commit": checkout.commit,
        "remote": remote(checkout),
    }
    return {"workspace": project.workspace.id, "name": project.workspace.name, **where, "home": project.home}


def list_workspaces(project: Project) -> list[dict[str, Any]]:
    """The current workspace and all that hold anything, be it only imported history; most recently used first."""
    archived = _archived(project)
    rows = list(
        project.db.execute(
            "SELECT id, name, paused,"
            " (SELECT count(*) FROM memories WHERE workspace = w.id AND status = 'active'),"
            " (SELECT count(*) FROM memories WHERE workspace = w.id AND status = 'pending'),"
            " EXISTS (SELECT 1 FROM memories WHERE workspace = w.id),"
            " (SELECT max(seen_at) FROM sessions WHERE workspace = w.id) AS seen"
            " FROM workspaces w WHERE merged_into IS NULL ORDER BY seen DESC, name"
        )
    )
    return [
        {"id": key, "name": name, "current": key == project.workspace.id, "paused": bool(paused)}
        | {
            "active": active,
            "pending": pending,
            "last_session": seen and iso(seen),
            "roots": (roots := roots_of(project.db, key)),
            "gone": [] if roots else known_roots(project.db, key),
        }
        for key, name, paused, active, pending, has_memories, seen in rows
        if has_memories or seen or paused or key in archived or key == project.workspace.id
    ]


def _archived(project: Project) -> set[str]:
    try:
        with open_archive(project) as archive:
            return archived_workspaces(archive)
    except (StoreError, apsw.Error):  # a damaged archive must not hide the workspaces that have memories
        return set()


def status(project: Project) -> dict[str, Any]:
    """The state of this workspace and of the store."""
    db, embedder, dreamed_at = project.db, project.embedder, read_meta(project.db, "dreamed_at")
    return {
        "version": __version__,
        **detect(project),
        "paused": project.workspace.paused or paused_everywhere(project.home),
        "memories": {name: queries.count(project, name) for name in STATUSES},
        "freshness": refresh(project).counts,
        "embedder": embedder and embedder.tag,
        "keyword_only": project.keyword_only,
        "without_vector": len(missing_vectors(project)),
        "store_bytes": sum(
            os.path.getsize(path) for path in (db.filename, db.filename_wal) if os.path.exists(path)
        ),
        "last_dream": dreamed_at and iso(dreamed_at),
        "sync": (syncing := sync_state(db, project.settings)) and syncing.report(),
    }


def served_log(
    project: Project, limit: int, *, session: str | None = None, offset: int = 0
) -> list[dict[str, Any]]:
    """What the hooks injected or withheld in this workspace, and why a prompt got nothing; newest first."""
    drain_spool(project)
    rows = list(
        project.db.execute(
            "SELECT at, session, agent, data FROM events WHERE workspace = ?1 AND kind = 'served'"
            " AND substr(session, 1, length(?2)) = ?2 ORDER BY at DESC LIMIT ?3 OFFSET ?4",
            (project.workspace.id, session or "", limit, offset),
        )
    )
    entries = [
        {"time": iso(at), "session": key, "agent": agent, "text": "", "miss": None, **json.loads(data)}
        for at, key, agent, data in rows
    ]
    for entry in entries:
        for name in ("memories", "withheld"):
            entry[name] = [_mention(project, memory_id) for memory_id in entry[name]]
        if (miss := entry["miss"]) and miss["nearest"]:
            miss["nearest"] = _mention(project, miss["nearest"])
    return entries


def _mention(project: Project, memory_id: str) -> dict[str, str]:
    memory = queries.by_id(project.db, memory_id)
    return {"id": memory_id, "content": one_line(memory.text, 200) if memory else "(purged)"}
