"""The routes behind Code. Each takes `repo`, the name of a loaded GitHub repository, or none for the checkout."""

import os
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from ember_core.code import browse, github, history
from ember_core.code.ask import ask, has_evidence
from ember_core.code.index import CodeIndex, open_index
from ember_core.code.overview import code_map
from ember_core.code.search import search
from ember_core.code.status import status
from ember_core.code.views import Found, Passage
from ember_core.errors import NotFoundError
from ember_core.project.project import Project
from ember_core.web.endpoints import Endpoints, Json, Limit, Query
from ember_core.web.highlight import highlighted

HIT_LINES, LINES_BEFORE = 14, 4
MAX_LINES = 1000
MAP_BYTES = 8000

LineNumber = Annotated[int, Field(ge=1, le=10**9)]


def index_of(project: Project, repo: str) -> CodeIndex:
    if not repo and not os.path.isdir(project.checkout.root):
        raise NotFoundError(
            f"{project.workspace.name} has no folder on this machine, so it has no code to show."
        )
    return open_index(project, repo or None)


def _view(project: Project, repo: str, view: Callable[[CodeIndex], object]) -> Json:
    with index_of(project, repo) as index:
        return {"result": view(index), "notes": index.notes}


def _coloured(index: CodeIndex, source: Passage, first: int = 1, last: int | None = None) -> Json:
    """Part of a hit or a file, with `lines` in place of its text. What precedes it may open a string or comment."""
    start, end = source["start_line"], source["end_line"]
    first, last = max(first, start), min(last or end, end)
    before = browse.lead_in(index, source["path"], start)
    lines = highlighted(source["path"], before + source["text"])[before.count("\n") :]
    rest = {name: value for name, value in source.items() if name != "text"}
    return {**rest, "start_line": first, "end_line": last, "lines": lines[first - start : last - start + 1]}


def _excerpt(index: CodeIndex, hit: Found) -> Json:
    first = max(min(hit["line"] - LINES_BEFORE, hit["end_line"] - HIT_LINES + 1), hit["start_line"])
    return _coloured(index, hit, first, first + HIT_LINES - 1)


def state(project: Project, repo: str = "") -> Json:
    return {**_view(project, repo, status), "repositories": github.list_repositories(project.home)}


def hits(project: Project, q: Query, repo: str = "", limit: Limit = 10) -> Json:
    """Without `matches`, the hits are merely the nearest to a query that nothing is about."""
    with index_of(project, repo) as index:
        found = [_excerpt(index, hit.report()) for hit in search(index, q, limit=limit)]
        return {"result": found, "matches": has_evidence(index, q), "notes": index.notes}


def answer(project: Project, q: Query, repo: str = "") -> Json:
    """A POST, since it may call a paid model."""

    def view(index: CodeIndex) -> Json:
        answered = ask(index, q)
        return {**answered, "sources": [_coloured(index, each) for each in answered["sources"]]}

    return _view(project, repo, view)


def source(project: Project, path: str, first: LineNumber, last: LineNumber, repo: str = "") -> Json:
    last = min(last, first + MAX_LINES - 1)
    return _view(
        project,
        repo,
        lambda index: _coloured(index, browse.read_source(index, path, first, last), first, last),
    )


def tree(project: Project, address: str = "", repo: str = "") -> Json:
    return _view(project, repo, lambda index: browse.tree(index, address or None, depth=1))


def overview(project: Project, repo: str = "") -> Json:
    return _view(project, repo, lambda index: code_map(index, budget=MAP_BYTES))


def decisions(project: Project, q: Query = "", repo: str = "", limit: Limit = 20) -> Json:
    return _view(project, repo, lambda index: history.decisions(index, q, limit=limit))


ENDPOINTS: Endpoints = {
    "GET /api/code/status": state,
    "GET /api/code/search": hits,
    "POST /api/code/ask": answer,
    "GET /api/code/source": source,
    "GET /api/code/tree": tree,
    "GET /api/code/map": overview,
    "GET /api/code/decisions": decisions,
}
