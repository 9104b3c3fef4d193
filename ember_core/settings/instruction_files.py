"""The files in which people instruct their agents: which exist, and which each client loads by itself.

Hooks use this, so it looks only in the places that the tables name and never walks a repository.
"""

from __future__ import annotations

import os

from ember_core.settings.paths import read_text

# A name that ends in a slash is a folder of rules.
_IN_A_PROJECT = {
    "claude": "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md .claude/rules/",
    "codex": "AGENTS.md AGENTS.override.md",
    "gemini": "GEMINI.md",
    "cursor": "AGENTS.md CLAUDE.md .cursorrules .cursor/rules/",
    "copilot": "AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md .github/instructions/",
    "opencode": "AGENTS.md CLAUDE.md",
    "others": (
        "AGENT.md .rules .windsurfrules .windsurf/rules/ .clinerules .clinerules/ .roorules .roo/rules/"
        " .kiro/steering/ .junie/guidelines.md .amazonq/rules/ .continue/rules/ .augment/rules/"
    ),
}
# The variable that moves a client's folder, that folder, and the names in it.
_AT_HOME = {
    "claude": ("CLAUDE_CONFIG_DIR", "~/.claude", "CLAUDE.md rules/"),
    "codex": ("CODEX_HOME", "~/.codex", "AGENTS.md AGENTS.override.md"),
    "gemini": ("GEMINI_CLI_HOME", "~", ".gemini/GEMINI.md"),
    "copilot": ("COPILOT_HOME", "~/.copilot", "copilot-instructions.md"),
    "opencode": ("XDG_CONFIG_HOME", "~/.config", "opencode/AGENTS.md"),
}
# Where both of these stand in one folder, the client reads only the first.
_SHADOWS = {"codex": ("AGENTS.override.md", "AGENTS.md"), "opencode": ("AGENTS.md", "CLAUDE.md")}
_FOLLOWS_INCLUDES = ("claude", "gemini")
_NAMES = tuple(dict.fromkeys(" ".join(_IN_A_PROJECT.values()).split()))
_RULE_SUFFIXES = (".md", ".mdc")
MAX_FILES = 200


def is_instruction_file(path: str) -> bool:
    """Whether a path, with forward slashes, has one of the usual names, in whatever folder."""
    path = f"/{path}"
    return any(
        f"/{name}" in path and path.endswith(_RULE_SUFFIXES) if name[-1] == "/" else path.endswith(f"/{name}")
        for name in _NAMES
    )


def in_project(root: str) -> list[str]:
    """The instruction files at the top of a checkout. Deeper ones are for `is_instruction_file` to tell."""
    return _existing(root, _NAMES)


def at_home(client: str | None = None) -> list[str]:
    """The user's own instruction files, which hold in every project: one client's, or those of all."""
    return [
        path
        for name, (_, _, names) in _AT_HOME.items()
        if client in (None, name)
        for path in _existing(_home_of(name), names.split())
    ]


def memory_files(root: str, client: str | None = None) -> list[str]:
    """The files in which Claude Code and Gemini CLI keep their own notes on the project at `root`."""
    claude = os.path.join(_home_of("claude"), "projects", claude_folder_name(root))
    gemini = os.path.join(_home_of("gemini"), ".gemini", "tmp")
    projects = [os.path.join(gemini, name) for name in os.listdir(gemini)] if os.path.isdir(gemini) else []
    ours = [
        each for each in projects if (read_text(os.path.join(each, ".project_root")) or "").strip() == root
    ]
    folders = [claude] * (client in (None, "claude")) + ours * (client in (None, "gemini"))
    return [os.path.realpath(path) for folder in folders for path in _existing(folder, ["memory/"])]


def claude_folder_name(folder: str) -> str:
    """What Claude Code calls the folder in which it keeps a project's sessions and notes."""
    return "".join(each if each.isascii() and each.isalnum() else "-" for each in folder)


def _home_of(client: str) -> str:
    variable, folder, _ = _AT_HOME[client]
    return os.path.expanduser(os.environ.get(variable) or folder)


def loaded_by(client: str, root: str, cwd: str | None = None) -> list[str]:
    """The real paths of the files that a client started in `cwd` has read before the first prompt.

    A rule with `paths:` or `globs:` is among them: the client loads it when the work reaches those files.
    """
    folders = [cwd if cwd and cwd.startswith(os.path.join(root, "")) else root]
    while len(folders[0]) > len(root):
        folders.insert(0, os.path.dirname(folders[0]))
    names = _IN_A_PROJECT.get(client, "").split()
    paths = at_home(client) + [path for folder in folders for path in _existing(folder, names)]
    if client in _SHADOWS:
        first, second = _SHADOWS[client]
        hidden = {path.removesuffix(first) + second for path in paths if path.endswith(first)}
        paths = [path for path in paths if path not in hidden]
    loaded: dict[str, None] = {}
    while paths and len(loaded) < MAX_FILES:
        if (path := os.path.realpath(paths.pop(0))) not in loaded:
            loaded[path] = None
            paths += included_by(path) if client in _FOLLOWS_INCLUDES else []
    return list(loaded)


def included_by(path: str) -> list[str]:
    """The Markdown files that an instruction file pulls in, as with `@docs/style.md`."""
    try:
        words = (read_text(path) or "").split()
    except OSError:
        return []
    named = (word[1:].rstrip(".,;:)") for word in words if word[0] == "@" and "\0" not in word)
    paths = (os.path.join(os.path.dirname(path), os.path.expanduser(name)) for name in named)
    return [each for each in paths if each.endswith(_RULE_SUFFIXES) and os.path.isfile(each)]


def _existing(folder: str, names: list[str] | tuple[str, ...]) -> list[str]:
    found: list[str] = []
    for name in names:
        path = os.path.normpath(os.path.join(folder, name))
        if name[-1] != "/":
            found += [path] if os.path.isfile(path) else []
            continue
        for inner, folders, files in os.walk(path):
            folders.sort()
            rules = (os.path.join(inner, file) for file in sorted(files) if file.endswith(_RULE_SUFFIXES))
            found += filter(os.path.isfile, rules)
            if len(found) >= MAX_FILES:
                break
    return found[:MAX_FILES]
