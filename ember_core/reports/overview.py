"""Summaries of the store: its workspaces, its health, and what the hooks served."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, TypedDict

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

if TYPE_CHECKING:
    from ember_core.project.events import EventData
    from ember_core.sync.state import SyncReport


class Whereabouts(TypedDict):
    workspace: str
    name: str
    root: str
    gone: bool
    branch: str | None
    commit: str | None
    remote: str | None
    home: str


class ListedWorkspace(TypedDict):
    id: str
    name: str
    current: bool
    paused: bool
    active: int
    pending: int
    last_session: str | None
    roots: list[str]
    gone: list[str]  # the folders that it had, if none is left


class StoreStatus(Whereabouts):
    version: str
    paused: bool
    memories: dict[str, int]  # by status
    freshness: dict[str, int]  # the anchored ones, by verdict
    embedder: str | None
    keyword_only: str | None  # why there is no embedder
    without_vector: int
    store_bytes: int
    last_dream: str | None
    sync: SyncReport | None


class Mention(TypedDict):
    id: str
    content: str


class LoggedMiss(TypedDict):
    reason: str
    nearest: Mention | None
    match: float


class LoggedServing(TypedDict):
    """A `served` event, with the text of each memory that it names."""

    time: str
    session: str
    agent: str
    hook: str
    trigger: str
    text: str
    bytes: int
    memories: list[Mention]
    withheld: list[Mention]
    miss: LoggedMiss | None


def detect(project: Project) -> Whereabouts:
    """Where Ember takes itself to be."""
    checkout = project.checkout
    return {
        "workspace": project.workspace.id,
        "name": project.workspace.name,
        "root": checkout.root,
        "gone": checkout.is_gone,
        "branch": checkout.branch,
        "commit": checkout.commit,
        "remote": remote(checkout),
        "home": project.home,
    }


def list_workspaces(project: Project) -> list[ListedWorkspace]:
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
        {
            "id": key,
            "name": name,
            "current": key == project.workspace.id,
            "paused": bool(paused),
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


def status(project: Project) -> StoreStatus:
    """The state of this workspace and of the store."""
    db, embedder, dreamed_at = project.db, project.embedder, read_meta(project.db, "dreamed_at")
    return {
        "version": __version__,
        **detect(project),
        "paused": project.workspace.paused or paused_everywhere(project.home),
        "memories": {name: queries.count(project, name) for name in STATUSES},
        "freshness": refresh(project).counts,
        "embedder": embedder.tag if embedder else None,
        "keyword_only": project.keyword_only,
        "without_vector": len(missing_vectors(project)),
        "store_bytes": sum(
            os.path.getsize(path) for path in (db.filename, db.filename_wal) if os.path.exists(path)
        ),
        "last_dream": dreamed_at and iso(dreamed_at),
        "sync": syncing.report() if (syncing := sync_state(db, project.settings)) else None,
    }


def served_log(
    project: Project, limit: int, *, session: str | None = None, offset: int = 0
) -> list[LoggedServing]:
    """What the hooks injected or withheld in this workspace, and why a prompt got nothing; newest first."""
    drain_spool(project)
    rows = list(
        project.db.execute(
            "SELECT at, session, agent, data FROM events WHERE workspace = ?1 AND kind = 'served'"
            " AND substr(session, 1, length(?2)) = ?2 ORDER BY at DESC LIMIT ?3 OFFSET ?4",
            (project.workspace.id, session or "", limit, offset),
        )
    )
    return [_serving(project, *row) for row in rows]


def _serving(project: Project, at: float, session: str, agent: str, data: str) -> LoggedServing:
    served: EventData = json.loads(data)
    text, miss = served.get("text", ""), served.get("miss")  # an older event may have neither
    nearest = _mention(project, miss["nearest"]) if miss and miss["nearest"] else None
    return {
        "time": iso(at),
        "session": session,
        "agent": agent,
        "hook": served["hook"],
        "trigger": served["trigger"],
        "text": text,
        "bytes": served["bytes"],
        "memories": [_mention(project, memory_id) for memory_id in served["memories"]],
        "withheld": [_mention(project, memory_id) for memory_id in served["withheld"]],
        "miss": {**miss, "nearest": nearest} if miss else None,
    }


def _mention(project: Project, memory_id: str) -> Mention:
    memory = queries.by_id(project.db, memory_id)
    return {"id": memory_id, "content": one_line(memory.text, 200) if memory else "(purged)"}
