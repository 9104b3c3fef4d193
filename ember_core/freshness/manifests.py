"""What a project's manifests offer: its tasks, its dependencies, its MCP servers and its package manager."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import lru_cache
from typing import NamedTuple

from ember_core.freshness.document import Entry, entries_of

# Each package manager, its rivals' common name, and the files that show it to be in use.
MANAGERS = {
    "npm": ("node", ("package-lock.json", "npm-shrinkwrap.json")),
    "pnpm": ("node", ("pnpm-lock.yaml", "pnpm-workspace.yaml")),
    "yarn": ("node", ("yarn.lock",)),
    "bun": ("node", ("bun.lock", "bun.lockb")),
    "uv": ("python", ("uv.lock",)),
    "poetry": ("python", ("poetry.lock",)),
    "pdm": ("python", ("pdm.lock",)),
    "pipenv": ("python", ("Pipfile.lock",)),
}
# For each way to run a task: the files that define tasks, and the key or line that names one.
_RECIPE = r"(?:alias )?@?([\w.-]+)(?: [^:]*)?\s?:(?!=).*|alias ([\w-]+).*"
_TASKS = {
    "node": ("package.json", r"scripts\.(.+)"),
    "deno": ("deno.json deno.jsonc", r"tasks\.([^.]+)"),
    "composer": ("composer.json", r"scripts\.([^.]+)"),
    "python": ("pyproject.toml", r"(?:project|tool\.poetry|tool\.pdm)\.scripts\.([^.]+).*"),
    "poe": ("pyproject.toml poe_tasks.toml", r"(?:tool\.poe\.)?tasks\.([^.]+).*"),
    "mise": ("mise.toml .mise.toml", r"tasks\.\"?([^.\"]+).*"),
    "task": ("taskfile.yml taskfile.yaml", r"tasks\.([^.]+)"),
    "just": ("justfile .justfile *.just", _RECIPE),
    "make": ("makefile gnumakefile *.mk", _RECIPE),
}
_LISTS = {
    **_TASKS,
    "server": (".mcp.json mcp.json", r"(?:mcpServers|servers)\.([^.]+)"),
    "manager": ("package.json", r"(packageManager)"),
}
_RUNS = {
    **{manager: kind for manager, (kind, _) in MANAGERS.items()},
    **{name: name for name in ("deno", "composer", "poe", "mise", "task", "just", "make")},
}
_TASK = re.compile(r"[A-Za-z][\w:-]*")
_DEPENDENCY_FILES = (
    "package.json pyproject.toml requirements*.txt pipfile go.mod cargo.toml gemfile composer.json mise.toml"
)
_DEPENDENCY_KEY = re.compile(
    r"(?i)(?:^|\.)(?:[\w-]*dependenc[\w-]*|require(?:-dev)?|(?:dev-)?packages|tools)$"
)
_PACKAGE = re.compile(r"""["']?(@?[A-Za-z][\w./-]*)""")


class Task(NamedTuple):
    runner: str
    name: str
    command: str  # as written, up to the name


def task_in(words: Sequence[str]) -> Task | None:
    """The task that a command such as `npm run build` or `uv run poe test` runs."""
    if len(words) < 2 or words[0] not in _RUNS:
        return None
    runner, rest = _RUNS[words[0]], words[1:]
    if rest[0] in ("run", "run-script") or (runner, rest[0]) == ("deno", "task"):
        rest = rest[1:]
    elif (
        runner in ("python", "deno")
        or (words[0] == "npm" and rest[0] not in ("test", "start"))
        or (words[0] == "bun" and rest[0] in ("test", "build"))
    ):
        return None
    if runner == "python" and (inner := task_in(rest)):
        return inner
    # With one of these, the task is another package's.
    is_elsewhere = any(word.partition("=")[0] in ("--prefix", "--filter", "-C", "-w") for word in rest)
    if not rest or not _TASK.fullmatch(rest[0]) or is_elsewhere:
        return None
    return Task(runner, rest[0], " ".join(words[: len(words) - len(rest) + 1]))


def manifest_names(what: str) -> re.Pattern[str]:
    """The names of the files that list dependencies, servers, the package manager or a runner's tasks."""
    names = _DEPENDENCY_FILES if what == "dependency" else _LISTS[what][0]
    return re.compile("|".join(map(translate, names.split())), re.IGNORECASE)


@lru_cache(maxsize=500)
def listed_in(what: str, name: str, content: bytes) -> dict[str, str]:
    """The tasks, dependencies or servers of one manifest. A task comes with what it runs."""
    entries = entries_of(name, content.decode(errors="replace"))
    if what == "dependency":
        return dict.fromkeys((each.lower() for each in _dependencies(name.lower(), entries)), "")
    key = re.compile(_LISTS[what][1])
    found: dict[str, str] = {}
    for entry in entries:
        named = (entry.text if entry.depth == 0 else "") if key.pattern == _RECIPE else _full_key(entry)
        if match := key.fullmatch(named):
            body = " ".join(child.text for child in entry.children) or entry.value
            listed = entry.value.partition("@")[0] if what == "manager" else match[1] or match[2]
            for each in re.findall(r"[a-z0-9]+", listed.lower()) if what == "server" else [listed]:
                found.setdefault(each, body)
    return found


def _full_key(entry: Entry) -> str:
    """An entry's key, which in YAML and TOML may have a colon in it, as `db:seed` does."""
    written = re.match(r"""["']?([\w-]+(?::[\w-]+)+)["']?(?::(?:\s|$)|=)""", entry.text)
    return f"tasks.{written[1]}" if written and entry.depth == 1 and entry.text[-1] == ":" else entry.key


def _dependencies(name: str, entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        if name == "go.mod":
            if "/" in entry.text and not entry.text.startswith("module"):
                yield re.sub(r"/v\d+$", "", entry.text.removeprefix("require ").split()[0]).rpartition("/")[2]
        elif name == "gemfile" or name.startswith("requirements"):
            yield from _PACKAGE.findall(entry.text.removeprefix("gem "))[:1]
        elif _DEPENDENCY_KEY.search(entry.key):
            yield from _packages_under(entry)


def _packages_under(entry: Entry) -> Iterator[str]:
    """The keys of a table of packages, or the items of a list, or of each list in a table of groups."""
    if entry.value.startswith("["):
        items = " ".join([entry.text.partition("=")[2], *(child.text for child in entry.children)])
        yield from re.findall(r'"([A-Za-z][\w.-]*)[^"]*"', items)
        return
    for child in entry.children:
        yield from _packages_under(child) if child.value.startswith("[") else _PACKAGE.findall(child.text)[:1]
