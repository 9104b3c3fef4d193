"""The map: what a newcomer to the repository should know first, within a size budget."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from ember_core.code import render
from ember_core.code.build import catch_up
from ember_core.code.index import CodeIndex
from ember_core.code.manifests import Manifest, read_manifests
from ember_core.code.prose import is_sentence, paragraphs
from ember_core.code.source import read_file
from ember_core.code.summaries import find_summaries
from ember_core.code.tree import Node, Tree
from ember_core.code.usage import usage
from ember_core.code.views import CodeMap, Directory, EntryPoint, KeyFile, Language
from ember_core.errors import EmberError
from ember_core.syntax.languages import family_of
from ember_core.syntax.roles import is_product, is_program, language_name
from ember_core.text.clean import one_line, size
from ember_core.text.secrets import redact
from ember_core.text.sentences import sentences

MIN_BUDGET, MAX_BUDGET = 400, 200_000  # bytes
SYMBOLS_PER_FILE = 6
# For each section: the most of the budget that may be spent by its end, and the most entries.
_LANGUAGES, _ENTRY_POINTS, _DIRECTORIES, _KEY_FILES = (0.3, 6), (0.35, 10), (0.5, 30), (1.0, 1_000)
_ABOUT_SHARE = 0.25
_LINE_BYTES = 200
_PROGRAM_FILE = re.compile(
    r"(?:^|/)(?:__main__\.py|Program\.cs|config\.ru)$|^(?:src/)?(?:[^/]+/)?(?:manage|wsgi|asgi)\.py$"
    r"|^(?:src/|app/)?(?:main|app|server)\.\w+$|^(?:bin|exe)/[^/]+$"
)
_LIBRARY_FILE = re.compile(
    r"(?:src/|lib/)?index\.[cm]?[jt]sx?|src/lib\.rs|lib/[^/]+\.rb|(?:src/)?[^/]+/__init__\.py"
)

Entry = TypeVar("Entry")


def code_map(index: CodeIndex, *, budget: int = 4_000, path: str | None = None) -> CodeMap:
    """The checkout, or one folder of it, in a form whose text takes at most `budget` bytes."""
    if not MIN_BUDGET <= budget <= MAX_BUDGET:
        raise EmberError(f"The budget must be from {MIN_BUDGET} to {MAX_BUDGET:,} bytes.")
    catch_up(index)
    top = Tree(index).find(path and path.partition("::")[0])
    files = top.files
    manifests = read_manifests(index.checkout, [file.path for file in files])
    report: CodeMap = {
        "root": index.repo or index.checkout.root,
        "path": top.path,
        "files": len(files),
        "lines": sum(file.end_line or 0 for file in files),
        "summary": _summary(index, top),
        "about": _about(index, top, manifests),
        "languages": [],
        "entry_points": [],
        "directories": [],
        "key_files": [],
    }
    if size(render.code_map(report)) > budget * _ABOUT_SHARE:
        report["about"] = None
    if size(render.code_map(report)) > budget:
        report["summary"] = None

    def fill(section: list[Entry], entries: Iterator[Entry], share: float, most: int) -> None:
        for entry in islice(entries, most):
            section.append(entry)
            if size(render.code_map(report)) > int(budget * share):
                section.pop()
                return

    fill(report["languages"], _languages(files), *_LANGUAGES)
    fill(report["entry_points"], _entry_points(index, files, manifests), *_ENTRY_POINTS)
    fill(report["directories"], _directories(index, top), *_DIRECTORIES)
    fill(report["key_files"], _key_files(index, files), *_KEY_FILES)
    return report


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


def _languages(files: list[Node]) -> Iterator[Language]:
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


def _directories(index: CodeIndex, top: Node) -> Iterator[Directory]:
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


def _key_files(index: CodeIndex, files: list[Node]) -> Iterator[KeyFile]:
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
            "symbols": [{"name": name, "kind": kind, "line": line} for name, kind, line in symbols],
        }


def _entry_points(index: CodeIndex, files: list[Node], manifests: list[Manifest]) -> Iterator[EntryPoint]:
    """The commands that manifests declare, the programs, and the files by which a library is imported."""
    for manifest in manifests:
        for start in manifest.starts:
            yield {"path": manifest.path, "why": one_line(redact(start), _LINE_BYTES)}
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
