"""The map: what a newcomer to the repository should know first, within a size budget."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ember_core.code import render
from ember_core.code.build import catch_up
from ember_core.code.index import CodeIndex
from ember_core.code.source import Source, read_file
from ember_core.code.summaries import find_summaries
from ember_core.code.tree import Node, Tree
from ember_core.code.usage import usage
from ember_core.errors import EmberError
from ember_core.syntax.roles import is_program, language_name, role_of
from ember_core.text.clean import size
from ember_core.text.secrets import redact

MIN_BUDGET, MAX_BUDGET = 400, 200_000  # bytes
SYMBOLS_PER_FILE = 6
# The most of the budget that may be spent by the end of each section.
_SHARES = {"languages": 0.3, "entry_points": 0.35, "directories": 0.5, "key_files": 1.0}
_MOST = {"languages": 6, "entry_points": 10, "directories": 30, "key_files": 1_000}
_MAIN_FILE = re.compile(
    r"^(?:[^/]+/){0,2}(?:__main__|manage|wsgi|asgi|main|Program)\.\w+$|^(?:src/)?(?:index|lib|app|server)\.\w+$"
)


def code_map(index: CodeIndex, *, budget: int = 4_000, path: str | None = None) -> dict[str, Any]:
    """The checkout, or one folder of it, in a form whose text takes at most `budget` bytes."""
    if not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise EmberError(f"The budget must be from {MIN_BUDGET} to {MAX_BUDGET:,} bytes.")
    catch_up(index)
    top = Tree(index).find(path and path.partition("::")[0])
    files = _files(top)
    sections = {
        "languages": _languages(files),
        "entry_points": _entry_points(index, files),
        "directories": _directories(index, top),
        "key_files": _key_files(index, files),
    }
    report: dict[str, Any] = {
        "root": index.repo or index.checkout.root,
        "path": top.path,
        "files": len(files),
        "lines": sum(file.end_line or 0 for file in files),
        "summary": _summary(index, top),
        **{name: [] for name in sections},
    }
    if size(render.code_map(report)) > budget:
        report["summary"] = None
    for name, entries in sections.items():
        _fill(report, name, entries, int(budget * _SHARES[name]))
    return report


def _fill(report: dict[str, Any], section: str, entries: Iterator[dict[str, Any]], room: int) -> None:
    for _, entry in zip(range(_MOST[section]), entries, strict=False):
        report[section].append(entry)
        if size(render.code_map(report)) > room:
            report[section].pop()
            return


def _files(node: Node) -> list[Node]:
    return [node] if node.kind == "file" else [file for member in node.members for file in _files(member)]


def _summary(index: CodeIndex, node: Node) -> str | None:
    known = find_summaries(index.project, [node.hash]).get(node.key)
    return known.summary if known else None


def _languages(files: list[Node]) -> Iterator[dict[str, Any]]:
    lines: Counter[str] = Counter()
    for file in files:
        lines[language_name(file.path)] += file.end_line or 0
    counts = Counter(language_name(file.path) for file in files)
    return (
        {"language": name, "files": counts[name], "lines": total}
        for name, total in lines.most_common()
        if total > lines.total() / 200
    )


def _directories(index: CodeIndex, top: Node) -> Iterator[dict[str, Any]]:
    """The top folders, then those inside the one with the most source; by size."""
    folders = [member for member in top.members if member.kind == "directory"]
    main = max(folders, key=lambda f: sum(role_of(file.path) == "source" for file in _files(f)), default=None)
    while main and len(main.members) == 1:  # such as src/shop
        main = main.members[0]
    inner = [member for member in main.members if member.kind == "directory"] if main else []
    for level in (folders, inner):
        for folder in sorted(level, key=lambda folder: -len(_files(folder))):
            yield {"path": folder.path, "files": len(_files(folder)), "summary": _summary(index, folder)}


def _key_files(index: CodeIndex, files: list[Node]) -> Iterator[dict[str, Any]]:
    used = usage(index)
    programs = [file for file in files if is_program(file.path)]
    sources = [file for file in programs if role_of(file.path) == "source"] or programs
    counts = {path: each.referenced_by for path, each in used.items()}
    for file in sorted(sources, key=lambda file: (-counts.get(file.path, 0), -(file.end_line or 0))):
        symbols = used[file.path].symbols[:SYMBOLS_PER_FILE] if file.path in used else []
        yield {
            "path": file.path,
            "referenced_by": counts.get(file.path, 0),
            "summary": _summary(index, file),
            "symbols": [symbol._asdict() for symbol in symbols],
        }


def _entry_points(index: CodeIndex, files: list[Node]) -> Iterator[dict[str, Any]]:
    sql = (
        "SELECT path FROM nodes JOIN files USING (version)"
        " WHERE checkout = ? AND name = 'main' AND kind IN (?, ?)"
    )
    has_main = {path for (path,) in index.db.execute(sql, (index.id, "function", "method"))}
    for path in sorted((file.path for file in files), key=lambda path: (path.count("/"), path)):
        if role_of(f"{path}.py") != "source":
            continue
        if path.rpartition("/")[2] in ("package.json", "pyproject.toml"):
            manifest = read_file(index.checkout, path)
            yield from (
                {"path": path, "why": redact(why)[:200]} for why in (_declared(manifest) if manifest else ())
            )
        elif role_of(path) == "source" and is_program(path) and (path in has_main or _MAIN_FILE.search(path)):
            yield {"path": path, "why": "defines main" if path in has_main else "by its name"}


def _declared(manifest: Source) -> Iterator[str]:
    """The commands and main module that a package's manifest names. A malformed one names none."""
    with suppress(ValueError, AttributeError, RecursionError):
        if manifest.path.endswith(".toml"):
            commands = tomllib.loads(manifest.text).get("project", {}).get("scripts", {})
        else:
            package = json.loads(manifest.text)
            if package.get("main"):
                yield f"main module {package['main']}"
            commands = package.get("bin", {})
            commands = {package.get("name"): commands} if isinstance(commands, str) else commands
        yield from (f"command {name} runs {target}" for name, target in commands.items())
