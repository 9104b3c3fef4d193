"""What a package's manifest says: its name, what it is for, and where it starts."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ember_core.code.source import read_file
from ember_core.git.checkout import Checkout
from ember_core.syntax.roles import is_product


@dataclass(frozen=True)
class Manifest:
    """`name` is what other code imports it by. `starts` are sentences such as "command shop runs cli.js"."""

    path: str
    name: str = ""
    description: str = ""
    starts: list[str] = field(default_factory=list)
    is_library: bool = True

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def read_manifests(checkout: Checkout, paths: Iterable[str]) -> list[Manifest]:
    """The product's own manifests among these files, outermost first. A malformed one is passed over."""
    found = []
    for path in paths:
        name = path.rpartition("/")[2]
        reader = _gem if name.endswith(".gemspec") else _READERS.get(name)
        if reader and is_product(f"{path}.py") and (source := read_file(checkout, path)):
            try:
                found.append(reader(path, source.text))
            except (ValueError, AttributeError, TypeError, RecursionError):
                continue
    return sorted(found, key=lambda each: (each.path.count("/"), each.path))


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""


def _commands(targets: dict[str, Any]) -> list[str]:
    return [f"command {name} runs {target}" for name, target in targets.items()]


def _python(path: str, text: str) -> Manifest:
    tables = tomllib.loads(text)
    project = tables.get("project") or tables.get("tool", {}).get("poetry", {})
    return Manifest(path, "", _text(project, "description"), _commands(project.get("scripts", {})))


def _npm(path: str, text: str) -> Manifest:
    package = json.loads(text)
    name, commands = _text(package, "name"), package.get("bin", {})
    starts = _commands({name: commands} if isinstance(commands, str) else commands)
    is_library = not package.keys().isdisjoint(["main", "module", "exports"])
    return Manifest(path, name, _text(package, "description"), starts, is_library)


def _cargo(path: str, text: str) -> Manifest:
    tables = tomllib.loads(text)
    package = tables.get("package", {})
    commands = {each.get("name"): each["path"] for each in tables.get("bin", []) if "path" in each}
    name = _text(tables.get("lib", {}), "name") or _text(package, "name").replace("-", "_")
    return Manifest(path, name, _text(package, "description"), _commands(commands))


def _go(path: str, text: str) -> Manifest:
    module = re.search(r"^module\s+\"?([^\s\"]+)", text, re.MULTILINE)
    return Manifest(path, module[1] if module else "")


def _gem(path: str, text: str) -> Manifest:
    summary = re.search(r"\.summary\s*=\s*(['\"])(.*)\1", text)
    return Manifest(path, "", summary[2] if summary else "")


_READERS: dict[str, Callable[[str, str], Manifest]] = {
    "pyproject.toml": _python, "package.json": _npm, "Cargo.toml": _cargo, "go.mod": _go,
}  # fmt: skip
