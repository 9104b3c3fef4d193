"""Drafting a session's handoff, and keeping it up to date until a person has ruled on it."""

from __future__ import annotations

import os

from ember_core.handoff.current import handoffs_here
from ember_core.handoff.prose import is_offer, read_reply
from ember_core.handoff.story import Story
from ember_core.handoff.unfinished import Unfinished
from ember_core.handoff.work import no_work, work_of
from ember_core.memory import queries
from ember_core.project.author import Author
from ember_core.project.session import Session, latest_session, unsettled_sessions
from ember_core.project.workspaces import workspace_by_id
from ember_core.store.connection import try_write
from ember_core.text.digest import digest
from ember_core.text.times import MINUTE, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.memory.record import Memory
    from ember_core.project.events import Work
    from ember_core.project.project import Project

LAST_EDIT_WITHIN = 5 * MINUTE  # of a lost session's last sign of life; later changes are someone else's
_CARRIED = ("inherited", "goal")  # details that an earlier session's draft handed on


def draft(session: Session, *, until: float | None = None) -> bool:
    """Bring the session's draft up to date, and say whether it wrote one.

    A turn that never reached Stop is credited with the changes made up to the time `until`.
    """
    project, earlier = session.project, _handoffs(session.project, session.id)
    carried = {name: earlier[0].details[name] for name in _CARRIED if earlier and name in earlier[0].details}
    story, written = Story(session, carried.get("inherited")), []
    work = story.work or work_of(session, until)
    is_open = bool(story.left or work["uncommitted"])
    is_wanted = is_open or project.settings.auto_approve_handoffs
    if story.is_real_work(work) and (is_wanted or earlier):
        text = story.handoff(work, carried.get("goal", ""))
        details = {**carried, "basis": digest(f"{text}{work['mark']}{is_open}")[:12], "mark": work["mark"]}
        details |= {"open": story.left.stored()} if is_open else {}
        fields = _evidence(project, work, earlier, **details)

        def write() -> None:
            latest = _handoffs(project, session.id)
            if _is_current(story, session) and (not latest or _is_news(latest[0], fields, story)):
                author = Author("hook", session.agent, session.id)
                written.append(_write(project, author, text, fields, is_wanted=is_wanted))

        if not try_write(project.db, write, wait=True):
            return False  # the session stays unsettled, so the worker will do it
    if _is_current(story, session):
        session.note("drafted")
    return any(written)


def advanced_by(session: Session) -> list[Memory]:
    """The handoffs in use here of which the session's last turn has done a part."""
    found = [each for each in handoffs_here(session.project) if each.is_unfinished_work]
    last, advanced = Story(session).everything[-1:] if found else [], []
    for memory in found:
        left = Unfinished(memory.details["open"])
        if last and last[0].at > memory.created_at:
            left.close(last[0])
        if left.stored() != Unfinished(memory.details["open"]).stored():
            advanced.append(memory)
    return advanced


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
    from ember_core.memory.fields import checked
    from ember_core.memory.vectors import embed_memories
    from ember_core.memory.verdicts import judged

    content = checked(content=text)["content"]
    session = latest_session(project, author)
    work = work_of(session) if session else no_work(project.checkout.branch)
    signed = Author(author.source, author.agent, session.id if session else author.session)
    left = {"steps": [step for step in read_reply(content)[1] if not is_offer(step)]}
    memory = _write(project, signed, content, _evidence(project, work, [], authored=True, open=left))
    assert memory
    embed_memories(project, [memory])
    return judged(project, [memory])[0]


def _evidence(project: Project, work: Work, earlier: list[Memory], **details: object) -> dict[str, Any]:
    """A handoff's other fields. While the files' sizes and times stay as they were, none is read again."""
    last = earlier[0] if earlier else None
    if (
        last
        and last.details.get("mark", "") == details.get("mark")
        and last.details.get("files") == work["files"]
    ):
        anchors = last.anchors
    else:
        from ember_core.freshness.anchorer import Anchorer

        anchors = Anchorer(project.checkout).whole_files(work["files"])
    return {
        "anchors": anchors,
        "branch": work["branch"],
        "commit_sha": project.checkout.commit,
        "details": {"files": work["files"], "commits": work["commits"], **details},
    }


def _handoffs(project: Project, session_id: str | None) -> list[Memory]:
    clause = "session = ? AND +workspace = ? AND +kind = 'handoff' ORDER BY key DESC"
    return list(queries.select(project.db, clause, [session_id, project.workspace.id])) if session_id else []


def _write(
    project: Project, author: Author, text: str, fields: dict[str, Any], *, is_wanted: bool = True
) -> Memory | None:
    """Finished work that would have to be reviewed is not wanted: its draft, if it had one, is archived."""
    from ember_core.memory.fields import new_memory
    from ember_core.memory.journal import Change

    with Change(project, author, "handoff") as change:
        new, earlier = (
            new_memory(project, author, text, kind="handoff", **fields),
            _handoffs(project, author.session),
        )
        status = new.status if is_wanted else "archived"
        if earlier and earlier[0].status in (new.status, "archived") and earlier[0].unreviewed:
            rewritten = {"content": text, "source": author.source, "created_at": now(), "status": status}
            return change.update(earlier[0], **rewritten, **fields)
        if not is_wanted:
            return None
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
