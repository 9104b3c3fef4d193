import json
import os
import pty
import subprocess
import sys
import tomllib

import pytest

from ember_core.mcp.table import TOOLS
from ember_core.settings.load import load_settings
from ember_installers.clients import CLIENTS, HARMLESS_TOOLS, Machine
from support.transcripts import ClaudeTranscript

RULE = "From now on, always use pnpm in this repository, never npm."
SETTINGS = '{\n  "permissions": {"allow": ["Bash(ls)"]},\n  "model": "opus"\n}\n'


@pytest.fixture(autouse=True)
def settings(home, repo, keyword_only, monkeypatch):
    """Claude Code with one past session, and Codex. Gives the path of Claude Code's settings."""
    monkeypatch.setattr("ember_core.doctor.ready.PACKAGES", ())
    monkeypatch.setattr("ember_core.process.start_worker", lambda home: None)
    ClaudeTranscript(home / ".claude" / "projects" / "shop", repo.path).user(RULE).agent("Noted.")
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text('model = "x"  # mine\n')
    (home / ".claude" / "settings.json").write_text(SETTINGS)
    return home / ".claude" / "settings.json"


def provider(home):
    return load_settings(str(home / "ember")).llm.provider


def clients_files(home):
    return {
        path: path.read_bytes()
        for path in home.rglob("*")
        if path.is_file() and home / "ember" not in path.parents
    }


def at_terminal(answers):
    """Run `ember setup` with a terminal for its input. Gives the questions that it asked."""
    master, slave = pty.openpty()
    os.write(master, answers.encode())
    done = subprocess.run(
        [sys.executable, "-m", "ember_core", "setup"],
        stdin=slave,
        capture_output=True,
        text=True,
        timeout=120,
    )
    os.close(master)
    os.close(slave)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_without_a_terminal_it_installs_and_takes_the_private_defaults(ember, home, settings):
    report = ember.json("setup")
    assert {(row["client"], row["part"]) for row in report["installed"]} == {
        (client, part) for client in ("claude", "codex") for part in ("hooks", "mcp")
    }
    assert report["sessions"] == 0 and ember.json("learned") == []
    assert json.loads(settings.read_text())["permissions"]["allow"] == ["Bash(ls)"]
    assert provider(home) == "none"


def test_it_asks_three_questions_and_only_once(ember, home, settings, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "codex").touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    ember("setup")

    asked = at_terminal("n\ny\ny\n")

    assert asked.lower().count("[y/n]") == 3 and "`codex`" in asked and "20 calls a day" in asked
    assert ember.json("learned") == [] and "mcp__ember__memory_remember" in settings.read_text()
    assert provider(home) == "codex"
    ember("config", "llm.provider", "none")
    assert "?" not in at_terminal("")
    assert provider(home) == "none"


def test_it_ends_by_showing_lessons_and_outdated_instructions(ember, repo):
    repo.write("scripts/deploy.sh", "echo deploying\n")
    repo.write("CLAUDE.md", "Deploy with `scripts/deploy.sh`.\n")
    repo.commit()
    (repo.path / "scripts" / "deploy.sh").unlink()
    repo.commit()

    said = ember("setup", "--history").stdout

    assert (
        "1 past session" in said and "Always use pnpm" in said and "CLAUDE.md:1: `scripts/deploy.sh`" in said
    )


def test_a_second_run_changes_nothing_and_removal_gives_back_every_byte(ember, home):
    for client in CLIENTS.values():
        client.folders(Machine())[0].mkdir(parents=True, exist_ok=True)
    before = clients_files(home)
    ember("setup", "--history", "--allow-tools", "--status-line")
    installed, learned = clients_files(home), ember.json("learned")

    again = ember.json("setup")

    assert {row["action"] for row in again["installed"]} == {"unchanged"} and again["sessions"] == 0
    assert clients_files(home) == installed and ember.json("learned") == learned != []
    ember("setup", "--remove")
    assert clients_files(home) == before and ember.json("learned") == learned


def test_only_reading_and_saving_are_allowed_and_that_can_be_taken_back(ember, home, settings):
    assert set(HARMLESS_TOOLS) == {name for name, tool in TOOLS.items() if tool.effect == "reads"} | {
        "memory_remember"
    }
    ember("setup")
    plain = clients_files(home)
    ember("setup", "--allow-tools")
    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert allowed == ["Bash(ls)", *(f"mcp__ember__{tool}" for tool in HARMLESS_TOOLS)]
    server = tomllib.loads((home / ".codex" / "config.toml").read_text())["mcp_servers"]["ember"]
    assert server["tools"] == {"memory_remember": {"approval_mode": "approve"}}
    ember("setup", "--no-allow-tools")
    assert clients_files(home) == plain


def test_the_status_line_counts_what_is_kept_and_given(ember, settings, fire, repo):
    assert "--status-line" in ember("setup").stdout and "statusLine" not in settings.read_text()
    ember("setup", "--status-line")
    ember("remember", "Always write the changelog in British English.")
    fire.start()
    command = json.loads(settings.read_text())["statusLine"]["command"]
    given = json.dumps({"session_id": "one", "cwd": str(repo.path)}).encode()
    assert (
        subprocess.check_output(command, shell=True, input=given).decode() == "Ember: 1 kept · 1 in context\n"
    )


def test_the_users_own_status_line_stays_even_once_it_calls_embers(ember, settings):
    settings.write_text(json.dumps({"statusLine": {"type": "command", "command": "date"}}))
    [ours] = [
        line.strip() for line in ember("setup", "--status-line").stdout.splitlines() if "ember_hooks." in line
    ]
    assert json.loads(settings.read_text())["statusLine"]["command"] == "date"
    settings.write_text(settings.read_text().replace('"date"', json.dumps(f"date; {ours}")))
    ember("setup", "--remove")
    assert json.loads(settings.read_text()) == {"statusLine": {"type": "command", "command": f"date; {ours}"}}


def test_what_the_plugin_brings_is_not_installed_again(ember, settings):
    settings.write_text(json.dumps({"enabledPlugins": {"ember@ember": True}}))
    parts = [
        row["part"] for row in ember.json("setup", "--allow-tools")["installed"] if row["client"] == "claude"
    ]
    assert parts == ["permissions"] and "mcp__plugin_ember_ember__memory_remember" in settings.read_text()


def test_one_broken_file_is_named_and_the_other_agents_are_still_set_up(ember, home, settings):
    settings.write_text("{ oops")
    assert f"{settings} was left as it is" in ember("setup", "--allow-tools", code=1).stderr
    assert settings.read_text() == "{ oops" and (home / ".codex" / "hooks.json").exists()


def test_a_model_that_is_not_there_is_refused_before_anything_changes(ember, settings):
    assert "not on your PATH" in ember("setup", "--model", "claude", code=1).stderr
    assert settings.read_text() == SETTINGS
