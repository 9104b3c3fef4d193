"""An agent's session, as the events that its hooks have noted. `events` lists their kinds."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.settings.paths import remove
from ember_core.store.connection import try_write
from ember_core.store.spool import spool, spooled
from ember_core.text.prompts import captured
from ember_core.text.times import DAY, HOUR, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Unpack

    import apsw

    from ember_core.project.author import Author
    from ember_core.project.events import EventData, EventKind
    from ember_core.project.project import Project

CLEARED_WITHIN = 30.0  # seconds between the two hooks of one `/clear`
TWICE_WITHIN = 2.0  # seconds in which the same input is a second delivery, not a new event
STEPS: tuple[EventKind, ...] = ("read", "edit", "search", "ran")
PROMPT_BYTES = 1000
SIDE_BY_SIDE = 8  # contexts whose events may be interleaved


class Event:
    __slots__ = ("at", "context", "data", "kind")

    def __init__(self, at: float, context: str, kind: EventKind, data: EventData) -> None:
        self.at, self.context, self.kind, self.data = at, context, kind, data


class Session:
    """One hook call's view of a session. `note` collects events, and `save` writes them at once."""

    def __init__(
        self,
        project: Project,
        id: str,
        agent: str,
        *,
        context: str = "",
        transcript: str | None = None,
        call: str = "",
    ) -> None:
        self.project, self.id, self.agent = project, id, agent
        self.context = context  # a subagent has its own
        self.root = project.checkout.root.encode("utf-8", "replace").decode()
        self.client = agent  # the program, where `agent` is a name that the user chose for it
        self.spooled = False
        self._transcript, self._call = transcript, call
        self._noted: list[Event] = []
        self._held: tuple[Event | None, list[Event]] | None = None

    def note(self, kind: EventKind, **data: Unpack[EventData]) -> None:
        self._noted.append(Event(now(), self.context, kind, data))

    def note_prompt(self, text: str) -> None:
        self.note("prompt", text=captured(text, PROMPT_BYTES))

    def events(self, *kinds: EventKind) -> list[Event]:
        """This session's events of some kinds, oldest first, saved or not."""
        rows = list(
            self.project.db.execute(
                "SELECT at, context, kind, data FROM events WHERE session = ? AND +workspace = ?"
                f" AND kind IN ({', '.join('?' * len(kinds))}) ORDER BY id",
                (self.id, self.project.workspace.id, *kinds),
            )
        )
        waiting = [entry for entry in spooled(self.project.home).values() if entry["id"] == self.id]
        rows += [row for entry in waiting for row in entry["events"] if row[2] in kinds]
        saved = [Event(at, context, kind, quickjson.loads(data)) for at, context, kind, data in rows]
        return saved + [event for event in self._noted if event.kind in kinds]

    @property
    def started_at(self) -> float:
        sql = "SELECT started_at FROM sessions WHERE id = ? AND workspace = ?"
        saved = self.project.db.execute(sql, (self.id, self.project.workspace.id)).get
        return float(saved or min((event.at for event in self.events("start", "prompt")), default=now()))

    def last_turn_at(self) -> float:
        """When the last prompt or reply that is in the store was noted."""
        sql = "SELECT max(at) FROM events WHERE session = ? AND +workspace = ? AND kind IN ('prompt', 'stop')"
        return float(self.project.db.execute(sql, (self.id, self.project.workspace.id)).get or 0)

    def latest(self, most: int, *kinds: EventKind) -> list[Event]:
        """The last few events of some kinds in this context, oldest first. A long session makes it no slower."""
        rows = self.project.db.execute(
            "SELECT at, context, kind, data FROM events WHERE id IN (SELECT id FROM events INDEXED BY events_by_session"
            f" WHERE session = ? AND kind IN ({', '.join('?' * len(kinds))}) ORDER BY id DESC LIMIT ?)"
            " AND context = ? AND +workspace = ? ORDER BY id",
            (self.id, *kinds, SIDE_BY_SIDE * most, self.context, self.project.workspace.id),
        )
        saved = [
            Event(at, context, kind, quickjson.loads(data)) for at, context, kind, data in list(rows)[-most:]
        ]
        return (saved + [event for event in self._noted if event.kind in kinds])[-most:]

    def step_number(self) -> int:
        """Which step of its turn this call is, from 1; or 0 if it has noted none."""
        if not any(event.kind in STEPS for event in self._noted):
            return 0
        sql = (
            "SELECT count(DISTINCT call) + 1 FROM events INDEXED BY events_by_session WHERE session = ?1"
            f" AND kind IN {STEPS} AND context = ?2"
            " AND id > coalesce((SELECT max(id) FROM events WHERE session = ?1 AND kind = 'prompt'), 0)"
        )
        return int(self.project.db.execute(sql, (self.id, self.context)).get)

    def served(self) -> list[EventData]:
        """What this context has been given and still holds."""
        return [event.data for event in self._since_reset() if event.kind == "served"]

    def in_context(self) -> set[str]:
        """The ids of the memories that this context holds: given to it, or learned from it."""
        return {each for event in self._since_reset() for each in event.data.get("memories", ())}

    def told_withheld(self) -> set[str]:
        """The ids of the memories that this context has been told are stale."""
        return {each for served in self.served() for each in served["withheld"]}

    def _since_reset(self) -> list[Event]:
        """Read once for all the questions that one call asks, and again if it has noted something since."""
        last = self._noted[-1] if self._noted else None
        if self._held is None or self._held[0] is not last:
            events = [each for each in self.events("served", "told", "reset") if each.context == self.context]
            resets = [at for at, each in enumerate(events) if each.kind == "reset"]
            self._held = last, events[resets[-1] + 1 :] if resets else events
        return self._held[1]

    def files_in_play(self) -> list[str]:
        """The files that this session has read or edited, the latest first."""
        events = reversed(self.events("read", "edit"))
        return list(dict.fromkeys(path for event in events for path in event.data["paths"]))

    def save(self, *, seen: bool = True) -> bool:
        """Write the noted events, or spool them. False if this very call has just been answered already.

        `seen` is False where it is not the session's own hook that writes.
        """
        if not self._noted:
            return True
        project, answered, entry = self.project, [], self._take_noted(seen)

        def write() -> None:
            answered.append(self._just_answered())
            if not answered[0]:
                _insert(project.db, entry)

        self.spooled = not (drain_spool(project) and try_write(project.db, write, wait=True))
        if self.spooled:
            spool(project.home, entry)
        return not any(answered)

    def leave_for_later(self) -> None:
        """Spool the noted events without trying the store, for a hook that has no time to wait for it."""
        spool(self.project.home, self._take_noted(True))

    def _take_noted(self, seen: bool) -> dict[str, Any]:
        noted, self._noted, self._held = self._noted, [], None
        return {
            "id": self.id, "workspace": self.project.workspace.id, "agent": self.agent, "call": self._call,
            "root": self.root, "transcript": self._transcript, "seen": seen,
            "events": [(e.at, e.context, e.kind, quickjson.dumps(e.data)) for e in noted],
        }  # fmt: skip

    def _just_answered(self) -> bool:
        last = self.project.db.execute(
            "SELECT call, kind, at FROM events WHERE id = (SELECT max(id) FROM events WHERE session = ?)"
            " AND (data ->> 'bytes' OR data ->> 'withheld' != '[]')",
            (self.id,),
        ).fetchone()
        return bool(
            last and self._call and last[:2] == (self._call, "served") and now() - last[2] < TWICE_WITHIN
        )


def latest_session(project: Project, author: Author) -> Session | None:
    """The author's session. Not every client tells an MCP server its id: then it is the agent's last active one."""
    row = project.db.execute(
        "SELECT id, agent FROM sessions WHERE workspace = ?1"
        " AND (id = ?2 OR (agent = ?3 AND root = ?4 AND seen_at > ?5))"
        " AND (id = ?2 OR (SELECT kind FROM events WHERE session = sessions.id ORDER BY id DESC LIMIT 1) != 'end')"
        " ORDER BY id IS NOT ?2, seen_at DESC LIMIT 1",
        (project.workspace.id, author.session, author.agent, Session(project, "", "").root, now() - HOUR),
    ).fetchone()
    return Session(project, *row) if row else None


def continued_as(project: Project, session_id: str, agent: str) -> str | None:
    """The id under which a conversation goes on: its own, that of the session that `/clear` began, or none."""
    marks = Session(project, session_id, agent).events("start", "end")
    if not marks or marks[-1].kind != "end":
        return session_id
    following = project.db.execute(
        "SELECT session FROM events WHERE workspace = ?1 AND kind = 'start' AND at BETWEEN ?2 AND ?2 + ?3"
        " AND agent = ?4 AND data ->> 'source' = 'clear' ORDER BY at LIMIT 1",
        (project.workspace.id, marks[-1].at, CLEARED_WITHIN, agent),
    ).get
    return continued_as(project, following, agent) if following else None


def unsettled_sessions(
    db: apsw.Connection, since: float | None = None
) -> list[tuple[str, str, str, str, float]]:
    """The id, workspace, agent, root and last sign of life of sessions that went on after their draft."""
    rows = db.execute(
        "SELECT id, workspace, agent, root, seen_at FROM sessions s WHERE seen_at > ? AND 'drafted' != ("
        " SELECT kind FROM events WHERE session = s.id AND +workspace = s.workspace"
        " AND kind IN ('prompt', 'stop', 'drafted') ORDER BY at DESC, id DESC LIMIT 1)",
        (since or now() - 14 * DAY,),
    )
    return list(rows)


def drain_spool(project: Project) -> bool:
    """Move spooled events into the store. False if it still cannot be written."""
    entries = spooled(project.home)

    def write() -> None:
        for entry in entries.values():
            _insert(project.db, entry)

    if entries and not try_write(project.db, write, wait=True):
        return False
    for path in entries:
        remove(path)
    return True


def _insert(db: apsw.Connection, entry: dict[str, Any]) -> None:
    """Harmless to repeat, since two processes may drain the spool together."""
    rows = [
        (entry["id"], entry["workspace"], entry["agent"], entry["call"], *event) for event in entry["events"]
    ]
    db.executemany(
        "INSERT INTO events (session, workspace, agent, call, at, context, kind, data)"
        " SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS"
        " (SELECT 1 FROM events WHERE session = ?1 AND kind = ?7 AND at = ?5 AND data = ?8)",
        rows,
    )
    first, last = entry["events"][0][0], entry["events"][-1][0] if entry["seen"] else 0
    db.execute(
        "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET root = excluded.root,"
        " transcript = coalesce(excluded.transcript, transcript), seen_at = max(seen_at, excluded.seen_at)",
        (entry["id"], entry["workspace"], entry["agent"], entry["root"], entry["transcript"], first, last),
    )
