"""The encoder: a process that keeps the model loaded for the hooks. It is a cache, and holds no data."""

import json
import os
import socketserver
import sys
import time

from filelock import FileLock

from ember_core import __version__
from ember_core.embedding.backends import load_backend
from ember_core.embedding.channel import TIMEOUT, socket_path
from ember_core.embedding.models import Model, ready_model
from ember_core.settings.load import last_good_settings
from ember_core.settings.paths import remove

IDLE_SECONDS = 600
MAX_REQUEST = 2**20


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


class _Handler(socketserver.StreamRequestHandler):
    server: "Encoder"
    timeout = TIMEOUT

    def handle(self) -> None:
        request = json.loads(self.rfile.readline(MAX_REQUEST))
        self.server.last_used = time.monotonic()
        if (request["version"], request["model"]) != (__version__, self.server.model):
            self.server.outdated = True
            return
        vectors = b"".join(self.server.backend.embed(request["texts"]))
        self.wfile.write(len(vectors).to_bytes(4, "big") + vectors)


class Encoder(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64
    timeout = 1.0

    def __init__(self, path: str, model: Model) -> None:
        self.model = model
        self.backend = load_backend(model)
        self.backend.embed(["warm up"])
        self.last_used = time.monotonic()
        self.outdated = False
        remove(path)
        super().__init__(path, _Handler)

    def handle_error(self, request: object, client_address: object) -> None:
        """The asker falls back to its own model, and reports whatever is wrong."""


def serve(home: str, idle_seconds: float = IDLE_SECONDS) -> None:
    """Answer until idle, upgraded, asked for another model, or left without a data folder."""
    path, model = socket_path(home), ready_model(home, last_good_settings(home)[0])
    if not path or not model:
        return
    lock_path = os.path.join(home, "encoder.lock")
    with FileLock(lock_path, timeout=0, mode=0o600):
        watched = {name: _identity(name) for name in (__file__, lock_path)}
        with Encoder(path, model) as encoder:
            watched[path] = _identity(path)
            while time.monotonic() - encoder.last_used < idle_seconds and not encoder.outdated:
                if any(_identity(name) != was for name, was in watched.items()):
                    break
                encoder.handle_request()
            if _identity(path) == watched[path]:
                remove(path)


if __name__ == "__main__":
    # Any failure just ends this process: the hook that started it meets the same one and reports it.
    os.umask(0o077)
    serve(sys.argv[1])
