"""The encoder's socket: where it is, and the asking side of its protocol.

A request is one JSON line with `version`, `model` and `texts`. The answer is the vectors end to end,
after their total length in four bytes. An encoder that cannot answer just hangs up.
"""

from __future__ import annotations

import _socket  # `socket` would cost most of an interpreter start
import os

from ember_core import __version__, quickjson
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.embedding.models import Model

MAX_PATH_BYTES = 103
TIMEOUT = 2.5


def socket_path(home: str) -> str | None:
    """A short path that only this user can reach, or None where there can be none."""
    if not hasattr(_socket, "AF_UNIX"):
        return None
    path = os.path.join(home, "encoder.sock")
    if len(os.fsencode(path)) <= MAX_PATH_BYTES:
        return path
    folder = f"/tmp/ember-{os.getuid()}"  # not TMPDIR, which differs from client to client
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return None
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
    return os.path.join(folder, f"{digest(home)}.sock") if is_private else None


def send(path: str, model: Model, texts: Sequence[str]) -> _socket.socket | None:
    """Ask for vectors without waiting for them. None if no encoder listens."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    request = quickjson.dumps({"version": __version__, "model": model, "texts": list(texts)})
    try:
        connection.settimeout(TIMEOUT)
        connection.connect(path)
        connection.sendall(request.encode("utf-8", "replace") + b"\n")
    except OSError:
        connection.close()
        return None
    return connection


def receive(connection: _socket.socket, count: int) -> list[bytes] | None:
    """The vectors that `send` asked for, or None if the encoder did not deliver them all."""
    data = b""
    try:
        while len(data) != 4 + int.from_bytes(data[:4], "big") and (chunk := connection.recv(2**16)):
            data += chunk
    except OSError:
        return None
    finally:
        connection.close()
    length = int.from_bytes(data[:4], "big")
    if not length or len(data) != 4 + length:
        return None
    width = length // count
    return [data[at : at + width] for at in range(4, len(data), width)]
