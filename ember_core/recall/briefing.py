"""The briefing that opens a session, and the one line for its user."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.handoff.current import handoffs_here
from ember_core.memory import queries
from ember_core.memory.refresh import newly_quarantined
from ember_core.memory.verdicts import judged
from ember_core.recall.delivery import serve
from ember_core.recall.loaded import Loaded
from ember_core.recall.render import WITHHELD_BYTES, Block
from ember_core.recall.rulebook import Rulebook
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.times import DAY, age, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.project.session import Session

BRIEFING_BYTES = 9000
CHECKPOINT_BYTES, HANDOFF_BYTES, FACTS_BYTES = 1300, 1800, 300
MAX_HANDOFFS = 2
OUTDATED_BYTES = 900
QUARANTINE_CHECKS = 30
LAST_SESSION_WITHIN = 30 * DAY


class Briefing:
    """What a context opens with: the `rulebook` and the work so far, as a `block` of at most BRIEFING_BYTES.

    Without a session it is what the next one of that client will get. Nothing is noted.
    """

    def __init__(
        self, project: Project, client: str, session: Session | None = None, source: str = "", taken: int = 0
    ) -> None:
        held = session.in_context() if session else set()
        self.block = block = Block(BRIEFING_BYTES - taken)
        self.withheld: list[Memory] = []
        if not (session and session.context):  # a subagent has a task of its own
            self._add_work(project, session, source, held)
        loaded = Loaded(client, project.checkout.root)
        block.add_text(loaded.outdated(project), OUTDATED_BYTES)
        room = block.room - WITHHELD_BYTES
        self.rulebook = rules = Rulebook(project, room, held, loaded)
        block.add_lines(rules.lines(), [*rules.theirs, *rules.hints])
        block.omitted += rules.left_out_count
        self.withheld += rules.withheld

    def _add_work(self, project: Project, session: Session | None, source: str, held: Container[str]) -> None:
        """This session's checkpoint after a compaction; else the handoff, and what the last session changed."""
        if session and source == "compact":
            self.block.add_text(_checkpoint(session), CHECKPOINT_BYTES)
        own = session.id if session else ""
        news = [each for each in handoffs_here(project) if each.id not in held and each.session != own]
        found = judged(project, news[:MAX_HANDOFFS])
        self.withheld += [memory for memory in found if not memory.servable]
        handoff = [memory for memory in found if memory.servable]
        self.block.add(handoff[:1], HANDOFF_BYTES)
        self.block.add(handoff[1:], HANDOFF_BYTES // 2)
        if source != "compact":
            self.block.add_text(_waiting_draft(project, own), FACTS_BYTES)
        if source not in ("compact", "resume"):
            self.block.add_text(_last_session(project, session.id if session else "", handoff), FACTS_BYTES)


def briefing(session: Session, source: str, taken: int = 0) -> str:
    """The briefing's text, noted as served. `taken` is the size of what else goes into the same answer."""
    opening = Briefing(session.project, session.client, session, source, taken)
    if pins := len(opening.rulebook.pins_left_out):
        session.project.remarks.append(
            f"{counted(pins, 'pinned memory does', 'pinned memories do')} not fit the briefing."
            " Shorten or unpin some; `ember list` shows them."
        )
    return serve(session, opening.block, "start", source, opening.withheld)


def _checkpoint(session: Session) -> str:
    saved = session.events("compact")
    text = saved[-1].data["checkpoint"] if saved else ""
    return text and "This session, before it was compacted:\n  " + text.replace("\n", "\n  ")


def _waiting_draft(project: Project, this: str) -> str:
    """That there is one, and nothing of what it says."""
    draft = next((each for each in handoffs_here(project, "pending") if each.session != this), None)
    if not draft:
        return ""
    return (
        f"A draft handoff of unfinished work ({draft.agent}, {age(draft.created_at)}) waits for the user's"
        f" approval: `ember show {draft.short_id}`."
    )


def _last_session(project: Project, this: str, handoff: list[Memory]) -> str:
    """Git facts only: what a session said is not recalled until a person approves it."""
    rows = project.db.execute(
        "SELECT session, agent, at, data -> 'work' FROM events WHERE workspace = ? AND kind = 'stop' AND at > ?"
        " AND session != ? ORDER BY at DESC LIMIT 20",
        (project.workspace.id, now() - LAST_SESSION_WITHIN, this),
    )
    for session_id, agent, at, stored in list(rows):
        if (work := quickjson.loads(stored))["files"]:
            if handoff and handoff[0].session == session_id and handoff[0].created_at >= at:
                return ""
            where = f", on {work['branch']}" if work["branch"] else ""
            return one_line(
                f"The last session ({agent}, {age(at)}{where}) changed {listed(work['files'], 6)}.", 1000
            )
    return ""


def for_the_user(project: Project) -> str:
    """What waits for review and what is newly withheld, in one line; or nothing if none of it is new."""
    waiting, stale = _newly_waiting(project), newly_quarantined(project, QUARANTINE_CHECKS)
    parts = [
        waiting and f"{counted(waiting, 'proposal waits', 'proposals wait')} for review",
        stale and f"{counted(stale, 'memory is', 'memories are')} newly withheld because the code changed",
    ]
    told = ", and ".join(part for part in parts if part)
    return told and f"{told}. Run `ember review`."


def _newly_waiting(project: Project) -> int:
    """How many items wait, if one has arrived since the user was last told."""
    db, name = project.db, f"told_waiting:{project.workspace.id}"
    sql = "SELECT max(key) FROM memories WHERE status = 'pending' AND (workspace = ? OR scope = 'global')"
    waiting = queries.count(project, "pending")
    newest = waiting and db.execute(sql, (project.workspace.id,)).get
    if not newest or newest <= (read_meta(db, name) or 0):
        return 0
    try_write(db, lambda: write_meta(db, name, newest))
    return waiting
