"""The routes behind Archive: sessions, search, and reading around a hit."""

from ember_core.archive import read
from ember_core.archive.filters import Filter
from ember_core.archive.search import search
from ember_core.archive.store import open_archive
from ember_core.project.project import Project
from ember_core.web.endpoints import Endpoints, Json, Limit, Offset, Query, offset_page
from ember_core.web.markdown import parsed


def sessions(project: Project, since: str = "", after: Offset = 0, limit: Limit = 50) -> Json:
    with open_archive(project) as archive:
        found = read.list_sessions(archive, Filter(since=since or None), limit + 1, after)
    return offset_page([session.report() for session in found], after, limit)


def hits(project: Project, q: Query, role: str = "", since: str = "", limit: Limit = 40) -> list[Json]:
    with open_archive(project) as archive:
        found = search(archive, q, Filter(role=role or None, since=since or None), limit)
    return [{**hit.report(), "text": hit.excerpt, "matches": hit.matches} for hit in found]


def turns(
    project: Project, session: str, first: Offset = 0, last: Offset | None = None, limit: Limit = 40
) -> Json:
    with open_archive(project) as archive:
        return {
            **read.find_session(archive, session).report(),
            "items": [
                _with_markdown(turn.report()) for turn in read.read(archive, session, first, last, limit)
            ],
        }


def _with_markdown(turn: Json) -> Json:
    return {**turn, "markdown": None if turn["role"] in ("command", "error") else parsed(turn["text"])}


ENDPOINTS: Endpoints = {
    "GET /api/archive/sessions": sessions,
    "GET /api/archive/search": hits,
    "GET /api/archive/turns": turns,
}
