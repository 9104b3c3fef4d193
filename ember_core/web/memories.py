"""The routes behind the inbox and the ledger. Each that writes answers with the changes that undo it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ember_core import __version__
from ember_core.dream.flags import count_flags, open_flags
from ember_core.errors import EmberError
from ember_core.learning.conflicts import Flag
from ember_core.memory import decisions, queries, review, revise, save, verdicts
from ember_core.memory.history import history
from ember_core.memory.links import links_of
from ember_core.memory.publish import unshare
from ember_core.memory.record import Memory
from ember_core.memory.undo import changes_by_person, newest_change, take_back
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.reports import browse, overview
from ember_core.reports.cards import cards
from ember_core.web.endpoints import PERSON, Endpoints, Json, Key, Limit, Query

MAX_BULK = 1000
MAX_CONFLICTS = 2000  # the rest come once these are settled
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


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: decisions.Action
    id: str
    state: str
    diff: str | None = None
    fields: Fields = Fields()

    def decision(self) -> decisions.Decision:
        fields = self.fields.model_dump(exclude_unset=True)
        return decisions.Decision(self.action, self.id, self.state, self.diff, fields)


def workspace(project: Project) -> overview.Whereabouts:
    return overview.detect(project)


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
    file: Query = "",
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
        file=file,
        pinned=pinned,
        unreviewed=unreviewed,
        handoffs=handoffs,
    )
    page = browse.page(project, selection, q, after=after, limit=limit)
    return {
        "items": cards(project, page.memories),
        "next": page.next,
        "total": page.total,
        "notes": page.notes,
    }


def overruled(project: Project) -> Json:
    """One page, since an agent retires few of the user's memories."""
    return {"items": cards(project, review.overruled(project)), "next": None}


def tags(project: Project) -> list[Json]:
    return [{"tag": tag, "count": count} for tag, count in browse.tag_counts(project)]


def conflicts(project: Project, after: str = "", limit: Limit = 20) -> Json:
    """A position names a pair, so that a page neither skips nor repeats while others are settled."""

    def position(flag: Flag) -> str:
        return f"{flag.kind == 'contradiction':d}_{flag.newer.key:018}_{flag.older.key:018}"

    flags = sorted(open_flags(project, MAX_CONFLICTS), key=position, reverse=True)
    left = [flag for flag in flags if not after or position(flag) < after]
    items = [
        {**flag.report(), "memories": cards(project, verdicts.judged(project, [flag.older, flag.newer]))}
        for flag in left[:limit]
    ]
    return {"items": items, "next": position(left[limit - 1]) if len(left) > limit else None}


def detail(project: Project, id: str) -> Json:
    memory = verdicts.get_judged(project, id)
    links = links_of(project, memory)
    return {
        **cards(project, [memory])[0],
        "history": history(project, memory),
        "links": [{**link.report(), "label": link.label} for link in links[:MAX_LINKS_SHOWN]],
        "link_count": len(links),
    }


def changes(project: Project, id: str) -> list[Json]:
    return verdicts.explain_changes(project, verdicts.get_judged(project, id))


def diff(project: Project, id: str) -> Json:
    """The changes in a memory's code, with the state that confirming it must name."""
    found = changes(project, id)
    return {"changes": found, "state": decisions.diff_state(found)}


def decide(project: Project, choices: Annotated[list[Choice], Field(max_length=MAX_BULK)]) -> Json:
    """What the page calls. The routes below it bind less, and are kept for the programs that use them."""
    decided = decisions.decide(project, PERSON, [choice.decision() for choice in choices])
    return _outcome(project, decided.memories, decided.changes)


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
    changes: Annotated[list[Key], Field(max_length=2 * MAX_BULK)],
    shared: Annotated[Sequence[str], Field(max_length=MAX_BULK)] = (),
) -> Json:
    """`shared` names the memories whose files the action wrote."""
    memories = verdicts.judged(project, take_back(project, PERSON, changes))
    for memory_id in shared:
        with suppress(EmberError):  # a file goes by itself once its memory is not active
            project.remarks.append(f"Deleted {unshare(project, PERSON, memory_id)[1]}.")
    return _outcome(project, memories, [])


def _undoable(project: Project, action: Callable[[], Sequence[Memory]]) -> Json:
    mark = newest_change(project)
    memories = action()
    return _outcome(project, memories, changes_by_person(project, memories, after=mark))


def _outcome(project: Project, memories: Sequence[Memory], changes: list[int]) -> Json:
    return {
        "memories": cards(project, memories),
        "changes": changes,
        "remarks": project.remarks,
    }


ENDPOINTS: Endpoints = {
    "GET /api/workspace": workspace,
    "GET /api/summary": summary,
    "GET /api/memories": listing,
    "GET /api/overruled": overruled,
    "GET /api/tags": tags,
    "GET /api/conflicts": conflicts,
    "GET /api/memories/{id}/diff": diff,
    "POST /api/decide": decide,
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
