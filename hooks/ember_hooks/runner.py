"""Runs a hook so that, whatever happens, it exits 0 in time and prints only what its client accepts."""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from ember_hooks.dispatch import Handler

DEADLINE = 8.0  # seconds; clients are told to wait 15


def run(event: str, handle: Handler, deadline: float = DEADLINE) -> NoReturn:
    """Handle the event on stdin. `event` is the name of its module."""
    try:
        gc.disable()
        output = _take_stdout()
        options = dict(zip(sys.argv[1:], sys.argv[2:], strict=False))
        home, client = options.get("--home"), options.get("--client", "claude")
        _thread.start_new_thread(_watch, (event, home, deadline))
        from ember_hooks.dispatch import answer

        data = answer(event, handle, client, home)
        while data:
            data = data[os.write(output, data) :]
    finally:
        os._exit(0)  # also skips the interpreter's slow teardown


def _take_stdout() -> int:
    """Keep the real stdout for the answer, and send whatever a library prints to the null device."""
    output, null = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    os.dup2(null, 2)
    return output


def _watch(event: str, home: str | None, deadline: float) -> None:
    time.sleep(deadline)
    try:
        _thread.start_new_thread(_report_overrun, (event, home, deadline))
        time.sleep(0.2)  # the disk may be what hangs
    finally:
        os._exit(0)


def _report_overrun(event: str, home: str | None, deadline: float) -> None:
    from ember_core.errors import EmberError
    from ember_core.settings.paths import find_home
    from ember_hooks.notices import postpone, report

    error = EmberError(f"The {event} hook gave up after {deadline:g} s. Run `ember doctor`.")
    postpone(find_home(home), report(find_home(home), event, error))
