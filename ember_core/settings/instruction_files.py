"""The files in which people instruct their agents: which exist, and which each client loads by itself.

Hooks use this, so it looks only in the places that the table names and never walks a repository.
The installers' table of clients cannot serve here: it imports `dataclasses` and `pathlib`.
"""

from __future__ import annotations

import os

from ember_core.settings.paths import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class _Reads:
    """What one client loads by itself. Names are apart by spaces; one that ends in a slash is a folder of rules."""

    def __init__(
        self,
        in_project: str,
        *,
        home: tuple[str, str] = ("", ""),  # the variable that moves the client's folder, and that folder
        at_home: str = "",
        shadows: tuple[str, str] | None = None,  # where both stand in one folder, only the first is read
        follows_includes: bool = False,
        own_folders: Callable[[str, str], list[str]] | None = None,  # from its home and a project's root
    ) -> None:
        self.in_project, self.at_home, self._home = in_project.split(), at_home.split(), home
        self.shadows, self.follows_includes, self.own_folders = shadows, follows_includes, own_folders

    def home(self) -> str:
        variable, folder = self._home
        return os.path.expanduser(os.environ.get(variable) or folder)


def claude_folder_name(folder: str) -> str:
    """What Claude Code calls the folder in which it keeps a project's sessions and notes."""
    return "".join(each if each.isascii() and each.isalnum() else "-" for each in folder)


def gemini_project_root(folder: str) -> str:
    """The project that one of Gemini's per-project folders belongs to, if it says."""
    return (read_text(os.path.join(folder, ".project_root")) or "").strip()


def _gemini_folders(home: str, root: str) -> list[str]:
    top = os.path.join(home, ".gemini", "tmp")
    folders = [os.path.join(top, name) for name in os.listdir(top)] if os.path.isdir(top) else []
    return [folder for folder in folders if gemini_project_root(folder) == root]


_TABLE = {
    "claude": _Reads(
        "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md .claude/rules/",
        home=("CLAUDE_CONFIG_DIR", "~/.claude"),
        at_home="CLAUDE.md rules/",
        follows_includes=True,
        own_folders=lambda home, root: [os.path.join(home, "projects", claude_folder_name(root))],
    ),
    "codex": _Reads(
        "AGENTS.md AGENTS.override.md",
        home=("CODEX_HOME", "~/.codex"),
        at_home="AGENTS.md AGENTS.override.md",
        shadows=("AGENTS.override.md", "AGENTS.md"),
    ),
    "gemini": _Reads(
        "GEMINI.md",
        home=("GEMINI_CLI_HOME", "~"),
        at_home=".gemini/GEMINI.md",
        follows_includes=True,
        own_folders=_gemini_folders,
    ),
    "cursor": _Reads("AGENTS.md CLAUDE.md .cursorrules .cursor/rules/"),
    "copilot": _Reads(
        "AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md .github/instructions/",
        home=("COPILOT_HOME", "~/.copilot"),
        at_home="copilot-instructions.md",
    ),
    "opencode": _Reads(
        "AGENTS.md CLAUDE.md",
        home=("XDG_CONFIG_HOME", "~/.config"),
        at_home="opencode/AGENTS.md",
        shadows=("AGENTS.md", "CLAUDE.md"),
    ),
    "others": _Reads(
        "AGENT.md .rules .windsurfrules .windsurf/rules/ .clinerules .clinerules/ .roorules .roo/rules/"
        " .kiro/steering/ .junie/guidelines.md .amazonq/rules/ .continue/rules/ .augment/rules/"
    ),
}
_NAMES = tuple(dict.fromkeys(name for row in _TABLE.values() for name in row.in_project))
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
    return [path for row in _rows(client) if row.at_home for path in _existing(row.home(), row.at_home)]


def memory_files(root: str, client: str | None = None) -> list[str]:
    """The files in which one client, or any, keeps its own notes on the project at `root`."""
    folders = [each for row in _rows(client) if row.own_folders for each in row.own_folders(row.home(), root)]
    return [os.path.realpath(path) for folder in folders for path in _existing(folder, ["memory/"])]


def _rows(client: str | None) -> list[_Reads]:
    return [row for name, row in _TABLE.items() if client in (None, name)]


def loaded_by(client: str, root: str, cwd: str | None = None) -> list[str]:
    """The real paths of the files that a client started in `cwd` has read before the first prompt.

    A rule with `paths:` or `globs:` is among them: the client loads it when the work reaches those files.
    """
    if not (row := _TABLE.get(client)):
        return []
    folders = [cwd if cwd and cwd.startswith(os.path.join(root, "")) else root]
    while len(folders[0]) > len(root):
        folders.insert(0, os.path.dirname(folders[0]))
    paths = at_home(client) + [path for folder in folders for path in _existing(folder, row.in_project)]
    if row.shadows:
        first, second = row.shadows
        hidden = {path.removesuffix(first) + second for path in paths if path.endswith(first)}
        paths = [path for path in paths if path not in hidden]
    loaded: dict[str, None] = {}
    while paths and len(loaded) < MAX_FILES:
        if (path := os.path.realpath(paths.pop(0))) not in loaded:
            loaded[path] = None
            paths += included_by(path) if row.follows_includes else []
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
