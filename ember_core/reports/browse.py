"""Read-only queries for looking through a store of any size, a page at a time."""

import re
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypedDict

from ember_core import quickjson
from ember_core.embedding.models import EmbeddingError
from ember_core.errors import EmberError
from ember_core.memory import queries
from ember_core.memory.fields import one_of
from ember_core.memory.record import COLUMNS, FRESHNESS, KINDS, MEMORIES, STATUSES, Memory
from ember_core.memory.review import overruled
from ember_core.memory.verdicts import CHECKABLE, Checker, in_order
from ember_core.project.project import Project
from ember_core.search.hybrid import KEYWORD_BUDGET, Search, bm25, fuse, keys_with, rarest_terms, rows_with
from ember_core.text.terms import query_terms
from ember_core.text.times import DAY, HOUR, now

PAGE_SECONDS = 0.1  # after which a page ends early
FEWEST_CHECKED = 50  # however long the query took
FUSED = 200  # the best matches are ranked by words and meaning together; the rest follow
SMALL_PART = 10_000  # below this many memories, a search scores them all
NEWEST_RANKED = 2000  # when even the rarest word of a query is too common to score everywhere
MAX_COUNTED = 999
MAX_TAGS = 200

_ABOUT_FILE = (
    f"SELECT memory FROM {queries.FILES} WHERE instr(lower('/' || file || '/'), lower('/' || ? || '/'))"
)

_Filter = tuple[str, list[Any]]
_Positioned = Generator[tuple[str, Memory], None, None]  # each memory, after the position that follows it


@dataclass(frozen=True)
class Selection:
    """Which of a workspace's and the global memories to show."""

    status: str | None = "active"
    kind: str = ""
    freshness: tuple[str, ...] = ()
    tag: str = ""
    file: str = ""  # a path from the root, a folder, or the end of a path
    pinned: bool = False
    unreviewed: bool = False  # saved by an agent, and not looked at since
    handoffs: bool = True


@dataclass(frozen=True)
class Page:
    memories: list[Memory]
    next: str | None  # where to go on, if there may be more
    total: int | None  # of the whole list; a first page knows it, unless judging them all takes too long
    notes: list[str]  # what the reader should know of the search


class Queues(TypedDict):
    overruled: int
    pending: int
    changed: int
    more: bool  # there was no time to count all whose code has changed
    unreviewed: int


class ServedDay(TypedDict):
    day: str
    prompts: int
    injected: int
    withheld: int


def page(project: Project, selection: Selection, query: str = "", *, after: str = "", limit: int) -> Page:
    """Judged memories: the newest first, or the best matches of a query.

    Freshness is not stored, so filtering by it means judging memories in turn. A page that has taken its
    time ends short, or even empty, and `next` continues the scan.
    """
    wanted = {one_of("freshness", state, FRESHNESS) for state in selection.freshness}
    notes: list[str] = []
    total: int | None
    if query.strip():
        keys = _matching_keys(project, selection, query, notes)
        source, total = _ranked(project, keys, after), len(keys)
    else:
        source, total = (
            _newest(project, selection, after),
            None if after or wanted else _count(project, selection),
        )
    found: list[Memory] = []
    position, matches, is_whole = after, 0, True
    deadline = time.monotonic() + PAGE_SECONDS
    counting = bool(wanted) and not after
    with Checker(project) as checker, closing(source):
        for checked, (place, memory) in enumerate(_recorded(checker, source)):
            is_full = len(found) == limit
            if (is_full and not counting) or (checked >= FEWEST_CHECKED and time.monotonic() > deadline):
                is_whole = False
                break
            is_match = checker.check(memory).freshness in wanted or not wanted
            matches += is_match
            if not is_full:
                found += [memory] if is_match else []
                position = place
    if wanted:
        total = matches if counting and is_whole else None
    return Page(found, None if is_whole and matches == len(found) else position, total, notes)


def _recorded(checker: Checker, source: _Positioned) -> _Positioned:
    """What memories refer to is found in one search of the repository for many, and not in one for each."""
    while batch := list(islice(source, FEWEST_CHECKED)):
        checker.record(memory for _, memory in batch)
        yield from batch


def tag_counts(project: Project) -> list[tuple[str, int]]:
    """The tags of the active memories, the most used first."""
    where, bindings = queries.belonging(project, "active")
    return list(
        project.db.execute(
            f"SELECT value, count(*) FROM (SELECT tags FROM memories WHERE {where} AND tags != '[]'), json_each(tags)"
            " GROUP BY value ORDER BY 2 DESC, 1 LIMIT ?",
            [*bindings, MAX_TAGS],
        )
    )


def waiting(project: Project) -> Queues:
    """The sizes of the inbox's queues."""
    changed = page(project, Selection(freshness=("stale", "drifted"), handoffs=False), limit=MAX_COUNTED)
    in_both = sum(memory.unreviewed and memory.source == "agent" for memory in changed.memories)
    return {
        "overruled": len(overruled(project)),
        "pending": queries.count(project, "pending"),
        "changed": len(changed.memories),
        "more": changed.next is not None,
        "unreviewed": _count(project, Selection(unreviewed=True, handoffs=False)) - in_both,
    }


def _count(project: Project, selection: Selection) -> int:
    """How many memories a selection holds, whatever their freshness."""
    return sum(
        project.db.execute(f"SELECT count(*) FROM memories WHERE {where}", bindings).get
        for where, bindings in _ranges(project, selection)
    )


def _ranges(project: Project, selection: Selection) -> list[_Filter]:
    """The selection as disjoint filters, each of which an index gives in order of creation."""
    where, bindings = _conditions(selection)
    statuses = [one_of("status", selection.status, STATUSES)] if selection.status else STATUSES
    return [
        (f"{place} AND status = ? AND {where}", [project.workspace.id, status, *bindings])
        for status in statuses
        for place in ("workspace = ?", "scope = 'global' AND +workspace != ?")
    ]


def _conditions(selection: Selection) -> _Filter:
    bound = {
        "kind = ?": selection.kind and one_of("kind", selection.kind, KINDS),
        "? IN (SELECT value FROM json_each(tags))": selection.tag.strip().lower(),
        f"key IN ({_ABOUT_FILE})": _path(selection.file),
    }
    plain = {
        "pinned = 1": selection.pinned,
        "reviewed_at IS NULL AND source = 'agent'": selection.unreviewed,
        "kind != 'handoff'": not selection.handoffs,
        CHECKABLE: selection.freshness and "unanchored" not in selection.freshness,
        "anchors = '[]'": selection.freshness == ("unanchored",),
    }
    where = " AND ".join(clause for clause, given in (bound | plain).items() if given)
    return where or "1", [value for value in bound.values() if value]


def _path(typed: str) -> str:
    return typed.strip().replace("\\", "/").partition("::")[0].removeprefix("./").strip("/")


def _newest(project: Project, selection: Selection, after: str, batch: int = 250) -> _Positioned:
    """A position is a time and a key, so that pages neither skip nor repeat while memories come and go."""
    position = _numbers(after, 2) if after else [float("inf"), 0]
    ranges = _ranges(project, selection)
    sql = " UNION ALL ".join(
        f"SELECT {COLUMNS} FROM memories WHERE {where} AND (created_at, key) < (?, ?)" for where, _ in ranges
    )
    while True:
        bindings = [value for _, values in ranges for value in (*values, *position)]
        rows = project.db.execute(
            f"{sql} ORDER BY created_at DESC, key DESC LIMIT {batch}", bindings
        ).fetchall()
        for memory in map(Memory.from_row, rows):
            position = [memory.created_at, memory.key]
            yield f"{memory.created_at!r}_{memory.key}", memory
        if len(rows) < batch:
            return


def _ranked(project: Project, keys: list[int], after: str) -> _Positioned:
    start = int(_numbers(after, 1)[0]) if after else 0
    ranks = {key: rank for rank, key in enumerate(keys, 1)}
    yield from ((str(ranks[memory.key]), memory) for memory in in_order(project, keys[start:]))


def _matching_keys(project: Project, selection: Selection, query: str, notes: list[str]) -> list[int]:
    """The memory with that id; or those about that file, then the best matches, then all others with a word."""
    db, terms = project.db, query_terms(query)
    search = _search(project, selection, terms)
    if by_id := search.eligible(_keys_with_id(project, query)):
        return by_id
    embedder, vectors = project.embedder, []
    try:
        vectors = embedder.embed([query]) if embedder else []
    except EmbeddingError as error:
        project.embedding_failed(error)
    if not vectors and project.settings.embedder != "none":
        notes.append(f"Searched by words only. {project.keyword_only}")
    hits = fuse(search.hits(embedder.tag if embedder else "", vectors, FUSED))
    if sum(hit.is_similar for hit in hits) >= FUSED:
        notes.append(
            f"Every memory with one of these words is listed, but only the nearest {FUSED} by meaning."
        )
    best = [hit.key for hit in hits if hit.matches]
    with_word = {key for term in terms for key in keys_with(db, MEMORIES, term)}
    rest = sorted(with_word, key=lambda key: (search.keyword.get(key, 0), key), reverse=True)
    about = sorted((key for (key,) in db.execute(_ABOUT_FILE, (_path(query),))), reverse=True)
    return list(dict.fromkeys([*search.eligible(about), *best, *search.eligible(rest)]))


def _search(project: Project, selection: Selection, terms: Sequence[str]) -> Search:
    """A search that never scores a whole large store for one common word."""
    db, ranges = project.db, _ranges(project, selection)
    bindings = [value for _, values in ranges for value in values]
    sql = " UNION ALL ".join(f"SELECT key FROM memories WHERE {where}" for where, _ in ranges)
    keys = [key for (key,) in db.execute(f"{sql} LIMIT {SMALL_PART}", bindings)]
    if len(keys) < SMALL_PART:
        search = Search(db, MEMORIES, [], "key IN (SELECT value FROM json_each(?))", [quickjson.dumps(keys)])
        search.keyword = bm25(db, MEMORIES, terms, keys)
        return search
    either = " OR ".join(where for where, _ in ranges)
    search = Search(db, MEMORIES, [], f"({either})", bindings)
    terms, among = rarest_terms(db, MEMORIES, terms, KEYWORD_BUDGET), None
    if terms and rows_with(db, MEMORIES, terms[0], KEYWORD_BUDGET) == KEYWORD_BUDGET:
        among = search.eligible(reversed(keys_with(db, MEMORIES, terms[0])), NEWEST_RANKED)
    search.keyword = bm25(db, MEMORIES, terms, among)
    return search


def _keys_with_id(project: Project, query: str) -> list[int]:
    start = query.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{6}[0-9a-f-]{0,30}", start):
        return []
    return [memory.key for memory in queries.select(project.db, "id >= ?1 AND id < ?1 || 'g'", [start])]


def _numbers(position: str, how_many: int) -> list[float]:
    parts = position.split("_")
    if len(parts) != how_many or not all(re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", part) for part in parts):
        raise EmberError("That is not a position in this list. Start again from its first page.")
    return [float(part) for part in parts]


def served_by_day(project: Project, days: int, utc_offset: float = 0) -> list[ServedDay]:
    """For each of the last days, oldest first: the prompts seen, and the memories injected and withheld.

    Days begin at midnight `utc_offset` hours east of Greenwich.
    """
    shift = utc_offset * HOUR
    first = int((now() + shift) // DAY) - days + 1
    rows = project.db.execute(
        "SELECT CAST((at + ?1) / ?2 AS INTEGER) AS day, sum(kind = 'prompt'),"
        " total(iif(kind = 'served', json_array_length(data, '$.memories'), 0)),"
        " total(iif(kind = 'served', json_array_length(data, '$.withheld'), 0))"
        " FROM events WHERE workspace = ?3 AND kind IN ('prompt', 'served') AND at >= ?4 GROUP BY day",
        (shift, DAY, project.workspace.id, first * DAY - shift),
    )
    counts = {day: list(map(int, numbers)) for day, *numbers in rows}
    found = []
    for day in range(first, first + days):
        prompts, injected, withheld = counts.get(day, (0, 0, 0))
        date = time.strftime("%Y-%m-%d", time.gmtime(day * DAY))
        found.append(ServedDay(day=date, prompts=prompts, injected=injected, withheld=withheld))
    return found
