"""Telling the user of a fault once. This is kept in a file, since the store may be what is broken."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.settings.paths import NOTICE_FILE, read_text, remove, write_text
from ember_core.text.digest import digest

KEPT = 200


def report(home: str, event: str, error: Exception) -> str:
    """Log a failure, and word it for the user."""
    import apsw

    from ember_core.store.connection import STORE_FILE, store_error
    from ember_core.store.log import log_error
    from ember_core.text.prompts import captured

    if isinstance(error, OSError) and error.filename and not str(error.filename).startswith(home):
        error = EmberError(f"The {event} hook could not use {error.filename}: {error.strerror}.")
    elif isinstance(error, OSError | apsw.Error) and not isinstance(error, apsw.SQLError):
        error = store_error(error, os.path.join(home, STORE_FILE))
    log_error(home, f"{event} hook", error)
    if isinstance(error, EmberError):
        return captured(str(error), 500)
    return f"The {event} hook failed ({type(error).__name__}). Run `ember doctor`."


def postpone(home: str, problem: str) -> None:
    """Keep a problem for the next hook that may speak."""
    try:
        write_text(os.path.join(home, NOTICE_FILE), problem)
    except OSError:
        pass


def untold(home: str, session: str, problems: list[str], *, insist: bool) -> list[str]:
    """Those problems, and a postponed one, that this session has not heard of.

    Where that cannot be recorded, only a hook that insists tells them: the one that runs once a session.
    """
    postponed, record = os.path.join(home, NOTICE_FILE), os.path.join(home, "notices.json")
    try:
        if waiting := read_text(postponed):
            problems = [*problems, waiting]
            remove(postponed)
        if not problems:
            return []
        told = _read(record)
        new = {key: each for each in problems if (key := digest(session + each)[:16]) not in told}
        write_text(record, quickjson.dumps([*told, *new][-KEPT:]))
    except OSError:
        return problems if insist else []
    return list(new.values())


def _read(record: str) -> list[str]:
    try:
        return list(quickjson.loads(read_text(record) or "[]"))
    except (ValueError, TypeError):
        return []
