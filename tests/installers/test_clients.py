import re

import pytest

from ember_installers.clients import CLIENTS, Machine, hooks_of
from ember_installers.errors import InstallError

DESKTOP = "Claude/claude_desktop_config.json"


@pytest.mark.parametrize(
    ("name", "platform", "expected"),
    [
        ("claude-desktop", "darwin", f"Library/Application Support/{DESKTOP}"),
        ("claude-desktop", "win32", f"AppData/Roaming/{DESKTOP}"),
        ("claude-desktop", "linux", f".config/{DESKTOP}"),
        ("vscode", "darwin", "Library/Application Support/Code/User/mcp.json"),
        ("vscode", "linux", ".config/Code/User/mcp.json"),
        ("cursor", "win32", ".cursor/mcp.json"),
        ("claude", "linux", ".claude.json"),
    ],
)
def test_where_servers_are_registered(home, name, platform, expected):
    assert CLIENTS[name].mcp_files(Machine(home, {}, platform)) == [home / expected]


def test_the_store_builds_private_settings_are_used_only_where_they_exist(home):
    package = home / "local" / "Packages" / "Claude_abc123"
    package.mkdir(parents=True)
    machine, desktop = (
        Machine(home, {"LOCALAPPDATA": str(home / "local")}, "win32"),
        CLIENTS["claude-desktop"],
    )
    private = package / "LocalCache" / "Roaming" / DESKTOP
    private.parent.mkdir(parents=True)
    assert desktop.is_present(machine)
    assert desktop.mcp_files(machine) == [home / "AppData" / "Roaming" / DESKTOP]
    private.write_text("{}")
    assert desktop.mcp_files(machine) == [private]


def test_windsurf_gets_only_the_folders_that_it_has(home):
    (home / ".config" / "devin").mkdir(parents=True)
    assert CLIENTS["windsurf"].mcp_files(Machine(home, {}, "linux")) == [
        home / ".config/devin/mcp_config.json"
    ]


@pytest.mark.parametrize(
    ("name", "variable", "hooks", "servers"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json", ".claude.json"),
        ("codex", "CODEX_HOME", "hooks.json", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
    ],
)
def test_a_relocated_client_is_followed(home, monkeypatch, name, variable, hooks, servers):
    monkeypatch.setenv(variable, "~/moved")
    assert CLIENTS[name].hooks.file(Machine()) == home / "moved" / hooks
    assert CLIENTS[name].mcp_files(Machine()) == [home / "moved" / servers]


def test_clients_are_found_by_their_folder_or_their_program(home):
    (home / ".codex").mkdir()
    (home / "gemini").touch(mode=0o755)
    machine = Machine(home, {"PATH": str(home)})
    assert [name for name, client in CLIENTS.items() if client.is_present(machine)] == ["codex", "gemini"]


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        ("claude", "Read Grep Edit Bash WebFetch AskUserQuestion mcp__other__read", "TodoWrite BashOutput"),
        ("codex", "Bash apply_patch mcp__ember__memory_read", "update_plan"),
        ("gemini", "read_file glob replace run_shell_command web_fetch mcp_fs_read", "write_todos"),
    ],
)
def test_the_tool_hook_runs_only_for_the_tools_that_it_serves(name, wanted, unwanted):
    [matcher] = {event.matcher for event in CLIENTS[name].hooks.events if event.module == "tool"}
    assert [tool for tool in f"{wanted} {unwanted}".split() if re.search(matcher, tool)] == wanted.split()


def test_a_client_without_hooks_is_pointed_to_mcp():
    with pytest.raises(InstallError, match="ember install-mcp windsurf"):
        hooks_of(CLIENTS["windsurf"])
