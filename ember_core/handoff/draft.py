"""Handoffs: one draft for each session, kept up to date until a person has ruled on it."""

from __future__ import annotations

import os

from ember_core.freshness.anchorer import Anchorer
from ember_core.handoff.story import Story
from ember_core.handoff.work import work_of
from ember_core.memory import queries
from ember_core.memory.fields import checked, new_memory
from ember_core.memory.journal import Change
from ember_core.project.author import Author
from ember_core.project.session import Session, latest_session, unsettled_sessions
from ember_core.project.workspaces import workspace_by_id
from ember_core.store.connection import try_write
from ember_core.text.digest import digest
from ember_core.text.times import MINUTE, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.handoff.work import Work
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

LAST_EDIT_WITHIN = 5 * MINUTE  # of a lost session's last sign of life; later changes are someone else's


def draft(session: Session, *, until: float | None = None) -> bool:
    """Bring the session's draft up to date, and say whether it wrote one.

    A turn that never reached Stop is credited with the changes made up to the time `until`.
    """
    project, story, written = session.project, Story(session), []
    work = story.work or work_of(session, until)
    if story.is_real_work(work):
        text = story.handoff(work)
        fields = _evidence(project, work, basis=digest(text + work["mark"])[:12])

        def write() -> None:
            earlier = _handoffs(project, session.id)
            if _is_current(story, session) and (not earlier or _is_news(earlier[0], fields, story)):
                written.append(_write(project, Author("hook", session.agent, session.id), text, fields))

        if not try_write(project.db, write, wait=True):
            return False  # the session stays unsettled, so the worker will do it
    if _is_current(story, session):
        session.note("drafted")
    return bool(written)


def _is_current(story: Story, session: Session) -> bool:
    """The worker may be drafting for a session that is still alive, and has gone on meanwhile."""
    return session.last_turn_at() <= story.until


def _is_news(last: Memory, fields: dict[str, Any], story: Story) -> bool:
    is_open = last.status == "pending" or (last.status == "active" and last.unreviewed)
    left_its_branch = last.anchors and not fields["anchors"] and last.branch != fields["branch"]
    if left_its_branch or (is_open and last.details.get("authored")):
        return False
    if "basis" in last.details:
        return bool(last.details["basis"] != fields["details"]["basis"])
    return story.exchanges[-1].at > last.created_at


def save_handoff(project: Project, author: Author, text: str) -> Memory:
    """Save a handoff that an agent wrote, in place of its session's automatic draft."""
    from ember_core.memory.vectors import embed_memories
    from ember_core.memory.verdicts import judged

    content = checked(content=text)["content"]
    session = latest_session(project, author)
    work = work_of(session) if session else {"branch": project.checkout.branch, "files": [], "commits": []}
    signed = Author(author.source, author.agent, session.id if session else author.session)
    memory = _write(project, signed, content, _evidence(project, work, authored=True))
    embed_memories(project, [memory])
    return judged(project, [memory])[0]


def _evidence(project: Project, work: Work, **details: object) -> dict[str, Any]:
    return {
        "anchors": Anchorer(project.checkout).whole_files(work["files"]),
        "branch": work["branch"],
        "commit_sha": project.checkout.commit,
        "details": {"files": work["files"], "commits": work["commits"], **details},
    }


def _handoffs(project: Project, session_id: str | None) -> list[Memory]:
    clause = "session = ? AND +workspace = ? AND +kind = 'handoff' ORDER BY key DESC"
    return list(queries.select(project.db, clause, [session_id, project.workspace.id])) if session_id else []


def _write(project: Project, author: Author, text: str, fields: dict[str, Any]) -> Memory:
    with Change(project, author, "handoff") as change:
        new, earlier = (
            new_memory(project, author, text, kind="handoff", **fields),
            _handoffs(project, author.session),
        )
        if earlier and earlier[0].status == new.status and earlier[0].unreviewed:
            return change.update(earlier[0], content=text, source=author.source, created_at=now(), **fields)
        new.supersedes = next((each.id for each in earlier if each.status in ("active", "pending")), None)
        change.insert(new)
        if new.status == "active":
            from ember_core.memory.review import retire_predecessor

            retire_predecessor(change, new)
        return new


def draft_unsettled(project: Project) -> int:
    """Draft for the sessions, in every workspace, whose last turn never reached Stop. Returns how many."""
    drafted = 0
    for session_id, workspace_id, agent, root, seen_at in unsettled_sessions(project.db):
        workspace = workspace_by_id(project.db, workspace_id)
        if workspace and not workspace.paused and os.path.isdir(root):
            session = Session(project.elsewhere(workspace, root), session_id, agent)
            drafted += draft(session, until=seen_at + LAST_EDIT_WITHIN)
            session.save(seen=False)
    return drafted
