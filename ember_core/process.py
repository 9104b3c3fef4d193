"""Starting and ending Ember's child processes."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

QUIET_VARIABLE = "EMBER_NO_HOOKS"  # set for any agent that Ember runs itself; every hook then does nothing
MODEL_FOLDER_PREFIX = "ember-model-"  # such an agent runs in a folder named so, and is never archived
_CREATE_NEW_PROCESS_GROUP, _CREATE_NO_WINDOW = 0x00000200, 0x08000000
_SIGKILL, _SIGPIPE = 9, 13

if (
    sys.platform == "win32"
):  # or Windows looks for a program in the current folder first: the user's repository
    os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112


def find_program(name: str) -> str:
    """The absolute path of a program on PATH. Never one in the current folder, which anyone may have written."""
    endings = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    for folder in filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep)):
        for path in (os.path.join(folder, name + ending) for ending in endings):
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    raise FileNotFoundError(f"{name} is not on PATH")


def creation_flags() -> int:
    """Flags that keep a child from flashing a console window on Windows."""
    return _CREATE_NO_WINDOW | _CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0


def output_of(command: list[str], environment: dict[str, str], timeout: float) -> bytes | None:
    """What a program, given by its path, printed; None if it failed or ran out of time. Raises OSError.

    Importing `subprocess` would cost a hook as much as starting Python did.
    """
    if sys.platform == "win32":
        return _output_on_windows(command, environment, timeout)
    import select

    reader, writer = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writer, 1),
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    with open(reader, "rb", buffering=0) as pipe:
        with open(writer, "wb", buffering=0):
            child = os.posix_spawn(
                command[0], command, environment, file_actions=streams, setsigdef=[_SIGPIPE]
            )
        waiting, deadline, chunks = select.poll(), time.monotonic() + timeout, list[bytes]()
        waiting.register(pipe)
        try:
            while (
                chunks[-1:] != [b""]
                and (left := deadline - time.monotonic()) > 0
                and waiting.poll(1000 * left)
            ):
                chunks.append(pipe.read(2**16))
        finally:
            if not (has_ended := chunks[-1:] == [b""]):
                os.kill(child, _SIGKILL)
            status = os.waitpid(child, 0)[1]
    return b"".join(chunks) if has_ended and not status else None


def _output_on_windows(command: list[str], environment: dict[str, str], timeout: float) -> bytes | None:
    import subprocess

    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=timeout,
            creationflags=creation_flags(),
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


def start_detached(module: str, *arguments: str) -> None:
    """Run a module in a process that outlives this one. Clients wait on any child that holds their pipes."""
    import subprocess

    child = subprocess.Popen(
        [sys.executable, "-I", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
        creationflags=creation_flags(),
    )
    child.returncode = 0  # nobody will wait for it, and Popen should not warn about that


def start_worker(home: str) -> None:
    """Start the dream cycle in the background. If one is running, it goes round once more instead."""
    start_detached("ember_core.dream.worker", home)


def end_group(child: Popen[bytes]) -> None:
    """Kill a child that was started in a session of its own, with all that it has started, and wait for it."""
    import signal
    import subprocess
    from contextlib import suppress

    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    elif child.poll() is None:
        command = [find_program("taskkill"), "/F", "/T", "/PID", str(child.pid)]
        subprocess.run(command, capture_output=True, creationflags=creation_flags())
    child.wait()
