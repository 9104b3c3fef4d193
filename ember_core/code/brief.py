"""A search's answer in few bytes: for an identifier its definition and its uses, else mostly a line a hit."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from ember_core.code import render
from ember_core.code.index import CodeIndex
from ember_core.code.ranking import identifier_in
from ember_core.code.references import without_comments
from ember_core.code.search import Hit, chunk_filter, search, with_memories
from ember_core.code.source import Source, read_file
from ember_core.memory.record import Memory
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.clean import one_line
from ember_core.text.terms import index_text, parts

SOURCE_LINES = 12  # of a question's best hit, and of each hit when only `context` is given
SHORT_BYTES = 200  # a definition this short is given whole, which spares a read
LEAST_USES = 20  # that are listed, whatever the limit on hits
MEMORY_BYTES = 400
BRIEF_LINE = 140  # bytes
_MOST_FILES = 300  # read in search of uses
_SIGNATURE_LINES = 12
_ORDER = ("source", "example", "config", "test", "doc")


class Use(NamedTuple):
    path: str
    line: int
    text: str
    is_code: bool  # not a comment or a document


class _File(NamedTuple):
    path: str
    role: str
    spans: list[list[int]]  # the first and last lines of its chunks that may hold the name


class _Definition(NamedTuple):
    qualified: str
    kind: str
    start_line: int
    end_line: int


@dataclass(frozen=True)
class Answer:
    """`is_exact` says that the text has a name's definitions and uses, not the nearest hits."""

    text: str
    is_empty: bool
    is_exact: bool
    memory_ids: list[str]


def search_as_text(
    index: CodeIndex,
    query: str,
    as_item: Callable[[Memory, int], str],
    held: Container[str] = (),
    *,
    limit: int = 10,
    kind: str | None = None,
    path: str | None = None,
    lines: int | None = None,
    context: int = 0,
) -> Answer:
    """`search`, for a reader. Every hit has its source only if `lines` or `context` asks for it.

    `as_item` words a memory in a number of bytes, and those whose ids are `held` are left out.
    """
    shown = lines or SOURCE_LINES
    found = search(index, query, limit=limit, kind=kind, path=path, lines=shown, context=context)
    is_exact = False
    if lines or context:
        text = _with_source(found)
    elif exact := _look_up(index, query, found, max(limit, LEAST_USES), chunk_filter(index, kind, path)):
        is_exact, text = True, _in_brief(*exact)
        found = exact[0] or found
    else:
        text = _in_brief([*found[:1], *map(_best_line, found[1:])])
    memories = [memory for hit in with_memories(index, found, held) for memory in hit.memories]
    items = [as_item(memory, MEMORY_BYTES) for memory in memories]
    text = "\n".join([text, "Memories about this code:", *items]) if items else text
    return Answer(text, not found, is_exact, [memory.id for memory in memories])


def _with_source(found: list[Hit]) -> str:
    """Each hit as `path:line`, with its numbered lines."""
    return "\n\n".join(render.hit_with_source(hit.report()) for hit in found) or "Nothing matches."


def _in_brief(found: list[Hit], uses: Sequence[Use] = (), has_more: bool = False) -> str:
    """Each hit's place with a line or its source, then a line for each use."""
    lines = []
    for hit in found:
        extent = f" ({hit.full_start}-{hit.full_end})" if hit.full_end > hit.full_start else ""
        head = f"{hit.path}:{hit.line}  {render.named(hit.kind, hit.symbol)}".rstrip() + extent
        one = f"  {one_line(hit.text, 2 * BRIEF_LINE)}"
        lines.append(render.with_summary(head, hit.summary))
        lines.append(render.numbered(hit.text, hit.start_line) if "\n" in hit.text else one)
    lines += ["Uses:"] if found and uses else []
    for path, inside in groupby(uses, lambda use: use.path):
        lines += [path, *(f"  {use.line}  {one_line(use.text, BRIEF_LINE)}" for use in inside)]
    lines += ["There may be more. Raise the limit, or give a path."] if has_more else []
    return "\n".join(lines) or "Nothing matches."


def _best_line(hit: Hit) -> Hit:
    return replace(hit, text=hit.text.split("\n")[: hit.line - hit.start_line + 1][-1])


def _look_up(
    index: CodeIndex, query: str, found: list[Hit], most: int, among: tuple[str, list[str]]
) -> tuple[list[Hit], list[Use], bool] | None:
    """A name's definitions, its uses with those in code preferred, and whether there are more.

    None unless the query is such a name.
    """
    if not (wanted := identifier_in(query)):
        return None
    name = wanted.rpartition(".")[2]
    hits = [
        _as_definition(hit, each, source, name)
        for hit in found
        for each in _defined_in(index, hit, wanted)
        if (source := read_file(index.checkout, hit.path))
    ]
    hits = [hit for hit in hits if role_of(hit.path) != "test"] or hits
    if not hits and (len(parts(name)) == 1 or name != wanted):
        return None  # an ordinary word
    first = [hit.path for hit in hits[:1]]
    files = sorted(_files_with(index, name, among), key=lambda f: (_ORDER.index(f.role), f.path not in first))
    uses, in_code, shown = [], 0, {(hit.path, hit.line) for hit in hits}
    for use in (use for file in files[:_MOST_FILES] for use in _uses(index, file, name, name != wanted)):
        if (use.path, use.line) not in shown:
            uses.append(use)
            in_code += use.is_code
        if in_code > most:
            break
    kept = set(sorted(uses, key=lambda use: not use.is_code)[:most])
    has_more = len(uses) > most or len(files) > _MOST_FILES
    return (hits, [use for use in uses if use in kept], has_more) if hits or uses else None


def _defined_in(index: CodeIndex, hit: Hit, wanted: str) -> list[_Definition]:
    """The definitions of a dotted name that begin in a hit. Its first parts may name the file or its folders."""
    rows = index.db.execute(
        "SELECT qualified, kind, start_line, end_line FROM files JOIN nodes USING (version) WHERE checkout = ?"
        " AND path = ? AND number > 0 AND name = ? AND kind != 'impl' AND start_line BETWEEN ? AND ?",
        (index.id, hit.path, wanted.rpartition(".")[2], hit.full_start, hit.full_end),
    )
    *owners, name = wanted.split(".")
    return [
        each
        for each in map(_Definition._make, rows)
        if each.qualified.endswith(name)
        and set(owners) <= set(re.split(r"[./]", f"{hit.path}/{each.qualified}"))
    ]


def _as_definition(hit: Hit, found: _Definition, source: Source, name: str) -> Hit:
    """The hit, narrowed to the definition: whole if it is short, else its signature as one line."""
    start, end = found.start_line, found.end_line
    line, text = _naming_line(source, name, start, end), source.shown(start, end)
    if len(text) > SHORT_BYTES:
        text = ""
        for piece in source.shown(line, min(line + _SIGNATURE_LINES, end)).split("\n"):
            text += f" {piece.strip()}"
            if text.count("(") <= text.count(")") and not text.endswith(("<", ",")):
                break
        text = re.sub(r"(?<=\() |,? (?=\))", "", text)
    return replace(
        hit,
        line=line,
        start_line=start,
        full_start=start,
        full_end=end,
        text=text,
        symbol=found.qualified,
        kind=found.kind,
        summary=hit.summary if hit.symbol == found.qualified else None,
    )


def _naming_line(source: Source, name: str, start: int, end: int) -> int:
    """Where a definition's name stands, below any decorators."""
    lines = (
        (number, source.lines[number - 1].lstrip())
        for number in range(start, min(end, len(source.lines)) + 1)
    )
    return next(
        (number for number, line in lines if name in line and not line.startswith(("@", "#["))), start
    )


def _files_with(index: CodeIndex, name: str, among: tuple[str, list[str]]) -> list[_File]:
    """The files that the keyword index has under a name, which is blind to case and endings."""
    rows = index.db.execute(
        "SELECT path, role, json_group_array(json_array(start_line, end_line))"
        " FROM chunks JOIN versions ON id = version WHERE key IN (SELECT rowid FROM chunks_fts(?))"
        f" AND summarises IS NULL AND implemented_at IS NULL AND {index.holds} AND {among[0]}"
        " GROUP BY version ORDER BY path",
        (f'body: "{index_text(name).partition(" ")[0]}"', *among[1]),
    )
    return [_File(path, role, sorted(json.loads(spans))) for path, role, spans in rows]


def _uses(index: CodeIndex, file: _File, name: str, is_member: bool) -> Iterator[Use]:
    """The lines that spell a name. A member's must follow its owner, or be called."""
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    pattern = re.compile(rf"(?<=[.>:#]){word}|{word}(?=\()" if is_member else word)
    if not (source := read_file(index.checkout, file.path)):
        return
    for start, end in file.spans:
        text = source.shown(start, end) if name in source.between(start, end) else ""
        code = (without_comments(file.path, text) if is_program(file.path) else text).split("\n")
        for at, line in enumerate(text.split("\n")):
            if pattern.search(line):
                yield Use(file.path, start + at, line, file.role != "doc" and name in code[at])
