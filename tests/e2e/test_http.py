"""The lines that `ember serve` prints, given to the real clients."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from support.clients import ALLOW_EMBER, CODEX_WAITS, call_ember, program, run_command, run_session, say


def serve(port):
    return [
        sys.executable,
        "-I",
        "-m",
        "ember_core",
        "--home",
        os.environ["EMBER_HOME"],
        "serve",
        f"--port={port}",
    ]


def printed_line(client):
    """The client's line, and the port that it names."""
    with subprocess.Popen(serve(0), stdout=subprocess.PIPE, text=True) as server:
        try:
            line = next(each for each in server.stdout if f"{client} mcp add" in each)
        finally:
            server.kill()
    return line, urlsplit(next(word for word in line.replace('"', "").split() if "://" in word)).port


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_printed_line_connects_a_client_and_the_installer_respects_it(client, ember, repo, project):
    program(client)
    ember("remember", "Refunds above 500 euros need a second signature.")
    line, port = printed_line(client)
    run_command(line, repo.path)

    steps = [call_ember(client, "memory_recall", {"query": "refunds"}), say("Done.")]
    flags = ALLOW_EMBER[client] + CODEX_WAITS * (client == "codex")
    session = run_session(client, repo.path, "Look it up.", steps, args=flags, beside=serve(port))

    assert "second signature" not in session.turns[-2] and "second signature" in session.turns[-1]
    assert [row["action"] for row in ember.json("install-hooks", client)] == ["installed", "unchanged"]
