"""The briefing that opens a session, and the one line for its user."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.memory import queries
from ember_core.memory.refresh import newly_quarantined
from ember_core.memory.verdicts import Checker
from ember_core.recall.delivery import newest_handoff, serve
from ember_core.recall.render import Block
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.times import DAY, age, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.project.session import Session

BRIEFING_BYTES = 4000
CHECKPOINT_BYTES, HANDOFF_BYTES, PINNED_BYTES, TOP_BYTES, FACTS_BYTES = 1300, 1800, 600, 300, 300
MAX_PINNED, TOP_MEMORIES = 1000, 3
SPARES = 20  # further memories that are tried in place of stale ones
QUARANTINE_CHECKS = 30
LAST_SESSION_WITHIN = 30 * DAY


class Opening:
    """The memories that a session opens with, judged: pinned ones, this branch's handoff, and a few top ones."""

    def __init__(self, project: Project, held: Container[str] = (), session_id: str | None = None) -> None:
        """Memories that are `held` already keep their places, so a resumed session is not given the next few."""
        self._held = held
        self.withheld: list[Memory] = []
        newest = newest_handoff(project)
        is_another = newest and (session_id is None or newest.session != session_id)
        with Checker(project) as checker:
            self.handoff = self._servable(checker, [newest] if newest and is_another else [], 1)
            self.pinned = self._servable(checker, _standing(project, True, MAX_PINNED), MAX_PINNED)
            self.top = self._servable(checker, _standing(project, False, TOP_MEMORIES + SPARES), TOP_MEMORIES)

    def _servable(self, checker: Checker, candidates: list[Memory], most: int) -> list[Memory]:
        found: list[Memory] = []
        for memory in candidates:
            if len(found) < most:
                (
                    found if memory.id in self._held or checker.check(memory).servable else self.withheld
                ).append(memory)
        return [memory for memory in found if memory.id not in self._held]

    def block(self, *, checkpoint: str = "", facts: str = "") -> Block:
        block = Block(BRIEFING_BYTES)
        block.add_text(checkpoint, CHECKPOINT_BYTES)
        block.add(self.pinned, PINNED_BYTES, total=block.room // 2 if self.handoff else None)
        block.add(self.handoff, HANDOFF_BYTES)
        block.add_text(facts, FACTS_BYTES)
        block.add(self.top, TOP_BYTES)
        return block


def briefing(session: Session, source: str) -> str:
    """The opening memories, with what the last session changed or, after a compaction, this one's checkpoint."""
    opening = Opening(session.project, session.in_context(), session.id)
    block = opening.block(
        checkpoint=_checkpoint(session) if source == "compact" else "",
        facts="" if source in ("compact", "resume") else _last_session(session, opening.handoff),
    )
    return serve(session, block, "start", source, opening.withheld)


def _standing(project: Project, pinned: bool, most: int) -> list[Memory]:
    """The most important memories, the newest first among equals; this project's before global ones."""
    current, bindings = queries.in_force(project)
    rest = (
        f"status = 'active' AND pinned = ? AND kind != 'handoff' AND {current}"
        " ORDER BY importance DESC, created_at DESC LIMIT ?"
    )
    found = [
        memory
        for place in ("workspace = ?", "scope = 'global' AND +workspace != ?")
        for memory in queries.select(
            project.db, f"{place} AND {rest}", [project.workspace.id, pinned, *bindings, most]
        )
    ]
    return sorted(found, key=lambda memory: (-memory.importance, memory.scope == "global"))[:most]


def _checkpoint(session: Session) -> str:
    saved = session.events("compact")
    text = saved[-1].data["checkpoint"] if saved else ""
    return text and "This session, before it was compacted:\n  " + text.replace("\n", "\n  ")


def _last_session(session: Session, handoff: list[Memory]) -> str:
    """Git facts only: what a session said is not recalled until a person approves it."""
    rows = session.project.db.execute(
        "SELECT session, agent, at, data -> 'work' FROM events WHERE workspace = ? AND kind = 'stop' AND at > ?"
        " AND session != ? ORDER BY at DESC LIMIT 20",
        (session.project.workspace.id, now() - LAST_SESSION_WITHIN, session.id),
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
    """What waits for review and what went into quarantine, in one line; or nothing."""
    waiting, stale = queries.count(project, "pending"), newly_quarantined(project, QUARANTINE_CHECKS)
    parts = [
        waiting and f"{counted(waiting, 'proposal waits', 'proposals wait')} for review",
        stale and f"{counted(stale, 'memory', 'memories')} went into quarantine because the code changed",
    ]
    told = ", and ".join(part for part in parts if part)
    return told and f"{told}. Run `ember review`."
