"""The table of clients: where each keeps its settings, and what it accepts there."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ember_installers.errors import InstallError

HOOK_TIMEOUT_S = 15
SESSION_END_TIMEOUT_S = 3  # the most that Codex allows
# The tools that only read, and the one that saves a memory. A test holds this to the server's own table.
HARMLESS_TOOLS = (
    "memory_recall", "memory_read", "memory_remember", "memory_workspaces", "memory_status", "archive_search",
    "archive_read", "code_search", "code_ask", "code_map",
)  # fmt: skip
_DESKTOP_FILE = "claude_desktop_config.json"


@dataclass(frozen=True)
class Machine:
    """The user's home folder, environment and operating system."""

    home: Path = field(default_factory=Path.home)
    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    platform: str = sys.platform

    @property
    def windows(self) -> bool:
        """Whether commands are written for Windows shells."""
        return self.platform == "win32"

    def folder(self, variable: str, default: Path) -> Path:
        """The folder that an environment variable names, or else `default`."""
        value = self.env.get(variable)
        return Path(os.path.abspath(os.path.expanduser(value))) if value else default


@dataclass(frozen=True)
class Event:
    """A client's event, and the module of `ember_hooks` that handles it."""

    name: str
    module: str
    matcher: str | None = None

    @property
    def timeout_s(self) -> int:
        """How long the client should wait. Hooks end themselves well before."""
        return SESSION_END_TIMEOUT_S if self.module == "session_end" else HOOK_TIMEOUT_S


@dataclass(frozen=True)
class Syntax:
    """What a client tolerates in a JSON file. On anything else it ignores the file or will not start."""

    comments: bool = False
    trailing_commas: bool = False
    bom: bool = True
    top_level_keys: frozenset[str] | None = None


@dataclass(frozen=True)
class Switch:
    """A setting that turns all of a client's hooks off."""

    route: tuple[str, ...]
    off: bool
    file: Callable[[Machine], Path]
    project_files: tuple[str, ...]  # the strongest first; each outranks the user's file


@dataclass(frozen=True)
class Hooks:
    """How a client is told to run hooks."""

    file: Callable[[Machine], Path]
    project_file: str
    events: tuple[Event, ...]
    # `grouped` lists matchers, each with its handlers; `flat` lists handlers; `script` is a plugin in JavaScript.
    layout: Literal["grouped", "flat", "script"] = "grouped"
    timeout_key: str = "timeout"
    timeout_units_per_s: int = 1
    switch: Switch | None = None
    needs_trust: bool = False  # the client runs a hook only once the user has accepted it
    is_untested: bool = False  # built from documentation, since the client cannot be run in tests
    any_windows_shell: bool = False  # Git Bash or PowerShell, where the others always use PowerShell


@dataclass(frozen=True)
class Permissions:
    """Where a client is told that it need not ask before it calls a tool."""

    file: Callable[[Machine], Path]
    route: tuple[
        str, ...
    ] = ()  # to a list of tool names; in TOML, each tool has a table in the server's instead
    prefixes: tuple[str, ...] = ()  # of a tool's name there, from the installed server and from the plugin's


@dataclass(frozen=True)
class Plugin:
    """How to tell that Ember's plugin is switched on in a client."""

    file: Callable[[Machine], Path]
    route: tuple[str, ...]
    has_own_server: bool = False  # under another name, so that an installed one would stand beside it


@dataclass(frozen=True)
class Calls:
    """How a client starts the MCP server, and what it tells the server of itself."""

    own_name: str = ""  # in the handshake, in lower case, if that is not Ember's name for it
    from_terminal: bool = False  # so the server's working directory is one that the user chose
    one_server_for_all_chats: bool = False  # and no call says which chat it comes from
    session_variable: str = ""  # holds the id that its hooks know the session by
    folders_variable: str = ""  # names its open folders, apart by commas
    turn_key: str = ""  # in each call's `_meta`, with the session and its folders


@dataclass(frozen=True)
class Client:
    """An agent or editor that Ember can be installed into."""

    name: str
    title: str
    program: str | None
    folders: Callable[[Machine], list[Path]]  # one exists once it has been used; the first has its sessions
    mcp_files: Callable[[Machine], list[Path]]
    mcp_project_file: str | None
    mcp_key: str = "mcpServers"
    mcp_typed: bool = False  # whether an entry says `"type": "stdio"`
    mcp_as_list: bool = False  # whether `command` holds the arguments too
    calls: Calls = Calls()
    syntax: Syntax = Syntax()
    expands_variables: bool = False  # in its settings, even inside quotes
    asks_project_trust: bool = False  # it reads a project's settings only in a trusted folder
    hooks: Hooks | None = None
    permissions: Permissions | None = None
    plugin: Plugin | None = None
    has_status_line: bool = False  # in the file of its hooks

    def is_present(self, machine: Machine) -> bool:
        """Whether the client seems to be installed. It is never run to find out."""
        on_path = self.program and shutil.which(self.program, path=machine.env.get("PATH", ""))
        return bool(on_path) or any(folder.is_dir() for folder in self.folders(machine))


def _claude(machine: Machine) -> Path:
    return machine.folder("CLAUDE_CONFIG_DIR", machine.home / ".claude")


def _claude_settings(machine: Machine) -> Path:
    return _claude(machine) / "settings.json"


def _codex_settings(machine: Machine) -> Path:
    return _codex(machine) / "config.toml"


def _gemini_settings(machine: Machine) -> Path:
    return _gemini(machine) / "settings.json"


def _codex(machine: Machine) -> Path:
    return machine.folder("CODEX_HOME", machine.home / ".codex")


def _gemini(machine: Machine) -> Path:
    return machine.folder("GEMINI_CLI_HOME", machine.home) / ".gemini"


def _copilot(machine: Machine) -> Path:
    return machine.folder("COPILOT_HOME", machine.home / ".copilot")


def _opencode(machine: Machine) -> Path:
    """The same place on every platform."""
    return machine.folder("XDG_CONFIG_HOME", machine.home / ".config") / "opencode"


def _opencode_settings(machine: Machine) -> list[Path]:
    commented = _opencode(machine) / "opencode.jsonc"
    return [commented if commented.exists() else commented.with_suffix(".json")]


def _config(machine: Machine) -> Path:
    if machine.windows:
        return machine.folder("APPDATA", machine.home / "AppData" / "Roaming")
    return machine.folder("XDG_CONFIG_HOME", machine.home / ".config")


def _app_data(machine: Machine) -> Path:
    return (
        machine.home / "Library" / "Application Support" if machine.platform == "darwin" else _config(machine)
    )


def _claude_desktop(machine: Machine) -> list[Path]:
    """The Store (MSIX) build on Windows reads a private copy of its settings if there is one, else the usual file.

    Making that copy would hide the servers in the usual file, so only a copy that exists is used.
    """
    packages = _claude_packages(machine)
    private = [package / "LocalCache" / "Roaming" / "Claude" for package in packages]
    return [folder for folder in private if (folder / _DESKTOP_FILE).is_file()] or [
        _app_data(machine) / "Claude"
    ]


def _claude_packages(machine: Machine) -> list[Path]:
    local = machine.folder("LOCALAPPDATA", machine.home / "AppData" / "Local")
    return sorted(local.glob("Packages/Claude_*")) if machine.windows else []


def _windsurf(machine: Machine) -> list[Path]:
    """Windsurf's two agents, Cascade and Devin Local, each have a folder."""
    folders = [machine.home / ".codeium" / "windsurf", _config(machine) / "devin"]
    return [folder for folder in folders if folder.is_dir()] or folders


def _any_tool(*names: str) -> str:
    return f"^({'|'.join(names)})$"


_CLAUDE_TOOLS = _any_tool(
    *("Read", "Grep", "Glob", "Edit", "MultiEdit", "Write", "NotebookEdit", "Bash", "PowerShell"),
    *("WebFetch", "WebSearch", "AskUserQuestion", "ExitPlanMode", "ReadMcpResourceTool", "mcp__.*"),
)
_CODEX_TOOLS = _any_tool("Bash", "apply_patch", "mcp__ember__.*")  # a change would revoke the user's trust
_GEMINI_TOOLS = _any_tool(
    *(
        "read_file",
        "grep_search",
        "search_file_content",
        "glob",
        "write_file",
        "replace",
        "run_shell_command",
    ),
    *("web_fetch", "google_web_search", "ask_user", "exit_plan_mode", "read_mcp_resource", "mcp_.*"),
)
_SUBAGENT_EVENT = Event("SubagentStart", "subagent_start")
_SESSION_EVENTS = (Event("SessionStart", "session_start"), Event("SessionEnd", "session_end"))
_TURN_EVENTS = (
    Event("UserPromptSubmit", "prompt"),
    Event("Stop", "stop"),
    Event("PreCompact", "pre_compact"),
)
_CAMEL_CASE_EVENTS = (
    Event("sessionStart", "session_start"),
    Event("sessionEnd", "session_end"),
    Event("postToolUse", "tool"),
    Event("postToolUseFailure", "tool"),
    Event("preCompact", "pre_compact"),
)
_EDITOR_SYNTAX = Syntax(comments=True, trailing_commas=True)

_TABLE = (
    Client(
        "claude",
        "Claude Code",
        program="claude",
        folders=lambda machine: [_claude(machine)],
        mcp_files=lambda machine: [machine.folder("CLAUDE_CONFIG_DIR", machine.home) / ".claude.json"],
        mcp_project_file=".mcp.json",
        mcp_typed=True,
        calls=Calls("claude-code", from_terminal=True, session_variable="CLAUDE_CODE_SESSION_ID"),
        permissions=Permissions(
            _claude_settings, ("permissions", "allow"), ("mcp__ember__", "mcp__plugin_ember_ember__")
        ),
        plugin=Plugin(_claude_settings, ("enabledPlugins", "ember@ember"), has_own_server=True),
        has_status_line=True,
        hooks=Hooks(
            file=_claude_settings,
            project_file=".claude/settings.local.json",
            events=(
                *_SESSION_EVENTS,
                *_TURN_EVENTS,
                Event("PostToolUse", "tool", _CLAUDE_TOOLS),
                Event("PostToolUseFailure", "tool", _CLAUDE_TOOLS),
                _SUBAGENT_EVENT,
            ),
            switch=Switch(
                ("disableAllHooks",),
                True,
                _claude_settings,
                (".claude/settings.local.json", ".claude/settings.json"),
            ),
            any_windows_shell=True,
        ),
    ),
    Client(
        "codex",
        "Codex",
        program="codex",
        folders=lambda machine: [_codex(machine)],
        mcp_files=lambda machine: [_codex_settings(machine)],
        mcp_project_file=".codex/config.toml",
        mcp_key="mcp_servers",
        calls=Calls("codex-mcp-client", from_terminal=True, turn_key="x-codex-turn-metadata"),
        permissions=Permissions(_codex_settings),
        plugin=Plugin(_codex_settings, ("plugins", "ember@ember", "enabled")),
        syntax=Syntax(bom=False, top_level_keys=frozenset({"hooks", "description"})),
        asks_project_trust=True,
        hooks=Hooks(
            file=lambda machine: _codex(machine) / "hooks.json",
            project_file=".codex/hooks.json",
            switch=Switch(
                ("features", "hooks"),
                False,
                _codex_settings,
                (".codex/config.toml",),
            ),
            needs_trust=True,
            events=(
                *_SESSION_EVENTS,
                *_TURN_EVENTS,
                Event("PostToolUse", "tool", _CODEX_TOOLS),
                _SUBAGENT_EVENT,
            ),
        ),
    ),
    Client(
        "gemini",
        "Gemini CLI",
        program="gemini",
        folders=lambda machine: [_gemini(machine)],
        mcp_files=lambda machine: [_gemini_settings(machine)],
        mcp_project_file=".gemini/settings.json",
        calls=Calls("gemini-cli-mcp-client", from_terminal=True),
        syntax=Syntax(comments=True, bom=False),
        expands_variables=True,
        permissions=Permissions(_gemini_settings, ("tools", "allowed"), ("mcp_ember_",)),
        plugin=Plugin(
            lambda machine: _gemini(machine) / "extensions" / "ember" / "gemini-extension.json", ("name",)
        ),
        asks_project_trust=True,
        hooks=Hooks(
            file=_gemini_settings,
            project_file=".gemini/settings.json",
            events=(
                *_SESSION_EVENTS,
                Event("BeforeAgent", "prompt"),
                Event("AfterAgent", "stop"),
                # The "auto" trigger fires before every model request, compressing or not.
                Event("PreCompress", "pre_compact", "manual"),
                Event("AfterTool", "tool", _GEMINI_TOOLS),
            ),
            timeout_units_per_s=1000,
            switch=Switch(
                ("hooksConfig", "enabled"),
                False,
                _gemini_settings,
                (".gemini/settings.json",),
            ),
        ),
    ),
    Client(
        "copilot",
        "Copilot CLI",
        program="copilot",
        folders=lambda machine: [_copilot(machine)],
        mcp_files=lambda machine: [_copilot(machine) / "mcp-config.json"],
        mcp_project_file=".github/mcp.json",
        calls=Calls(from_terminal=True),
        asks_project_trust=True,
        hooks=Hooks(
            file=lambda machine: _copilot(machine) / "hooks" / "ember.json",
            project_file=".github/hooks/ember.json",
            events=(
                *_CAMEL_CASE_EVENTS,
                Event("userPromptSubmitted", "prompt"),
                Event("agentStop", "stop"),
                Event("subagentStart", "subagent_start"),
            ),
            layout="flat",
            timeout_key="timeoutSec",
            switch=Switch(
                ("disableAllHooks",), True, lambda machine: _copilot(machine) / "settings.json", ()
            ),
        ),
    ),
    Client(
        "opencode",
        "OpenCode",
        program="opencode",
        folders=lambda machine: [
            machine.folder("XDG_DATA_HOME", machine.home / ".local" / "share") / "opencode",
            _opencode(machine),
        ],
        mcp_files=_opencode_settings,
        mcp_project_file="opencode.json",
        mcp_key="mcp",
        mcp_as_list=True,
        calls=Calls(from_terminal=True),
        syntax=_EDITOR_SYNTAX,
        hooks=Hooks(
            file=lambda machine: _opencode(machine) / "plugins" / "ember.js",
            project_file=".opencode/plugins/ember.js",
            events=(*_SESSION_EVENTS, *_TURN_EVENTS, Event("PostToolUse", "tool"), _SUBAGENT_EVENT),
            layout="script",
        ),
    ),
    Client(
        "claude-desktop",
        "Claude Desktop",
        program=None,
        folders=lambda machine: [*_claude_desktop(machine), *_claude_packages(machine)],
        mcp_files=lambda machine: [folder / _DESKTOP_FILE for folder in _claude_desktop(machine)],
        mcp_project_file=None,
        calls=Calls("claude-ai", one_server_for_all_chats=True),
    ),
    Client(
        "cursor",
        "Cursor",
        program="cursor",
        folders=lambda machine: [machine.home / ".cursor"],
        mcp_files=lambda machine: [machine.home / ".cursor" / "mcp.json"],
        mcp_project_file=".cursor/mcp.json",
        calls=Calls("cursor-vscode", folders_variable="WORKSPACE_FOLDER_PATHS"),
        syntax=_EDITOR_SYNTAX,
        asks_project_trust=True,
        hooks=Hooks(
            file=lambda machine: machine.home / ".cursor" / "hooks.json",
            project_file=".cursor/hooks.json",
            events=(
                *_CAMEL_CASE_EVENTS,
                Event("beforeSubmitPrompt", "prompt"),
                Event("afterAgentResponse", "stop"),
            ),
            layout="flat",
            is_untested=True,
        ),
    ),
    Client(
        "vscode",
        "VS Code",
        program="code",
        folders=lambda machine: [_app_data(machine) / "Code" / "User"],
        mcp_files=lambda machine: [_app_data(machine) / "Code" / "User" / "mcp.json"],
        mcp_project_file=".vscode/mcp.json",
        mcp_key="servers",
        mcp_typed=True,
        calls=Calls("visual studio code"),
        syntax=_EDITOR_SYNTAX,
    ),
    Client(
        "windsurf",
        "Windsurf",
        program="windsurf",
        folders=_windsurf,
        mcp_files=lambda machine: [folder / "mcp_config.json" for folder in _windsurf(machine)],
        mcp_project_file=".devin/mcp_config.json",
        syntax=_EDITOR_SYNTAX,
    ),
)
CLIENTS = {client.name: client for client in _TABLE}
HOOK_CLIENTS = {client.name: client for client in _TABLE if client.hooks}


def calls_of(name: str) -> Calls:
    """How the client of this name calls the server. Nothing is assumed of an unknown one."""
    return CLIENTS[name].calls if name in CLIENTS else Calls()


def hooks_of(client: Client) -> Hooks:
    """The client's hook settings; an error if Ember reaches it through MCP alone."""
    if client.hooks is None:
        raise InstallError(f"Ember has no hooks for {client.title}. Run `ember install-mcp {client.name}`.")
    return client.hooks
