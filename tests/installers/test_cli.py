import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ember_core import process
from ember_core.embedding import prepare
from ember_core.embedding.models import ready_model
from ember_core.settings.load import load_settings
from ember_installers.advice import after_install
from ember_installers.commands import Setup
from ember_installers.install import Outcome


@pytest.fixture(autouse=True)
def no_clients_on_path(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def actions(report):
    return {(row["client"], row["part"]): row["action"] for row in report}


def test_install_finds_the_clients_and_gets_everything_ready(ember, home):
    for folder in (".claude", ".codex", ".codeium/windsurf"):
        (home / folder).mkdir(parents=True)

    said = ember("install-hooks").stdout

    assert "Hooks need review" in said and "For Windsurf, run `ember install-mcp`" in said
    assert (home / "ember" / "ember.db").exists()
    assert ready_model(str(home / "ember"), load_settings(str(home / "ember")))
    assert actions(ember.json("install-hooks")) == {
        (client, part): "unchanged" for client in ("claude", "codex") for part in ("hooks", "mcp")
    }
    assert actions(ember.json("install-mcp"))["windsurf", "mcp"] == "installed"


def test_install_compiles_what_the_hooks_import(ember, keyword_only, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "compiled"))
    ember("install-hooks", "claude")
    compiled = {path.name.split(".")[0] for path in (tmp_path / "compiled").rglob("*.pyc")}
    assert {"session_start", "prompt", "gate"} <= compiled


def test_a_failed_download_does_not_stop_the_install(ember, monkeypatch):
    def unreachable(*arguments):
        raise OSError("no network")

    monkeypatch.setattr(prepare, "_fetch", unreachable)
    result = ember("install-hooks", "claude", "--json")
    assert set(actions(json.loads(result.stdout)).values()) == {"installed"}
    assert "keyword only" in result.stderr and "ember doctor" in result.stderr


def test_with_no_client_the_message_says_to_name_one(ember, home):
    assert "ember install-hooks claude|codex|gemini" in ember("install-hooks", code=1).stderr
    assert list(home.iterdir()) == []


def test_a_client_without_hooks_is_refused_before_anything_changes(ember, home):
    assert "ember install-mcp vscode" in ember("install-hooks", "claude", "vscode", code=2).stderr
    assert list(home.iterdir()) == []


def test_names_may_repeat_in_any_case_and_the_server_may_be_left_out(ember, keyword_only):
    report = ember.json("install-hooks", "Claude", "CLAUDE", "--no-mcp")
    assert [(row["client"], row["part"]) for row in report] == [("claude", "hooks")]


def test_a_dry_run_creates_not_even_the_store(ember, home):
    said = ember("install-hooks", "gemini", "--dry-run").stdout
    assert "would be installed" in said and "ember_hooks.prompt" in said
    assert list(home.iterdir()) == []


def test_one_broken_file_fails_the_command_and_not_the_other_clients(ember, keyword_only, home):
    (home / ".codex").mkdir()
    (home / ".codex" / "hooks.json").write_text("{")
    result = ember("install-hooks", "codex", "claude", "--no-mcp", "--json", code=1)
    assert actions(json.loads(result.stdout)) == {
        ("codex", "hooks"): "failed",
        ("claude", "hooks"): "installed",
    }
    assert "hooks.json was left as it is" in result.stderr


def test_invalid_settings_stop_an_install_but_nothing_stops_a_removal(ember, keyword_only, home):
    ember("install-hooks", "gemini")
    (home / "ember" / "config.toml").write_text("embeder = 1")
    assert "embeder" in ember("install-hooks", "claude", code=1).stderr
    (home / "ember" / "ember.db").write_text("garbage" * 999)
    assert set(actions(ember.json("install-hooks", "--remove")).values()) == {"removed"}
    assert [path.name for path in home.iterdir()] == ["ember"]
    assert "nothing" in ember("install-hooks", "--remove").stdout


def test_a_project_install_goes_to_the_root_and_warns_of_personal_paths(ember, keyword_only, repo):
    os.chdir(repo.write("src/a.py", "").parent)
    said = ember("install-hooks", "claude", "--project").stdout
    assert (repo.path / ".claude" / "settings.local.json").exists()
    assert f"entries in {repo.path}/.claude/settings.local.json, {repo.path}/.mcp.json:" in said
    ember("install-hooks", "--project", "--remove")
    assert {path.name for path in repo.path.iterdir()} == {".git", "README.md", "src"}


def test_a_switch_that_would_leave_the_hooks_inert_is_named(ember, keyword_only, home):
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in ember("install-hooks", "claude").stdout


def test_an_ember_that_runs_from_a_cache_says_so(tmp_path):
    setup = Setup(tmp_path, Path("/home/a/.cache/uv/archive-v0/abc/bin/python"))
    [warning] = after_install(setup, [Outcome("cursor", "mcp", tmp_path, "unchanged")])
    assert "uv tool install" in warning


def test_no_console_window_flashes_on_windows(monkeypatch):
    no_window, detached = 0x08000000, 0x00000008
    started = []
    monkeypatch.setattr(
        "subprocess.Popen", lambda argv, **options: started.append(options) or SimpleNamespace()
    )
    monkeypatch.setattr(sys, "platform", "win32")
    process.start_worker("home")
    assert started[0]["creationflags"] & (no_window | detached) == no_window
