"""The routes behind the inbox and the ledger. Each that writes answers with the changes that undo it."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ember_core import __version__
from ember_core.dream.flags import count_flags
from ember_core.memory import queries, review, revise, save, verdicts
from ember_core.memory.history import history
from ember_core.memory.links import links_of
from ember_core.memory.record import Memory
from ember_core.memory.undo import changes_by_person, newest_change, take_back
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.recall.upkeep import calibrate
from ember_core.reports import browse, overview
from ember_core.web.endpoints import PERSON, Endpoints, Json, Limit, Query

MAX_BULK = 1000
MAX_LINKS_SHOWN = 50

Ids = Annotated[list[str], Field(min_length=1, max_length=MAX_BULK)]
Revision = Annotated[str, Field(min_length=1)]


class Fields(BaseModel):
    """What the editor can set. A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    content: str = ""
    title: str | None = None
    kind: str = "fact"
    scope: str = "workspace"
    tags: list[str] = []
    files: list[str] = []
    importance: float = 0.5
    pinned: bool = False
    expires_at: str | None = None


def summary(project: Project) -> Json:
    """What surrounds every view: where we are, the other workspaces, and what waits."""
    return {
        "version": __version__,
        **overview.detect(project),
        "has_folder": os.path.isdir(project.checkout.root),
        "paused": project.workspace.paused or paused_everywhere(project.home),
        "workspaces": overview.list_workspaces(project),
        "active": queries.count(project, "active"),
        "waiting": {**browse.waiting(project), "conflicts": sum(count_flags(project).values())},
    }


def listing(
    project: Project,
    q: Query = "",
    status: str = "active",
    kind: str = "",
    freshness: str = "",
    tag: str = "",
    pinned: bool = False,
    unreviewed: bool = False,
    handoffs: bool = True,
    after: str = "",
    limit: Limit = 50,
) -> Json:
    selection = browse.Selection(
        status=None if status == "any" else status,
        kind=kind,
        freshness=tuple(filter(None, freshness.split(","))),
        tag=tag,
        pinned=pinned,
        unreviewed=unreviewed,
        handoffs=handoffs,
    )
    page = browse.page(project, selection, q, after=after, limit=limit)
    return {"items": [_with_predecessor(project, memory) for memory in page.memories], "next": page.next}


def _with_predecessor(project: Project, memory: Memory) -> Json:
    """A reviewer must see what an approval would retire."""
    old = queries.by_id(project.db, memory.supersedes) if memory.supersedes else None
    return {**memory.report(), "replaces": old and {"id": old.id, "content": old.content}}


def detail(project: Project, id: str) -> Json:
    memory = verdicts.get_judged(project, id)
    links = links_of(project, memory)
    return {
        **_with_predecessor(project, memory),
        "history": history(project, memory),
        "links": [{**link.report(), "label": link.label} for link in links[:MAX_LINKS_SHOWN]],
        "link_count": len(links),
    }


def changes(project: Project, id: str) -> list[Json]:
    return verdicts.explain_changes(project, verdicts.get_judged(project, id))


def add(project: Project, fields: Fields) -> Json:
    mark = newest_change(project)
    saved = save.remember(project, PERSON, **{"content": "", **fields.model_dump(exclude_unset=True)})
    outcome = _outcome(project, [saved.memory], changes_by_person(project, [saved.memory], after=mark))
    return {**outcome, "memories": [saved.report()]}


def edit(project: Project, id: str, revision: Revision, fields: Fields) -> Json:
    given = fields.model_dump(exclude_unset=True)
    return _undoable(project, lambda: [revise.edit(project, PERSON, id, revision=revision, **given)])


def approve(project: Project, revisions: Annotated[dict[str, Revision], Field(max_length=MAX_BULK)]) -> Json:
    return _undoable(project, lambda: review.approve(project, PERSON, revisions))


def reject(project: Project, ids: Ids) -> Json:
    return _undoable(project, lambda: review.reject(project, PERSON, ids))


def forget(project: Project, ids: Ids) -> Json:
    return _undoable(project, lambda: revise.forget(project, PERSON, ids))


def confirm(project: Project, id: str, revision: Revision) -> Json:
    return _undoable(project, lambda: [revise.confirm(project, PERSON, id, revision=revision)])


def undo_changes(
    project: Project,
    changes: Annotated[list[Annotated[int, Field(ge=1, lt=2**63)]], Field(max_length=MAX_BULK)],
) -> Json:
    return _outcome(project, verdicts.judged(project, take_back(project, PERSON, changes)), [])


def _undoable(project: Project, action: Callable[[], Sequence[Memory]]) -> Json:
    mark = newest_change(project)
    memories = action()
    return _outcome(project, memories, changes_by_person(project, memories, after=mark))


def _outcome(project: Project, memories: Sequence[Memory], changes: list[int]) -> Json:
    calibrate(project)
    return {
        "memories": [memory.report() for memory in memories],
        "changes": changes,
        "remarks": project.remarks,
    }


ENDPOINTS: Endpoints = {
    "GET /api/summary": summary,
    "GET /api/memories": listing,
    "POST /api/memories": add,
    "GET /api/memories/{id}": detail,
    "GET /api/memories/{id}/changes": changes,
    "POST /api/memories/{id}/edit": edit,
    "POST /api/memories/{id}/confirm": confirm,
    "POST /api/approve": approve,
    "POST /api/reject": reject,
    "POST /api/forget": forget,
    "POST /api/undo": undo_changes,
}
