"""Cutting a file into its nodes, which nest, and its chunks, which are searched and do not overlap."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ember_core.code.definitions import VALUE_KINDS, Definition, definitions_of
from ember_core.code.source import Source
from ember_core.syntax.roles import is_program, language_name, role_of
from ember_core.text import markdown

WINDOW_LINES = 60
WINDOW_CHARACTERS = 3_000
_SMALL_VALUE_LINES = 4  # a shorter constant or variable shares a chunk with its neighbours

_COMMENT = re.compile(r"\s*(?://|/\*|\*|#(?!include|define|if|endif|pragma))")
_HAS_CONTENT = re.compile(r"\b(?!end\b|private\b|public\b|protected\b)\w")
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"([=~^*-])\1{2,}\s*")
_DECLARED = re.compile(
    r"^[ \t]*(?:\w+ ){0,4}(?:class|interface|trait|object|struct|enum|protocol|extension|module|defmodule"
    r"|type|data|message|table|function|func|fun|fn|defp?|defn|sub|proc) +&?([A-Za-z_][\w.:]{0,99})",
    re.MULTILINE | re.IGNORECASE,
)


class Node(NamedTuple):
    """A file or a definition. `parent` is a position in the file's list of nodes."""

    parent: int | None
    name: str
    qualified: str
    kind: str
    start_line: int
    end_line: int
    hash: str
    size: int  # bytes


@dataclass
class Chunk:
    """`symbol` is the definition or heading that it belongs to; `names` are those defined inside it."""

    start_line: int
    end_line: int
    kind: str
    symbol: str
    names: list[str] = field(default_factory=list)
    implemented_at: int | None = None  # for an overload's stub, the line of the function with the body


def split(source: Source) -> tuple[list[Node], list[Chunk]]:
    """The file's nodes, itself first, and its chunks. A file without a grammar is one node."""
    path, last = source.path, len(source.lines)
    nodes = [Node(None, path.rpartition("/")[2], path, "file", 1, last, source.hash, len(source.data))]
    if role_of(path) == "doc":
        return nodes, list(_sections(source))
    definitions = definitions_of(source)
    _add_nodes(definitions, 0, nodes)
    chunks = list(_cover(source, definitions, Chunk(1, last, "code" if is_program(path) else "text", "")))
    for chunk in chunks:
        if chunk.kind == "code":  # no grammar read it, or it is inside a macro
            chunk.names = _DECLARED.findall(source.between(chunk.start_line, chunk.end_line))
    starts = [chunk.start_line for chunk in chunks]
    for node in nodes[1:] if chunks else ():
        chunks[max(bisect_right(starts, node.start_line) - 1, 0)].names.append(node.name)
    return nodes, chunks


def _add_nodes(definitions: Sequence[Definition], parent: int, nodes: list[Node]) -> None:
    for each in definitions:
        if each.implemented_at is None:
            place = each.start_line, each.end_line
            nodes.append(Node(parent, each.name, each.qualified, each.kind, *place, each.hash, each.size))
            _add_nodes(each.children, len(nodes) - 1, nodes)


def _cover(source: Source, definitions: Sequence[Definition], whole: Chunk) -> Iterator[Chunk]:
    """Chunks for `whole`: one for each definition with its comment, and windows over what lies between."""
    cursor = whole.start_line
    for each in definitions:
        is_small = each.kind in VALUE_KINDS and each.end_line - each.start_line + 1 < _SMALL_VALUE_LINES
        if is_small or each.start_line < cursor:
            continue
        start = each.start_line
        while start > cursor and _COMMENT.match(source.lines[start - 2]):
            start -= 1
        yield from _windows(source, Chunk(cursor, start - 1, whole.kind, whole.symbol))
        own = Chunk(start, each.end_line, each.kind, each.qualified, implemented_at=each.implemented_at)
        stays_whole = each.kind in ("function", "method") and each.end_line - start < WINDOW_LINES
        yield from _cover(source, () if stays_whole else each.children, own)
        cursor = each.end_line + 1
    yield from _windows(source, replace(whole, start_line=cursor))


def _sections(source: Source) -> Iterator[Chunk]:
    """Windows that begin at headings. A section of a few lines joins the next."""
    section, lines = Chunk(1, 0, "text", ""), source.lines
    # In reStructuredText a row of tildes underlines a heading, and opens no code block.
    roles = markdown.roles(line if language_name(source.path) == "markdown" else "" for line in lines)
    for number, (line, below, (_, role)) in enumerate(zip(lines, [*lines[1:], ""], roles, strict=True), 1):
        marked = _HEADING.match(line)
        underlined = line[:1].strip() and _UNDERLINE.fullmatch(below) and len(below) >= len(line)
        if role == "prose" and (marked or underlined):
            title = (marked[1] if marked else line).strip("#` ")[:120]
            if number - section.start_line > 5:
                section.end_line = number - 1
                yield from _windows(source, section)
                section = Chunk(number, 0, "text", title)
            section.symbol = section.symbol or title
    section.end_line = len(source.lines)
    yield from _windows(source, section)


def _windows(source: Source, span: Chunk) -> Iterator[Chunk]:
    lines, start, last = source.lines, span.start_line, min(span.end_line, len(source.lines))
    while last >= start and not lines[last - 1].strip():
        last -= 1
    while start <= last:
        if not lines[start - 1].strip():
            start += 1
            continue
        end = _window_end(lines, start, last)
        if _HAS_CONTENT.search(source.between(start, end)):
            yield Chunk(start, end, span.kind, span.symbol, implemented_at=span.implemented_at)
        start = end + 1


def _window_end(lines: list[str], start: int, last: int) -> int:
    """Where a window is full or, if there is one in its later part, the break before the outermost line."""
    end, size = start, len(lines[start - 1])
    while end < last and end - start + 1 < WINDOW_LINES and size + len(lines[end]) <= WINDOW_CHARACTERS:
        size += len(lines[end])
        end += 1
    if end == last:
        return end
    breaks = [
        n for n in range(end, start + (end - start) // 3, -1) if not lines[n - 1].strip() and lines[n].strip()
    ]
    return min(breaks, key=lambda n: len(lines[n]) - len(lines[n].lstrip())) - 1 if breaks else end
