"""Writes Ember's plugins from the installer's table of clients.

    python plugins/generate.py          the plugin for Claude Code and Codex, whose root is the repository's
    python plugins/generate.py FOLDER   also the Gemini CLI extension and the Claude Desktop bundle, in FOLDER

Each holds Ember's source, from which it installs itself.
"""

import json
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from ember_core import __version__
from ember_installers.clients import CLIENTS, hooks_of
from ember_installers.entries import hook_group

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SOURCE = (
    "pyproject.toml",
    "README.md",
    "LICENSE",
    *PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"],
)
ABOUT = {"name": "ember", "version": __version__, "description": PROJECT["project"]["description"]}
AUTHOR = {"name": "Ember"}
# Each client's name for the plugin's folder, and its own folder and the project's as a shell finds them.
PLACES = {
    "claude": ("${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_CONFIG_DIR:-$HOME/.claude}", "$CLAUDE_PROJECT_DIR"),
    "codex": (
        "${PLUGIN_ROOT}",
        "${CODEX_HOME:-$HOME/.codex}",
        "$(git rev-parse --show-toplevel 2>/dev/null || pwd)",
    ),
    "gemini": (
        "${extensionPath}",
        "$(printenv GEMINI_CLI_HOME || printenv HOME)/.gemini",
        "${workspacePath}",
    ),
}
COMMANDS = {
    "learned": "List what Ember has learned in this project",
    "review": "List the memories that wait for your review",
    "approve": "Approve memories by id",
    "reject": "Reject memories by id",
    "forget": "Forget memories by id",
}
SKILL = """---
name: {name}
description: {description}. Only the user types this.
disable-model-invocation: true
---
Ember's prompt hook carries this command out when the user types it, and tells you that it has.
If it has not, tell the user to run `ember {name}` in a terminal. Never run that yourself.
"""


def hooks(name: str) -> dict[str, Any]:
    table, (root, own_folder, project) = hooks_of(CLIENTS[name]), PLACES[name]
    user_file = Path(table.project_file).name.replace(".local", "")
    settings = f'"{own_folder}/{user_file}" "{project}/{table.project_file}"'
    groups = {}
    for event in table.events:
        command = f'sh "{root}/plugins/launch" {name} {event.module} {settings} || true'
        handler = {
            "type": "command",
            "command": command,
            "timeout": event.timeout_s * table.timeout_units_per_s,
        }
        groups[event.name] = [hook_group(event, handler)]
    return {"hooks": groups}


def servers(name: str) -> dict[str, Any]:
    return {"ember": {"command": "sh", "args": [f"{PLACES[name][0]}/plugins/launch", name, "mcp"]}}


def codex_servers() -> dict[str, Any]:
    """Codex does not tell a server where its plugin is, short of starting it there and not in the project."""
    launch = f'"{PLACES["codex"][1]}/plugins/cache/ember/ember/{__version__}/plugins/launch"'
    return {
        "ember": {
            "command": "sh",
            "args": ["-c", f"exec sh {launch} codex mcp"],
            "env_vars": ["CODEX_HOME", "EMBER_HOME"],
        }
    }


def plugin() -> dict[str, object]:
    """The files of the marketplace and its plugin, by their paths."""
    manifest = {**ABOUT, "author": AUTHOR, "license": "MIT", "skills": "./plugins/skills/"}
    listed = {"name": "ember", "source": "./", "description": ABOUT["description"]}
    return {
        ".claude-plugin/marketplace.json": {
            "name": "ember",
            "description": ABOUT["description"],
            "owner": AUTHOR,
            "plugins": [listed],
        },
        ".claude-plugin/plugin.json": {
            **manifest,
            "hooks": "./plugins/claude/hooks.json",
            "mcpServers": servers("claude"),
        },
        ".codex-plugin/plugin.json": {
            **manifest,
            "hooks": "./plugins/codex/hooks.json",
            "mcpServers": "./plugins/codex/mcp.json",
        },
        "plugins/claude/hooks.json": hooks("claude"),
        "plugins/codex/hooks.json": hooks("codex"),
        "plugins/codex/mcp.json": {"mcpServers": codex_servers()},
        "plugins/version": f"{__version__}\n",
        **{
            f"plugins/skills/{name}/SKILL.md": SKILL.format(name=name, description=text)
            for name, text in COMMANDS.items()
        },
    }


def extension() -> dict[str, object]:
    return {
        "gemini-extension.json": {**ABOUT, "mcpServers": servers("gemini")},
        "hooks/hooks.json": hooks("gemini"),
        "plugins/launch": (ROOT / "plugins" / "launch").read_text(encoding="utf-8"),
        "plugins/version": f"{__version__}\n",
    }


def bundle() -> dict[str, object]:
    """Claude Desktop brings its own uv, which installs the bundle from its pyproject.toml."""
    run = ["run", "--directory", "${__dirname}", "--no-dev", "python", "-m", "ember_core"]
    start = {"command": "uv", "args": [*run, "mcp", "--client", "claude-desktop"]}
    manifest = {
        "manifest_version": "0.4",
        **ABOUT,
        "display_name": "Ember",
        "author": AUTHOR,
        "license": "MIT",
        "server": {"type": "uv", "entry_point": "ember_core/__main__.py", "mcp_config": start},
    }
    return {"manifest.json": manifest, ".python-version": "3.13\n"}  # which has wheels on every desktop


def as_text(content: object) -> str:
    return content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"


def write(folder: Path, files: dict[str, object]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(as_text(content), encoding="utf-8")


def source() -> list[str]:
    paths = [path for name in SOURCE for path in (ROOT / name, *(ROOT / name).rglob("*"))]
    return sorted(
        path.relative_to(ROOT).as_posix()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    )


def build(folder: Path) -> None:
    """Write the folder `gemini` and the file `ember.mcpb`."""
    write(folder / "gemini", extension())
    with zipfile.ZipFile(folder / "ember.mcpb", "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in bundle().items():
            packed.writestr(name, as_text(content))
        for name in source():
            packed.write(ROOT / name, name)
            (folder / "gemini" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "gemini" / name)


if __name__ == "__main__":
    write(ROOT, plugin())
    for each in sys.argv[1:]:
        build(Path(each))
