"""The detached worker: `python -m ember_core.dream.worker HOME`.

Every start leaves a request. The one process that holds the lock runs cycles until no request is left, so
any number of starts during a cycle cost one more. The system releases the lock when its holder dies.
"""

import _thread
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ember_core.settings.paths import remove
from ember_core.store.log import log_error

LOCK_FILE, REQUEST_FILE = "worker.lock", "worker.request"
REST_SECONDS = 2.0  # the least gap between two cycles
STUCK_SECONDS = 3600.0  # longer than all the phases' limits together
GRACE_SECONDS = 5.0
WATCH_SECONDS = 0.25
# On Windows. Its background mode would also cap the working set at 32 MiB, a fraction of what the model needs.
_BELOW_NORMAL_PRIORITY = 0x00004000


class Watchdog(threading.Thread):
    """Stops the worker once its data folder is gone, or a cycle is stuck past every limit."""

    def __init__(self, home: str) -> None:
        super().__init__(daemon=True)
        self._home = home
        self._folder = os.stat(home)
        self.fed_at = time.monotonic()

    def folder_is_there(self) -> bool:
        try:
            return os.path.samestat(os.stat(self._home), self._folder)
        except OSError:
            return False

    def run(self) -> None:
        while self.folder_is_there() and time.monotonic() - self.fed_at < STUCK_SECONDS:
            time.sleep(WATCH_SECONDS)
        _thread.interrupt_main(signal.SIGTERM)  # unwinds, so that a model's process is ended too
        time.sleep(GRACE_SECONDS)
        os._exit(1)


def work(home: str) -> None:
    """Ask for a cycle, and run it unless another worker will."""
    request = Path(home, REQUEST_FILE)
    request.touch(mode=0o600)  # fails if the folder is gone, which the worker must not bring back
    watchdog = Watchdog(home)
    watchdog.start()
    # The request is looked for with the lock released, so one made at the last moment is never missed.
    while request.exists():
        with FileLock(os.path.join(home, LOCK_FILE), timeout=0, mode=0o600):
            remove(str(request))
            watchdog.fed_at = time.monotonic()
            if _cycle(home, watchdog):
                request.touch(mode=0o600)
            time.sleep(REST_SECONDS)


def _cycle(home: str, watchdog: Watchdog) -> bool:
    """Run one cycle. True if it shrank a backlog that it had no time to finish."""
    try:
        from ember_core.dream.cycle import dream, has_backlog

        return watchdog.folder_is_there() and has_backlog(dream(home, background=True))
    except Exception as error:
        if watchdog.folder_is_there():
            log_error(home, "worker", error)
        return False


def lower_priority() -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY)
    else:
        with suppress(OSError):
            os.nice(10)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    lower_priority()
    with suppress(Timeout, OSError):  # another worker has it, or there is nowhere to write
        work(os.path.abspath(sys.argv[1]))


if __name__ == "__main__":
    main()
