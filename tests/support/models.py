"""Stand-ins for paid models: a local OpenAI-compatible server, and scripts in place of an agent's program."""

import json
import os
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomlkit


def configure(section, **values):
    """Add settings to a section of the test's config.toml."""
    path = Path(os.environ["EMBER_HOME"], "config.toml")
    path.parent.mkdir(exist_ok=True)
    document = tomlkit.parse(path.read_text() if path.exists() else "")
    document.setdefault(section, tomlkit.table()).update(values)
    path.write_text(tomlkit.dumps(document))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "path": self.path, "key": self.headers["Authorization"]})
        answer = self.server.answer
        answer = answer(body["messages"][-1]["content"]) if callable(answer) else answer
        content = answer if isinstance(answer, str) else json.dumps(answer)
        reply = {"choices": [{"message": {"content": content}}], "usage": self.server.usage}
        status, data = answer if isinstance(answer, tuple) else (200, json.dumps(reply))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(data.encode())


@contextmanager
def model_server(answer, *, usage=None, **settings):
    """Switch the model on, as a server that gives `answer`, or what it returns for the request's text.

    An answer is data to send as JSON, the model's own words, or a raw `(status, body)`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.usage, server.requests = answer, usage, []
        configure("llm", provider="openai", name="mock", url=f"http://127.0.0.1:{server.server_port}/v1")
        configure("llm", **settings)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mock_program(path, source):
    """Write an executable Python script, to stand where `claude` or `codex` would."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable}\nimport json, os, subprocess, sys, time\n{source}\n")
    path.chmod(0o755)
    return path


def is_running(pid):
    """Whether a process is alive. One that has ended and waits to be reaped is not."""
    try:
        os.kill(pid, 0)
        status = Path(f"/proc/{pid}/stat")
        return not Path("/proc/self").exists() or status.read_text().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False
