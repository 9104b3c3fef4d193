"""The plugin's files, and its launcher on a machine without Ember."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from support.waiting import eventually

ROOT = Path(__file__).parents[2]
RULE = "Always write the changelog in British English."
# Makes an environment once `go` exists, so that a test decides how long installing takes.
SLOW_UV = """#!/bin/sh
[ "$1" = venv ] || exit 0
echo started >> "$HOME/installs"
for _ in $(seq 600); do [ -f "$HOME/go" ] && break; sleep 0.1; done
[ -s "$HOME/go" ] && exit 1
for env; do :; done
mkdir -p "$env/bin" && printf '#!/bin/sh\\nexec "{python}" "$@"\\n' > "$env/bin/python" && chmod +x "$env/bin/python"
"""


def test_the_committed_plugin_is_what_the_table_gives():
    generate = runpy.run_path(str(ROOT / "plugins" / "generate.py"))
    for name, content in generate["plugin"]().items():
        assert (ROOT / name).read_text() == generate["as_text"](content), "Run `python plugins/generate.py`."


@pytest.fixture
def launch(tmp_path, repo, keyword_only):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name, text in (("uv", SLOW_UV.format(python=sys.executable)), ("ember", "#!/usr/bin/env node\n")):
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)

    def run(part):
        payload = json.dumps({"session_id": "one", "cwd": str(repo.path), "hook_event_name": "SessionStart"})
        env = {**os.environ, "PATH": f"{tools}:{os.defpath}"}
        command = ["sh", ROOT / "plugins" / "launch", "claude", part]
        return subprocess.run(command, input=payload, env=env, capture_output=True, text=True, timeout=30)

    return run


def test_a_first_start_installs_once_in_the_background_and_waits_for_nothing(launch, ember, home):
    ember("remember", RULE)
    for _ in range(2):
        assert "in the background" in json.loads(launch("session_start").stdout)["systemMessage"]
    assert (launch("prompt").returncode, launch("prompt").stdout) == (0, "")
    assert "not installed yet" in launch("mcp").stderr
    (home / "go").touch()
    assert eventually(lambda: list(home.glob(".cache/ember-plugin/*/ready")))
    assert RULE in launch("session_start").stdout
    assert (home / "installs").read_text() == "started\n"


def test_a_failed_install_is_told_and_tried_again(launch, home):
    (home / "go").write_text("fail")
    launch("session_start")
    assert eventually(
        lambda: (home / "installs").exists() and not list(home.glob(".cache/ember-plugin/*/lock"))
    )
    assert "could not install itself" in json.loads(launch("session_start").stdout)["systemMessage"]
    assert eventually(lambda: (home / "installs").read_text().count("started") == 2)
