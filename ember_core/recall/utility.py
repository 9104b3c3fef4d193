"""Utility: it rises when a memory is read or cited, and sinks slowly when an injection is ignored."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ember_core import quickjson
from ember_core.project.project import Project
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.times import HOUR, MINUTE, now

SAME_USE = 10 * MINUTE  # a read that both the MCP server and a hook report, or a read and its citation
IGNORED_AFTER = 6 * HOUR
EVENTS_AT_ONCE = 500
_SHORT_ID = re.compile(r"\b[0-9a-f]{8}\b")


def note_read(project: Project, memory_ids: Iterable[str]) -> None:
    """Note that memories were read in full. Reading never waits or fails for this."""

    def write() -> None:
        for memory_id in memory_ids:
            _rise(project, memory_id, now())

    try_write(project.db, write)


def learn_uses(project: Project) -> int:
    """Take in the next citations and injections that hooks have noted. Returns how many events."""
    with project.db:
        events = list(_next_events(project, "used", ("stop", "served"), now()))
        for at, kind, data in events:
            if kind == "served":
                for memory_id in data["memories"]:
                    _update(project, memory_id, "served_at = :at", "1", at=at)
            else:
                for start in _SHORT_ID.findall(data.get("text") or ""):
                    _rise(project, start, at)
    return len(events)


def learn_neglect(project: Project) -> int:
    """The same for injections that no use has followed. A briefing answers no prompt, so it does not count."""
    change, unused = "utility = utility - :rate * (1 + utility)", "coalesce(used_at, 0) < :at - :same"
    rate = project.settings.ranking.utility_sink
    with project.db:
        events = list(_next_events(project, "ignored", ("served",), now() - IGNORED_AFTER))
        for at, _, data in events:
            for memory_id in () if data["hook"] == "start" else data["memories"]:
                _update(project, memory_id, change, unused, at=at, rate=rate, same=SAME_USE)
    return len(events)


def _next_events(
    project: Project, purpose: str, kinds: tuple[str, ...], until: float
) -> Iterator[tuple[float, str, dict[str, Any]]]:
    """Events that have not been taken in for this purpose yet. Each is given once."""
    cursor = f"{purpose}_through:{project.workspace.id}"
    rows = project.db.execute(
        "SELECT id, at, kind, data FROM events NOT INDEXED WHERE id > ? AND workspace = ?"
        " AND kind IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT ?",
        (read_meta(project.db, cursor) or 0, project.workspace.id, quickjson.dumps(kinds), EVENTS_AT_ONCE),
    )
    for number, at, kind, data in list(rows):
        if until < at <= now():  # one from the future is a wrong clock's, and must not hold up the rest
            return
        write_meta(project.db, cursor, number)
        yield at, kind, quickjson.loads(data)


def _rise(project: Project, id_start: str, at: float) -> None:
    change = "utility = utility + :rate * (1 - utility), used_at = max(coalesce(used_at, 0), :at)"
    rate = project.settings.ranking.utility_rise
    _update(
        project, id_start, change, "abs(:at - coalesce(used_at, 0)) > :same", at=at, rate=rate, same=SAME_USE
    )


def _update(project: Project, id_start: str, change: str, condition: str, **values: float) -> None:
    """Change the record of the memory whose id starts so, if there is one."""
    keys = "SELECT key FROM memories WHERE id >= :id AND id < :id || 'g'"
    project.db.execute(
        f"INSERT OR IGNORE INTO memory_use (memory, utility) SELECT key, 0 FROM ({keys});"
        f"UPDATE memory_use SET {change} WHERE memory IN ({keys}) AND {condition}",
        {"id": id_start, **values},
    )
