"""What the hooks and the worker have been doing, and what went wrong lately."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from ember_core.doctor.databases import open_untouched
from ember_core.doctor.finding import Finding
from ember_core.errors import EmberError
from ember_core.project.project import open_project
from ember_core.store.connection import STORE_FILE
from ember_core.store.log import ERRORS, log_path, read_log
from ember_core.store.spool import spooled
from ember_core.text.clean import counted, one_line
from ember_core.text.times import DAY, age, now, parse_time

RECENT = 7 * DAY
ERRORS_READ, ERRORS_SHOWN = 200, 5


def last_fired(home: str) -> dict[str, float]:
    """When each agent's hooks last reached the store. The name is the client's, or its `EMBER_AGENT`."""
    return dict(_rows(home, "SELECT agent, max(seen_at) FROM sessions GROUP BY agent"))


def check(home: str, root: Path) -> Iterator[Finding]:
    if _is_paused(home, root):
        yield Finding("Activity", "note", "Paused in this project.", "Run `ember resume`.")
    if waiting := len(spooled(home)):
        message = (
            f"The notes of {counted(waiting, 'hook call')} wait outside the store, which was not writable."
        )
        yield Finding("Activity", "note", message, "Once the store is sound, `ember dream` takes them in.")
    yield from _worker(home)
    yield from _errors(home)


def _rows(home: str, sql: str) -> list[Any]:
    """Nothing from a store that cannot be read; its own check says why."""
    try:
        with closing(open_untouched(Path(home, STORE_FILE))) as db:
            return db.execute(sql).fetchall()
    except apsw.Error:
        return []


def _is_paused(home: str, root: Path) -> bool:
    if not _rows(home, "SELECT 1 FROM workspaces WHERE paused"):
        return False
    try:
        with open_project(home, root) as project:
            return project.workspace.paused
    except (EmberError, apsw.Error):
        return False


def _worker(home: str) -> Iterator[Finding]:
    dreamed = dict(_rows(home, "SELECT name, value FROM meta")).get("dreamed_at")
    # A hook starts the worker when it is overdue, so sessions days apart should have a cycle between them.
    since = f"SELECT max(seen_at) - min(seen_at) FROM sessions WHERE seen_at > {float(dreamed or 0)}"
    if any(span and span > 2 * DAY for (span,) in _rows(home, since)):
        message = f"The worker has not run {f'since {age(dreamed)}' if dreamed else 'yet'}, despite sessions."
        yield Finding("Activity", "note", message, "Run `ember dream`, which shows what stops it.")
    elif dreamed:
        yield Finding("Activity", "ok", f"The worker last ran {age(dreamed)}.")


def _errors(home: str) -> Iterator[Finding]:
    times: dict[tuple[str, str], list[float]] = {}
    for entry in read_log(home, ERRORS, ERRORS_READ):
        if (at := parse_time(entry["time"])) > now() - RECENT:
            times.setdefault((entry["source"], entry["error"]), []).append(at)
    if not times:
        yield Finding("Errors", "ok", "None in the last week.")
    for (source, error), moments in list(times.items())[:ERRORS_SHOWN]:
        message = f"{source}, {counted(len(moments), 'time')}, last {age(moments[0])}: {one_line(error, 300)}"
        fix = f"If it comes back and no fault is shown here, report it with {log_path(home, ERRORS)}."
        yield Finding("Errors", "note", message, fix)
