"""The command lines that clients run, quoted for the shell that will run them."""

import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ember_installers.clients import Client, Event, Machine, hooks_of
from ember_installers.errors import InstallError

_HOOK_MARKER = re.compile(r"(?:import|-m) ember_hooks\.\w")
_SERVED_URL = re.compile(r"http://(?:127\.0\.0\.1|localhost):\d+/mcp(?:\?|$)")
_SERVED_TOKEN = re.compile(r"(?:Bearer |[?&]token=)([0-9a-f]{48})\b")
_SAFE_IN_EVERY_SHELL = re.compile(r"[\w:/.-]+")


@dataclass(frozen=True)
class Setup:
    """One installation of Ember, and where it is being installed: for the user, or for one project."""

    ember_home: Path
    # Not resolved: a virtual environment's python is a link to an interpreter that lacks Ember.
    python: Path = field(default_factory=lambda: Path(os.path.abspath(sys.executable)))
    machine: Machine = field(default_factory=Machine)
    project: Path | None = None


def hook_handler(setup: Setup, client: Client, event: Event) -> dict[str, Any]:
    """The entry that runs one hook. Codex's trust is a hash of it, so any change here revokes that trust."""
    hooks, python, home = hooks_of(client), str(setup.python), str(setup.ember_home)
    if setup.machine.windows:
        python, home = python.replace("\\", "/"), home.replace("\\", "/")
    # -I keeps the project's own json.py out of the import path; -c starts faster than -m.
    code = f"import ember_hooks.{event.module} as h; h.main()"
    argv = [python, "-I", "-c", code, "--client", client.name, "--home", home]
    notice = _gone_notice(client) if event.module == "session_start" else None
    if hooks.layout == "script":
        command: dict[str, Any] = {"command": python, "args": argv[1:]}
    elif not setup.machine.windows:
        command = {"command": _posix(argv, notice)}
    elif hooks.any_windows_shell:
        command = _git_bash_or_powershell(argv)
    else:
        command = {"command": _powershell(argv, notice)}
    return {"type": "command", **command, hooks.timeout_key: event.timeout_s * hooks.timeout_units_per_s}


def status_line_entry(setup: Setup, client: Client) -> dict[str, Any]:
    """The entry that shows Ember in the client's status line, which only takes a shell command."""
    handler = hook_handler(setup, client, Event("", "status_line"))
    command = shlex.join(words_of(handler)) if "args" in handler else handler["command"]
    return {"type": "command", "command": command}


def server_entry(setup: Setup, client: Client) -> dict[str, Any]:
    """The entry that starts Ember's MCP server."""
    if client.expands_variables and re.search(r"\$[\w{]", f"{setup.python} {setup.ember_home}"):
        raise InstallError(f"{client.title} would take the $ in Ember's folder name for a variable")
    args = ["-I", "-m", "ember_core", "--home", str(setup.ember_home), "mcp", "--client", client.name]
    if client.mcp_as_list:
        return {"type": "local", "command": [str(setup.python), *args]}
    return {**({"type": "stdio"} if client.mcp_typed else {}), "command": str(setup.python), "args": args}


def words_of(entry: object) -> list[str]:
    """The command and arguments in a hook or MCP entry."""
    parts = [entry.get("command"), entry.get("args", [])] if isinstance(entry, dict) else []
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def as_argv(setup: Setup, handler: dict[str, Any]) -> list[str]:
    """The process that a client starts for a hook entry."""
    if isinstance(handler.get("args"), list):
        return words_of(handler)
    shell = ["powershell", "-NoProfile", "-Command"] if setup.machine.windows else ["/bin/sh", "-c"]
    return [*shell, str(handler.get("command"))]


def is_our_handler(handler: object) -> bool:
    """Whether a hook entry, of any version or platform, runs Ember."""
    return bool(_HOOK_MARKER.search(" ".join(words_of(handler))))


def is_our_server(entry: object) -> bool:
    """Whether an MCP entry starts this Ember, and not another program of the same name."""
    return "-m ember_core " in " ".join(words_of(entry))


def http_token(entry: object) -> str | None:
    """The token in an MCP entry that a line printed by `ember serve` added; None for any other entry."""
    if not (isinstance(entry, dict) and _SERVED_URL.match(str(entry.get("url")))):
        return None
    found = _SERVED_TOKEN.search(str(entry))
    return found.group(1) if found else None


def _gone_notice(client: Client) -> str:
    file = Path(hooks_of(client).project_file).name.replace(".local", "")
    message = (
        "Ember cannot start: it was uninstalled or moved. Install it again and run ember install-hooks, "
        f"or delete the hooks that mention ember_hooks from {file} in the {client.title} folder."
    )
    return json.dumps({"systemMessage": message})


def _posix(argv: list[str], notice: str | None) -> str:
    # Gemini expands $NAME in its settings even inside quotes; closing the quote after $ stops that.
    command = shlex.join(argv).replace("$", "$''")
    # A missing interpreter exits 127, which would block every prompt in Gemini.
    return f"{command} 2>/dev/null || {'echo ' + shlex.quote(notice) if notice else 'true'}"


def _powershell(argv: list[str], notice: str | None) -> str:
    command = "& " + " ".join(map(_powershell_word, argv))
    fallback = f"if (-not $?) {{ {_powershell_word(notice)} }}; " if notice else ""
    return f"{command}; {fallback}exit 0"


def _powershell_word(word: str) -> str:
    # PowerShell takes typographic apostrophes for quotes too.
    return word if _SAFE_IN_EVERY_SHELL.fullmatch(word) else "'" + re.sub("(['‘’])", r"\1\1", word) + "'"


def _git_bash_or_powershell(argv: list[str]) -> dict[str, Any]:
    """Claude Code may use either shell, and they quote paths differently, so such paths bypass the shell."""
    python, *_, home = argv
    if not _SAFE_IN_EVERY_SHELL.fullmatch(python + home):
        return {"command": python, "args": argv[1:]}
    return {"command": " ".join(f'"{word}"' if " " in word else word for word in argv) + " ; exit 0"}
