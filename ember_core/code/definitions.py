"""A file's definitions as the index keeps them: overload stubs are marked, and a syntax error costs little."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from ember_core.code.source import Source
from ember_core.syntax.languages import family_of
from ember_core.text.digest import digest

if TYPE_CHECKING:
    from ember_core.syntax import outline

VALUE_KINDS = ("constant", "variable")
_PREPROCESSED = ("c", "c_sharp")  # macros make errors of correct code, around which the parser recovers well
_MOST_HEADER_LINES = 100  # of a class, which are parsed again with each of its members
_OVERLOAD = re.compile(rb"(?:@.*+\s++)*?@(?:\w+\.)?overload\b")
_LONE_MACRO = re.compile(rb"^[A-Z][A-Z0-9]*_[A-Z0-9_]+$", re.MULTILINE)  # such as one that opens a namespace
_NOT_NAMES = (
    "namespace",
    "struct",
    "class",
    "enum",
    "union",
    "template",
    "if",
)  # what a misread macro leaves
_CLOSES = re.compile(r"\s*(?:[)\]}]|end\b)")


@dataclass(frozen=True)
class Definition:
    """`implemented_at` is set on an overload's stub: the line of the function that has the body."""

    name: str
    qualified: str
    kind: str
    start_line: int
    end_line: int
    hash: str
    size: int
    children: list[Definition]
    implemented_at: int | None = None


def definitions_of(source: Source) -> list[Definition]:
    """The top-level definitions. A parser can lose all that follows an error, so then blocks are read alone."""
    lines = range(1, len(source.lines) + 1)
    found, has_errors = _parse(source, lines)
    if not has_errors or family_of(source.path) in _PREPROCESSED:
        return found
    apart = [each for block in _blocks(source, lines, 0) for each in _of_block(source, block)]
    return max(found, apart, key=_count)


def _of_block(source: Source, block: Sequence[int]) -> list[Definition]:
    """In a block with an error, such as a class, each member is read alone between its first and last lines."""
    found, has_errors = _parse(source, block)
    depths = [depth for number in block if (depth := _indent(source.lines[number - 1]))]
    if not has_errors or not depths:
        return found
    last = next(number for number in reversed(block) if source.lines[number - 1].strip())
    closing = [last] if _CLOSES.match(source.lines[last - 1]) and not _indent(source.lines[last - 1]) else []
    inside = range(block[0], last + 1 - len(closing))
    opened = next((n for n in inside if _indent(source.lines[n - 1]) > 1), block[0])
    header, body = range(block[0], opened), range(opened, inside.stop)
    if not 0 < len(header) <= _MOST_HEADER_LINES:
        return found
    members = _blocks(source, body, _indent(source.lines[opened - 1]))
    owners = [each for member in members for each in _parse(source, [*header, *member, *closing])[0][:1]]
    owners = [each for each in owners if each.start_line < opened]
    if not owners:
        return found
    text = source.between(owners[0].start_line, last).encode()
    children = [child for owner in owners for child in owner.children]
    whole = replace(owners[0], end_line=last, hash=digest(text), size=len(text), children=children)
    return max(found, [whole], key=_count)


def _blocks(source: Source, lines: range, indent: int) -> Iterator[range]:
    """The lines, cut before each one at this depth that follows a blank line."""
    starts = [
        number
        for number in lines[1:]
        if not source.lines[number - 2].strip()
        and (line := source.lines[number - 1]).strip()
        and _indent(line) == indent
        and not _CLOSES.match(line)
    ]
    return (range(start, end) for start, end in pairwise([lines.start, *starts, lines.stop]))


def _indent(line: str) -> int:
    """In columns; 0 for a blank line."""
    return len(line[: -len(line.lstrip())].expandtabs(4))


def _count(definitions: Sequence[Definition]) -> int:
    return sum((each.kind not in VALUE_KINDS) + _count(each.children) for each in definitions)


def _parse(source: Source, lines: Sequence[int]) -> tuple[list[Definition], bool]:
    """The definitions in these lines of the file, and whether they hold an error."""
    from ember_core.syntax.outline import parse

    is_whole = len(lines) == len(source.lines)
    data = source.data if is_whole else "".join(source.lines[n - 1] + "\n" for n in lines).encode()
    is_c = family_of(source.path) == "c"
    parsed = parse(source.path, _LONE_MACRO.sub(lambda macro: b" " * len(macro[0]), data) if is_c else data)
    if parsed is None:
        return [], False
    return _convert(parsed.definitions, data, lines, family_of(source.path)), parsed.has_errors


def _convert(
    siblings: Sequence[outline.Definition], data: bytes, lines: Sequence[int], family: str | None
) -> list[Definition]:
    found: list[Definition] = []
    for each in reversed(siblings):
        text = data[each.start_byte : each.end_byte]
        start, end = (lines[min(line, len(lines)) - 1] for line in (each.start_line, each.end_line))
        below = found[-1] if found and found[-1].qualified == each.qualified_name else None
        is_stub = each.is_signature if family == "javascript" else _OVERLOAD.match(text)
        implemented_at = (below.implemented_at or below.start_line) if below and is_stub else None
        children = _convert(each.children, data, lines, family)
        if family == "c" and each.name in _NOT_NAMES:
            found += reversed(children)
            continue
        named = each.name, each.qualified_name, each.kind
        found.append(Definition(*named, start, end, digest(text), len(text), children, implemented_at))
    return found[::-1]
