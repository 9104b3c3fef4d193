"""Searching the code, and cutting each hit from the file as it is now."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ember_core.code.build import caught_up
from ember_core.code.index import CodeIndex
from ember_core.code.kinds import kind_filter
from ember_core.code.left_out import not_indexed
from ember_core.code.ranking import DEPTH, Candidate, rank, roots
from ember_core.code.source import Source, read_file
from ember_core.code.summaries import find_summaries
from ember_core.code.tree import inside
from ember_core.code.views import Found
from ember_core.errors import EmberError
from ember_core.memory import queries
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import Checker, in_order
from ember_core.syntax.roles import language_name
from ember_core.text.limits import check_limit, searchable

MAX_HITS = 1_000
MAX_CONTEXT = 500  # lines
MAX_MEMORIES = 4  # in one answer
_MOST_CHECKED = 100  # memories


@dataclass(frozen=True)
class Hit:
    """`text` is exactly `start_line` to `end_line`, `line` is the best line, and `full_*` bound the chunk."""

    path: str
    line: int
    start_line: int
    end_line: int
    text: str
    full_start: int
    full_end: int
    symbol: str | None
    kind: str
    language: str
    summary: str | None
    score: float
    memories: tuple[Memory, ...] = ()

    def report(self) -> Found:
        return Found(
            path=self.path, line=self.line, start_line=self.start_line, end_line=self.end_line, text=self.text,
            full_start=self.full_start, full_end=self.full_end, symbol=self.symbol, kind=self.kind,
            language=self.language, summary=self.summary, score=self.score,
            memories=[memory.report() for memory in self.memories],
        )  # fmt: skip


def search(
    index: CodeIndex,
    query: str,
    *,
    limit: int = 10,
    kind: str | None = None,
    path: str | None = None,
    lines: int | None = None,
    context: int = 0,
) -> list[Hit]:
    """The best places for a question or an identifier, of one of KINDS and under `path` if given.

    A hit's text is cut to `lines` around its best line, then widened by `context` lines on each side.
    """
    query = checked_query(query)
    check_limit("The request", limit, MAX_HITS, "hits")
    check_limit("The context", context, MAX_CONTEXT, "lines")
    where, bindings = chunk_filter(index, kind, path)
    ranked = caught_up(index, lambda: rank(index, query, where, bindings, max(DEPTH, limit)))
    if (folder := inside(index, path)) and not ranked and not index.notes and not index.has_files(folder):
        raise not_indexed(index, folder)
    return list(islice(hits(index, query, ranked, lines, max(context, 0)), max(limit, 0)))


def chunk_filter(index: CodeIndex, kind: str | None, path: str | None) -> tuple[str, list[str]]:
    """The SQL condition, with its bindings, that a chunk is of this kind and under this path."""
    where, bindings = kind_filter(kind)
    if folder := inside(index, path):
        where += " AND (SELECT instr(path || '/', ?) FROM versions WHERE id = version) = 1"
        bindings.append(f"{folder}/")
    return where, bindings


def checked_query(query: str) -> str:
    """The searchable part of a query. Raises EmberError if there is none."""
    if not query.strip():
        raise EmberError("The query is empty. Give a question or an identifier.")
    return searchable(query.strip()).encode("utf-8", "replace").decode()


def hits(
    index: CodeIndex, query: str, ranked: Iterable[Candidate], lines: int | None = None, context: int = 0
) -> Iterator[Hit]:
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
) -> Hit:
    start, end = found.start_line, found.end_line
    if lines is not None and end - start >= (lines := max(lines, 1)):
        start = start if line - start < lines * 2 // 3 else min(line - lines // 4, end - lines + 1)
        end = start + lines - 1
    start, end = max(start - context, 1), min(end + context, len(source.lines))
    return Hit(
        path=found.path,
        line=line,
        start_line=start,
        end_line=end,
        text=source.shown(start, end),
        full_start=found.start_line,
        full_end=found.end_line,
        symbol=found.symbol or None,
        kind=found.kind,
        language=language_name(found.path),
        summary=_summary(index, found),
        score=round(found.score, 3),
    )


def _best_line(found: Candidate, source: Source, query: str) -> int:
    """The named definition's line, else the first of those with the most of the query's words."""
    if found.defined_at and found.start_line <= found.defined_at <= found.end_line:
        return found.defined_at
    asked = {root.removesuffix("i") or root for root in roots(query)}  # the root of `retry` is `retri`
    numbers = range(found.start_line, found.end_line + 1)
    return max(numbers, key=lambda number: sum(map(source.lines[number - 1].lower().__contains__, asked)))


def _summary(index: CodeIndex, found: Candidate) -> str | None:
    name = found.path if found.kind == "file" else found.symbol
    sql = "SELECT hash FROM nodes WHERE version = ? AND qualified = ? AND start_line <= ? AND end_line >= ?"
    rows = index.db.execute(sql, (found.version, name, found.end_line, found.start_line))
    known = find_summaries(index.project, [content for (content,) in rows])
    return next((summary.summary for (_, of), summary in known.items() if of == name), None)


def with_memories(index: CodeIndex, found: list[Hit], held: Container[str] = ()) -> list[Hit]:
    """The hits, each memory about a hit's file or definition with the first of them. `held` ids are left out."""
    project, attached = index.project, dict[int, tuple[Memory, ...]]()
    keys = queries.anchored_to(project, [hit.path for hit in found]) if not index.repo else []
    memories = [each for each in in_order(project, keys[:_MOST_CHECKED]) if each.id not in held]
    places = {m.id: next((at for at, hit in enumerate(found) if _is_about(m, hit)), -1) for m in memories}
    near = sorted((each for each in memories if places[each.id] >= 0), key=lambda each: places[each.id])
    with Checker(project) as checker:
        for memory in islice((each for each in near if checker.check(each).servable), MAX_MEMORIES):
            attached[places[memory.id]] = (*attached.get(places[memory.id], ()), memory)
    return [replace(hit, memories=attached.get(at, ())) for at, hit in enumerate(found)]


def _is_about(memory: Memory, hit: Hit) -> bool:
    """A memory about one definition, or a few lines, says nothing of the rest of the file."""
    anchors = [anchor for anchor in memory.anchors if anchor["path"] == hit.path]
    for anchor in anchors:
        if "symbol" in anchor:
            outer, inner = sorted([f"{anchor['symbol']}.", f"{hit.symbol}."], key=len)
            if inner.startswith(outer) or anchor["symbol"] in hit.text:
                return True
        elif "lines" not in anchor or (
            anchor["lines"][0] <= hit.full_end and hit.full_start <= anchor["lines"][1]
        ):
            return True
    return not anchors and hit.path in memory.files
