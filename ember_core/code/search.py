"""Searching the code, and cutting each hit from the file as it is now."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ember_core.code.build import caught_up
from ember_core.code.index import CodeIndex
from ember_core.code.kinds import KINDS, kind_filter
from ember_core.code.pool import find_summaries
from ember_core.code.ranking import DEPTH, Candidate, rank, stems
from ember_core.code.source import Source, read_file
from ember_core.code.tree import inside, not_indexed
from ember_core.errors import EmberError
from ember_core.syntax.roles import language_name
from ember_core.text.limits import check_limit, searchable

__all__ = ["KINDS", "checked_query", "hits", "search"]

MAX_HITS = 1_000
MAX_CONTEXT = 500  # lines


def search(
    index: CodeIndex,
    query: str,
    *,
    limit: int = 10,
    kind: str | None = None,
    path: str | None = None,
    lines: int | None = None,
    context: int = 0,
) -> list[dict[str, Any]]:
    """The best places for a question or an identifier, of one of KINDS and under `path` if given.

    A hit's text is cut to `lines` around its best line, then widened by `context` lines on each side.
    """
    query = checked_query(query)
    check_limit("The request", limit, MAX_HITS, "hits")
    check_limit("The context", context, MAX_CONTEXT, "lines")
    where, bindings = kind_filter(kind)
    if folder := inside(index, path):
        where += " AND (SELECT instr(path || '/', ?) FROM versions WHERE id = version) = 1"
        bindings.append(f"{folder}/")
    ranked = caught_up(index, lambda: rank(index, query, where, bindings, max(DEPTH, limit)))
    if folder and not ranked and not index.notes and not _has_files(index, folder):
        raise not_indexed(folder)
    return list(islice(hits(index, query, ranked, lines, max(context, 0)), max(limit, 0)))


def _has_files(index: CodeIndex, folder: str) -> bool:
    sql = (
        "SELECT 1 FROM files WHERE checkout = ? AND version IS NOT NULL AND instr(path || '/', ?) = 1 LIMIT 1"
    )
    return bool(index.db.execute(sql, (index.id, f"{folder}/")).get)


def checked_query(query: str) -> str:
    """The searchable part of a query. Raises EmberError if there is none."""
    if not query.strip():
        raise EmberError("The query is empty. Give a question or an identifier.")
    return searchable(query.strip()).encode("utf-8", "replace").decode()


def hits(
    index: CodeIndex, query: str, ranked: Iterable[Candidate], lines: int | None = None, context: int = 0
) -> Iterator[dict[str, Any]]:
    """Each candidate with its text. One whose file no longer is what was indexed is passed over."""
    sources: dict[str, Source | None] = {}
    for each in ranked:
        if each.path not in sources:
            sources[each.path] = read_file(index.checkout, each.path)
        source = sources[each.path]
        if source and source.hash == each.hash:
            yield _hit(index, each, source, _best_line(each, source, query), lines, context)


def _hit(
    index: CodeIndex, found: Candidate, source: Source, line: int, lines: int | None, context: int
) -> dict[str, Any]:
    start, end = found.start_line, found.end_line
    if lines is not None and end - start >= (lines := max(lines, 1)):
        start = start if line - start < lines * 2 // 3 else min(line - lines // 4, end - lines + 1)
        end = start + lines - 1
    start, end = max(start - context, 1), min(end + context, len(source.lines))
    return {
        "path": found.path,
        "line": line,
        "start_line": start,
        "end_line": end,
        "text": source.shown(start, end),
        "full_start": found.start_line,
        "full_end": found.end_line,
        "symbol": found.symbol or None,
        "kind": found.kind,
        "language": language_name(found.path),
        "summary": _summary(index, found),
        "score": round(found.score, 3),
    }


def _best_line(found: Candidate, source: Source, query: str) -> int:
    """The named definition's line, else the first of those with the most of the query's words."""
    if found.defined_at and found.start_line <= found.defined_at <= found.end_line:
        return found.defined_at
    asked = stems(query)
    numbers = range(found.start_line, found.end_line + 1)
    return max(numbers, key=lambda number: sum(map(source.lines[number - 1].lower().__contains__, asked)))


def _summary(index: CodeIndex, found: Candidate) -> str | None:
    name = found.path if found.kind == "file" else found.symbol
    sql = "SELECT hash FROM nodes WHERE version = ? AND qualified = ? AND start_line <= ? AND end_line >= ?"
    rows = index.db.execute(sql, (found.version, name, found.end_line, found.start_line))
    known = find_summaries(index.project, [content for (content,) in rows])
    return next((summary.summary for (_, of), summary in known.items() if of == name), None)
