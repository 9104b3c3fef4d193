"""The map: what a newcomer to the repository should know first, within a size budget."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ember_core.code import render
from ember_core.code.build import catch_up
from ember_core.code.index import CodeIndex
from ember_core.code.manifests import Manifest, read_manifests
from ember_core.code.prose import is_sentence, paragraphs
from ember_core.code.source import read_file
from ember_core.code.summaries import find_summaries
from ember_core.code.tree import Node, Tree
from ember_core.code.usage import usage
from ember_core.errors import EmberError
from ember_core.syntax.languages import family_of
from ember_core.syntax.roles import is_product, is_program, language_name
from ember_core.text.clean import one_line, size
from ember_core.text.secrets import redact
from ember_core.text.sentences import sentences

MIN_BUDGET, MAX_BUDGET = 400, 200_000  # bytes
SYMBOLS_PER_FILE = 6
# The most of the budget that may be spent by the end of each section.
_SHARES = {"languages": 0.3, "entry_points": 0.35, "directories": 0.5, "key_files": 1.0}
_MOST = {"languages": 6, "entry_points": 10, "directories": 30, "key_files": 1_000}
_LINE_BYTES = 200
_PROGRAM_FILE = re.compile(
    r"(?:^|/)(?:__main__\.py|Program\.cs|config\.ru)$|^(?:src/)?(?:[^/]+/)?(?:manage|wsgi|asgi)\.py$"
    r"|^(?:src/|app/)?(?:main|app|server)\.\w+$|^(?:bin|exe)/[^/]+$"
)
_LIBRARY_FILE = re.compile(
    r"(?:src/|lib/)?index\.[cm]?[jt]sx?|src/lib\.rs|lib/[^/]+\.rb|(?:src/)?[^/]+/__init__\.py"
)


def code_map(index: CodeIndex, *, budget: int = 4_000, path: str | None = None) -> dict[str, Any]:
    """The checkout, or one folder of it, in a form whose text takes at most `budget` bytes."""
    if not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise EmberError(f"The budget must be from {MIN_BUDGET} to {MAX_BUDGET:,} bytes.")
    catch_up(index)
    top = Tree(index).find(path and path.partition("::")[0])
    files = top.files
    manifests = read_manifests(index.checkout, [file.path for file in files])
    sections = {
        "languages": _languages(files),
        "entry_points": _entry_points(index, files, manifests),
        "directories": _directories(index, top),
        "key_files": _key_files(index, files),
    }
    report: dict[str, Any] = {
        "root": index.repo or index.checkout.root,
        "path": top.path,
        "files": len(files),
        "lines": sum(file.end_line or 0 for file in files),
        "summary": _summary(index, top),
        "about": _about(index, top, manifests),
        **{name: [] for name in sections},
    }
    for optional, share in (("about", 0.25), ("summary", 1)):
        if size(render.code_map(report)) > budget * share:
            report[optional] = None
    for name, entries in sections.items():
        _fill(report, name, entries, int(budget * _SHARES[name]))
    return report


def _fill(report: dict[str, Any], section: str, entries: Iterator[dict[str, Any]], room: int) -> None:
    for _, entry in zip(range(_MOST[section]), entries, strict=False):
        report[section].append(entry)
        if size(render.code_map(report)) > room:
            report[section].pop()
            return


def _summary(index: CodeIndex, node: Node) -> str | None:
    known = find_summaries(index.project, [node.hash]).get(node.key)
    return known.summary if known else None


def _about(index: CodeIndex, top: Node, manifests: list[Manifest]) -> str | None:
    """What the folder says of itself, in its manifest or else at the start of its README."""
    own = {member.path for member in top.members}
    said = [each.description for each in manifests if each.path in own]
    for member in top.members:
        if member.name.lower().startswith("readme") and (readme := read_file(index.checkout, member.path)):
            blocks = filter(is_sentence, paragraphs(readme.shown(1, 100)))
            said += [sentence for block in blocks for sentence in sentences(" ".join(block.split()))]
    return next((one_line(redact(text).replace("**", ""), _LINE_BYTES) for text in said if text), None)


def _main_programs(files: list[Node]) -> list[Node]:
    """The product's source or, in a folder of tests or examples, those."""
    programs = [file for file in files if is_program(file.path)]
    return [file for file in programs if is_product(file.path)] or programs


def _languages(files: list[Node]) -> Iterator[dict[str, Any]]:
    """The programming languages, if there are any: long documents would otherwise come first."""
    files = _main_programs(files) or files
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
    """The top folders, then those at which the main one's source branches; those with most source first."""

    def weight(folder: Node) -> tuple[int, int]:
        return sum(is_product(file.path) for file in folder.files), len(folder.files)

    def inside(folder: Node) -> list[Node]:
        shown = [
            each for each in folder.members if each.kind == "directory" and not each.name.startswith(".")
        ]
        return sorted(shown, key=weight, reverse=True)

    folders, inner = inside(top), []
    if folders and (sources := weight(main := folders[0])[0]):
        while (inner := inside(main)) and weight(inner[0])[0] >= 0.95 * sources:  # such as src/main/java/com
            main = inner[0]
        inner = inner if main is folders[0] else [main, *inner]
    for folder in folders + inner:
        yield {"path": folder.path, "files": len(folder.files), "summary": _summary(index, folder)}


def _key_files(index: CodeIndex, files: list[Node]) -> Iterator[dict[str, Any]]:
    used = usage(index)
    counts = {path: each.referenced_by for path, each in used.items()}
    for file in sorted(
        _main_programs(files), key=lambda file: (-counts.get(file.path, 0), -(file.end_line or 0))
    ):
        symbols = used[file.path].symbols[:SYMBOLS_PER_FILE] if file.path in used else []
        yield {
            "path": file.path,
            "referenced_by": counts.get(file.path, 0),
            "summary": _summary(index, file),
            "symbols": [symbol._asdict() for symbol in symbols],
        }


def _entry_points(index: CodeIndex, files: list[Node], manifests: list[Manifest]) -> Iterator[dict[str, Any]]:
    """The commands that manifests declare, the programs, and the files by which a library is imported."""
    for manifest in manifests:
        yield from ({"path": manifest.path, "why": one_line(redact(s), _LINE_BYTES)} for s in manifest.starts)
    paths = sorted((f.path for f in files if is_product(f.path)), key=lambda path: (path.count("/"), path))
    programs = _defining_main(index)
    for path in paths:
        if path in programs or _PROGRAM_FILE.search(path):
            yield {"path": path, "why": "defines main" if path in programs else "by its name"}
    roots = [f"{each.folder}/".lstrip("/") for each in manifests if each.is_library]
    for path in paths:
        if any(path.startswith(root) and _LIBRARY_FILE.fullmatch(path, len(root)) for root in roots):
            yield {"path": path, "why": "what users import"}


def _defining_main(index: CodeIndex) -> set[str]:
    """Files with a top-level function `main`, or in Java and C# a static method. No other method starts a program."""
    found = set()
    for path, kind, parent, start in index.db.execute(
        "SELECT path, kind, parent, start_line FROM nodes JOIN files USING (version)"
        " WHERE checkout = ? AND name = 'main' AND (qualified = 'main' COLLATE BINARY OR kind = 'method')",
        (index.id,),
    ):
        language = family_of(path)
        if language in ("java", "c_sharp", "go"):
            source = read_file(index.checkout, path)
            text = source.between(*((1, start) if language == "go" else (start, start + 3))) if source else ""
            mark = r"^package main\b" if language == "go" else r"\bstatic\b[^(]*\b[Mm]ain\s*\("
            if re.search(mark, text, re.MULTILINE) and (language != "go" or kind == "function"):
                found.add(path)
        elif (kind, parent) == ("function", 0):
            found.add(path)
    return found
