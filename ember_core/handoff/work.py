"""What a session did to the code, as git and its own tools tell it."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.git import changes
from ember_core.text.digest import digest
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.events import Work
    from ember_core.project.session import Event, Session

MAX_FILES = 200
MAX_COMMITS = 20


def note_start(session: Session, source: str) -> None:
    """Note what is dirty already. A resumed session starts afresh, since others have worked meanwhile."""
    session.note("start", source=source, **changes.take_baseline(session.project.checkout))


def no_work(branch: str | None) -> Work:
    return {"branch": branch, "files": [], "uncommitted": 0, "commits": [], "mark": ""}


def work_of(session: Session, until: float | None = None) -> Work:
    """The session's work so far, or up to a time in the past. Starts git."""
    events, checkout = session.events("start", "stop"), session.project.checkout
    begin = max((at for at, event in enumerate(events) if event.kind == "start"), default=None)
    baseline: changes.Baseline = {} if begin is None else events[begin].data
    since = session.started_at if begin is None else events[begin].at
    stops = [event for event in events[: begin or 0] if event.kind == "stop"]
    earlier = stops[-1].data["work"] if stops else no_work(checkout.branch)
    edited = _paths(session.events("edit"), since)
    theirs = _edited_by_others(session, since).difference(edited)

    def is_ours(path: str) -> bool:
        in_time = until is None or (changes.modified_at(checkout, path) or 0) <= until
        return path not in theirs and in_time and changes.differs(checkout, path, baseline, since)

    dirty = changes.dirty_paths(checkout)
    uncommitted = edited if dirty is None else [path for path in dirty if is_ours(path)]
    commits = [
        commit
        for commit in changes.commits_made(checkout, baseline, since)
        if (until is None or commit.at <= until) and not (commit.paths and theirs.issuperset(commit.paths))
    ]
    touched = dict.fromkeys(
        [*uncommitted, *(path for each in commits for path in each.paths if is_ours(path))]
    )
    files = list(dict.fromkeys([*filter(touched.__contains__, edited), *touched, *earlier["files"]]))
    made = [*earlier["commits"], *([each.sha, captured(each.subject, 100)] for each in commits)]
    mark = [changes.signature(checkout, path) for path in sorted(touched)[:MAX_FILES]]
    return {
        "branch": checkout.branch,
        "files": [captured(path, 300) for path in files[:MAX_FILES]],
        "uncommitted": len(uncommitted),
        "commits": made[-MAX_COMMITS:],
        "mark": digest(" ".join(mark))[:12] if touched else earlier["mark"],
    }


def _paths(events: list[Event], since: float) -> list[str]:
    return list(dict.fromkeys(path for event in events if event.at >= since for path in event.data["paths"]))


def _edited_by_others(session: Session, since: float) -> set[str]:
    """The files that parallel sessions' tools changed in this same checkout."""
    project = session.project
    rows = project.db.execute(
        "SELECT data FROM events e JOIN sessions s ON s.id = e.session AND s.workspace = e.workspace"
        " WHERE e.workspace = ? AND kind = 'edit' AND at >= ? AND session != ? AND root = ?",
        (project.workspace.id, since, session.id, session.root),
    )
    return {path for (data,) in rows for path in quickjson.loads(data)["paths"]}
