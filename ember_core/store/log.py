"""Ember's own log files: JSON Lines, redacted, and capped in size."""

from __future__ import annotations

import os

from ember_core import __version__, quickjson
from ember_core.errors import EmberError
from ember_core.settings.paths import private_folder, private_opener, read_text
from ember_core.text.prompts import captured
from ember_core.text.times import iso, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ERRORS = "errors"
MAX_LOG_BYTES = 2**20
MAX_ENTRY_BYTES = 8000


def log_path(home: str, name: str) -> str:
    return os.path.join(home, "logs", f"{name}.log")


def append_log(home: str, name: str, entry: dict[str, Any]) -> None:
    """Add an entry whose text is already redacted. One older file is kept. Never raises."""
    path = log_path(home, name)
    try:
        private_folder(home, "logs")
        if os.path.exists(path) and os.path.getsize(path) > MAX_LOG_BYTES:
            os.replace(path, f"{path}.1")
        with open(path, "ab", opener=private_opener) as file:
            file.write(quickjson.dumps({"time": iso(now()), **entry}).encode("utf-8", "replace") + b"\n")
    except (OSError, EmberError):
        pass  # there is nowhere left to report this


def log_error(home: str, source: str, error: BaseException) -> None:
    """Record a failure; for one that Ember does not expect, with its traceback."""
    entry = {"source": source, "version": __version__, "error": captured(str(error) or repr(error), 1000)}
    if not isinstance(error, EmberError):
        import traceback

        entry["traceback"] = captured("".join(traceback.format_exception(error, limit=-12)), MAX_ENTRY_BYTES)
    append_log(home, ERRORS, entry)


def describe_failure(home: str, source: str, error: Exception) -> str:
    """What a front door says about a failure. One that Ember does not expect is logged, and not shown."""
    import apsw

    from ember_core.store.connection import store_error

    if isinstance(error, EmberError):
        return str(error)
    if isinstance(error, apsw.Error) and not isinstance(error, apsw.SQLError | apsw.ConstraintError):
        return str(store_error(error))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return "Some of the text given is not UTF-8."
    log_error(home, source, error)
    return f"Ember has met a fault of its own ({type(error).__name__}). See {log_path(home, ERRORS)}."


def read_log(home: str, name: str, limit: int) -> list[dict[str, Any]]:
    """The newest entries first. A line cut short by a crash is skipped."""
    path = log_path(home, name)
    lines = f"{read_text(f'{path}.1') or ''}\n{read_text(path) or ''}".split("\n")
    entries: list[dict[str, Any]] = []
    for line in filter(None, reversed(lines)):
        if len(entries) == limit:
            break
        try:
            entries.append(quickjson.loads(line))
        except ValueError:
            continue
    return entries
