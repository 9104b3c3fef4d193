"""Running the installed commands as a client would, with input that leaves no trace."""

import json
import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any

from ember_core.process import QUIET_VARIABLE, creation_flags, end_group
from ember_core.text.clean import one_line

TIMEOUT_S = 30
MAX_ANSWER_BYTES = 2**20
CANNOT_START = "its Python is gone, or no longer holds this Ember"
_HANDSHAKE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "ember-doctor", "version": "1"},
    },
}


def probe_hook(argv: list[str]) -> str | None:
    """What is wrong with a hook's command, if anything. The hook opens the settings and the store."""
    answer = _ask(argv, {"ember_probe": True}, hang_up=True)
    verdict = answer if isinstance(answer, str) else answer.get("ember_probe", CANNOT_START)
    return None if verdict == "ok" else one_line(str(verdict), 300).rstrip(".")


def probe_server(argv: list[str]) -> str | None:
    """What is wrong with the MCP server's command, if anything."""
    answer = _ask(argv, _HANDSHAKE, hang_up=False)
    if isinstance(answer, str):
        return answer
    return None if "result" in answer else "it refused the handshake"


def _ask(argv: list[str], message: dict[str, Any], *, hang_up: bool) -> dict[str, Any] | str:
    """The command's first line of output as an object, or else why there was none."""
    with tempfile.TemporaryFile() as errors:
        try:
            process = _start(argv, errors)
        except OSError:
            return CANNOT_START
        line = _first_line(process, json.dumps(message).encode() + b"\n", hang_up)
        errors.seek(0)
        complaint = errors.read(MAX_ANSWER_BYTES).decode("utf-8", "replace").strip().rpartition("\n")[2]
    if line is None:
        return f"it did not answer within {TIMEOUT_S} s"
    if not line.strip():
        return f"it ended with {one_line(complaint, 200)!r}" if complaint else CANNOT_START
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return f"it printed {one_line(line, 80)!r} instead of its answer"


def _start(argv: list[str], errors: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        argv,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        env={name: value for name, value in os.environ.items() if name != QUIET_VARIABLE},
        start_new_session=True,
        creationflags=creation_flags(),
    )


def _first_line(process: subprocess.Popen[bytes], request: bytes, hang_up: bool) -> str | None:
    """None if none came in time. The process is ended either way."""
    stdin, stdout, lines = process.stdin, process.stdout, []
    assert stdin and stdout

    def read() -> None:
        with stdout:
            lines.append(stdout.readline(MAX_ANSWER_BYTES).decode("utf-8", "replace"))

    reader = threading.Thread(target=read, daemon=True)  # the child of a hung shell may keep the pipe open
    reader.start()
    with stdin:
        with suppress(OSError):  # it has ended already, and what it printed says why
            stdin.write(request)
        if hang_up:
            stdin.close()
        reader.join(TIMEOUT_S)
        line = lines[0] if lines else None
    end_group(process)
    return line
