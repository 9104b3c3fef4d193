"""The plugin, the extension and the bundle, in the real clients and validators."""

import json
import runpy
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.clients import (
    AGENTS,
    ALLOW_EMBER,
    call_ember,
    path_with_node,
    program,
    run_command,
    run_session,
    say,
    shell,
)

ROOT = Path(__file__).parents[2]
GENERATE = runpy.run_path(str(ROOT / "plugins" / "generate.py"))
RULE = "Always write the changelog in British English"
SAVED = "The marigold queue is drained at midnight"


@pytest.fixture
def clone(tmp_path):
    """What a clone of the repository holds of the plugin."""
    folder = tmp_path / "my clone"
    for name in [*GENERATE["source"](), *GENERATE["plugin"](), "plugins/launch"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def install_plugin(client, clone, cwd):
    if client == "gemini":
        GENERATE["build"](clone / "dist")
        run_command(f"gemini extensions validate '{clone}/dist/gemini'", cwd)
        run_command(f"gemini extensions install '{clone}/dist/gemini' --consent", cwd, typed="y\n")
    else:
        (Path.home() / f".{client}").mkdir(exist_ok=True)
        run_command(f"{client} plugin marketplace add '{clone}'", cwd)
        run_command(f"{client} plugin {'add' if client == 'codex' else 'install'} ember@ember", cwd)


def test_the_marketplace_and_the_plugin_pass_the_strict_validator(clone, repo):
    for target in ("", ".claude-plugin/plugin.json"):
        assert (
            "passed" in run_command(f"claude plugin validate --strict '{clone / target}'", repo.path).stdout
        )


def test_the_bundle_passes_its_validator(tmp_path):
    GENERATE["build"](tmp_path)
    zipfile.ZipFile(tmp_path / "ember.mcpb").extractall(tmp_path / "bundle")
    command = [program("mcpb"), "validate", tmp_path / "bundle" / "manifest.json"]
    subprocess.run(command, env={"PATH": path_with_node()}, check=True, capture_output=True)
    server = json.loads((tmp_path / "bundle" / "manifest.json").read_text())["server"]
    assert (tmp_path / "bundle" / server["entry_point"]).is_file()


@pytest.mark.parametrize("client", AGENTS)
def test_the_plugin_briefs_and_saves_and_beside_installed_hooks_nothing_fires_twice(
    ember, project, repo, home, clone, client
):
    ember("remember", RULE)
    install_plugin(client, clone, repo.path)
    save, allow = call_ember(client, "memory_remember", {"content": SAVED}), ALLOW_EMBER[client]
    if client == "claude":
        save["tool"], allow = (
            "mcp__plugin_ember_ember__memory_remember",
            ["--allowedTools=mcp__plugin_ember_ember"],
        )
    if client == "codex":
        allow = ["-c", 'plugins.ember@ember.mcp_servers.ember.default_tools_approval_mode="approve"']
    pause = {**shell(client, "true"), "delay_s": 10 * (client == "codex")}  # it does not wait for servers
    env = {"EMBER_HOME": home / "ember"}

    alone = run_session(client, repo.path, "Say hello.", [pause, save, say("Hello.")], args=allow, env=env)
    ember("install-hooks", client, "--no-mcp")
    both = run_session(client, repo.path, "Say goodbye.", env=env)

    assert alone.turns[0].count(RULE) == both.turns[0].count(RULE) == 1
    assert [each["agent"] for each in ember.json("list") if each["content"] == SAVED] == [client]
    noted = project.db.execute(
        "SELECT kind, count(*) FROM events WHERE kind IN ('start', 'prompt') GROUP BY kind"
    )
    assert dict(noted) == {"start": 2, "prompt": 2}
