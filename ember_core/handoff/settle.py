"""Bringing open handoffs up to date: later work finishes them, or carries them on."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import apsw

from ember_core.git.changes import dirty_paths
from ember_core.git.checkout import find_checkout
from ember_core.handoff.current import is_homeless, root_of, unfinished_work
from ember_core.handoff.done import UNCOMMITTED, done_of
from ember_core.handoff.draft import LAST_EDIT_WITHIN
from ember_core.handoff.story import Story, with_unfinished
from ember_core.handoff.unfinished import Exchange, Unfinished, is_about
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.record import Memory
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.session import STEPS, Session
from ember_core.text.times import DAY, now

MAX_SESSIONS = 50  # later ones that are read for one handoff


def settle_handoffs(project: Project, author: Author, only: Sequence[Memory] = ()) -> int:
    """Close what has been finished, and leave one draft for each piece of work. Returns how many closed."""
    stories: dict[str, Story] = {}
    closed = 0
    for seen in reversed(
        [memory for memory in only or unfinished_work(project) if memory.is_unfinished_work]
    ):
        left = Unfinished(seen.details["open"])
        had_steps = bool(left)
        for exchange in _later(project, seen, stories):
            left.close(exchange)
        is_open = bool(left) or (not had_steps and _is_in_progress(project, seen))
        done = [] if _is_draft(seen) else _done(project, seen, left)
        with Change(project, author, "handoff") as change:
            memory = queries.get(project.db, seen.id)
            if memory.updated_at == seen.updated_at:  # or its session has gone on meanwhile
                closed += not _settle(change, memory, left, done, is_open=is_open)
    return closed


def settle_live(session: Session, memories: Sequence[Memory]) -> None:
    """Settle in the hook, as the next session may start before the worker runs. If the store is locked, it will."""
    with suppress(apsw.BusyError):
        settle_handoffs(session.project, Author("hook", session.agent, session.id), memories)


def _is_draft(memory: Memory) -> bool:
    """Whether its text is still Ember's to rewrite."""
    return memory.unreviewed and not memory.details.get("authored")


def _done(project: Project, memory: Memory, left: Unfinished) -> list[str]:
    """What its text gives as open, and no longer is."""
    was = Unfinished(memory.details["open"])
    named = [*(each for each in done_of(memory) if each != UNCOMMITTED), *was.steps, *was.failing]
    is_committed = UNCOMMITTED in memory.content and not _may_be_uncommitted(project, memory)
    return [each for each in named if each not in (*left.steps, *left.failing)] + [UNCOMMITTED] * is_committed


def _settle(change: Change, memory: Memory, left: Unfinished, done: list[str], *, is_open: bool) -> bool:
    """Says whether the handoff still stands by itself."""
    details = {name: value for name, value in memory.details.items() if name not in ("open", "done")}
    details |= {"done": done} if done else {}
    is_draft = _is_draft(memory)
    if not is_open:
        is_recalled = memory.status == "active" and not Unfinished(memory.details["open"])
        change.update(memory, details=details, status="active" if is_recalled else "archived")
        return False
    if memory.status == "active" and memory.created_at < now() - change.project.settings.draft_days * DAY:
        change.update(memory, details=details)  # it is ordinary history from here on
        return False
    if (
        is_draft
        and not _may_be_at_work(change.project, memory)
        and (heir := _heir(change.project, memory, left))
    ):
        _hand_on(change, memory, left, heir)
        return False
    content = with_unfinished(memory.content, left) if is_draft else memory.content
    if left.stored() != Unfinished(memory.details["open"]).stored() or done != done_of(memory):
        change.update(memory, content=content, details={**details, "open": left.stored()})
    return True


def _later(project: Project, memory: Memory, stories: dict[str, Story]) -> Iterator[Exchange]:
    """What has been said and done on its branch since it was written."""
    rows = project.db.execute(
        "SELECT id, agent FROM sessions WHERE workspace = ? AND seen_at > ? ORDER BY seen_at DESC LIMIT ?",
        (project.workspace.id, memory.created_at, MAX_SESSIONS),
    )
    is_anywhere = is_homeless(project, memory)
    for session_id, agent in reversed(list(rows)):
        if session_id not in stories:
            stories[session_id] = Story(Session(project, session_id, agent))
        story = stories[session_id]
        if is_anywhere or story.branch == memory.branch:
            yield from (each for each in story.everything if each.at > memory.created_at)


def _is_in_progress(project: Project, memory: Memory) -> bool:
    """Work that names nothing to do is open only while it is uncommitted, and its session has not left it so."""
    if memory.details.get("authored"):
        return True
    events = Session(project, memory.session or "", "").events("prompt", "stop", "end")
    if [event.kind for event in events[-2:]] == ["stop", "end"]:
        return False
    return _may_be_uncommitted(project, memory)


def _may_be_uncommitted(project: Project, memory: Memory) -> bool:
    if (root := root_of(project, memory)) is None:
        return True
    dirty: Sequence[str] | None = dirty_paths(find_checkout(root)) if os.path.isdir(root) else []
    return dirty is None or not set(memory.files).isdisjoint(dirty)


def _may_be_at_work(project: Project, memory: Memory) -> bool:
    """Whether its session is in mid-turn, and not lost for sure. Its files may then be another terminal's."""
    events = Session(project, memory.session or "", "").events("prompt", "stop", "end", *STEPS)
    return (
        bool(events) and events[-1].kind not in ("stop", "end") and now() - events[-1].at < LAST_EDIT_WITHIN
    )


def _heir(project: Project, memory: Memory, left: Unfinished) -> Memory | None:
    """A later draft of the same piece of work: it has most of the files, or set out to do what was left."""
    worked_at = _worked_at(project, memory)
    for later in unfinished_work(project):
        is_draft = later.is_unfinished_work and _is_draft(later)
        is_its_like = (later.status, later.branch) == (memory.status, memory.branch)
        if is_draft and is_its_like and _worked_at(project, later) > worked_at:
            shared = len(set(memory.files) & set(later.files))
            goal = later.content.partition("\n")[0]
            if shared * 2 > len(memory.files) or any(is_about(goal, step) for step in left.steps):
                return later
    return None


def _worked_at(project: Project, memory: Memory) -> float:
    """The worker dates the draft of a turn that never stopped, and may come long after the work."""
    return min(Session(project, memory.session or "", "").last_turn_at() or now(), memory.created_at)


def _hand_on(change: Change, memory: Memory, left: Unfinished, heir: Memory) -> None:
    def joined(name: str) -> dict[str, list[str]]:
        own = Unfinished(heir.details.get(name)).stored()
        return {key: list(dict.fromkeys([*own[key], *texts])) for key, texts in left.stored().items()}

    details = {**heir.details, "open": joined("open"), "inherited": joined("inherited")}
    if (goal := memory.content.partition("\n")[0]).startswith("Goal: ") and left:
        details["goal"] = goal.removeprefix("Goal: ")
    content = with_unfinished(heir.content, Unfinished(details["open"]), details.get("goal", ""))
    change.update(heir, content=content, details=details)
    change.update(memory, status="superseded")
    change.link(heir.id, memory.id, "supersedes")
