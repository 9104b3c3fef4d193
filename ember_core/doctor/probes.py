"""Running the installed commands as a client would, with input that leaves no trace."""

import json
import os
import subprocess
import tempfile
import threading
from typing import Any

from ember_core.process import QUIET_VARIABLE, creation_flags
from ember_core.text.clean import one_line

TIMEOUT_S = 30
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
    return answer if isinstance(answer, str) else None if "result" in answer else "it refused the handshake"


def _ask(argv: list[str], message: dict[str, Any], *, hang_up: bool) -> dict[str, Any] | str:
    """The command's first line of output as an object, or else why there was none."""
    try:
        line = _first_line(argv, json.dumps(message).encode() + b"\n", hang_up)
    except TimeoutError:
        return f"it did not answer within {TIMEOUT_S} s"
    except OSError:
        return CANNOT_START
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return f"it printed {one_line(line, 80)!r} instead of its answer" if line.strip() else CANNOT_START


def _first_line(argv: list[str], request: bytes, hang_up: bool) -> str:
    env = {name: value for name, value in os.environ.items() if name != QUIET_VARIABLE}
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    process = subprocess.Popen(
        argv, bufsize=0, cwd=tempfile.gettempdir(), env=env, creationflags=creation_flags(), **pipes
    )
    assert process.stdin and process.stdout
    lines: list[bytes] = []
    reader = threading.Thread(target=lambda out: lines.append(out.readline(2**20)), args=[process.stdout])
    reader.daemon = True  # a child of a hung shell may hold the pipe open
    reader.start()
    try:
        process.stdin.write(request)
    except BrokenPipeError:
        pass  # it has already ended, and what it printed says why
    if hang_up:
        process.stdin.close()
    reader.join(TIMEOUT_S)
    process.stdin.close()
    process.kill()
    process.wait()
    if not lines:
        raise TimeoutError
    process.stdout.close()
    return lines[0].decode("utf-8", "replace")
