"""Whether the worker is behind, because a session ended without its last hook."""

from __future__ import annotations

from ember_core.project.session import latest_session, unsettled_sessions
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.times import DAY, MINUTE, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.author import Author
    from ember_core.project.project import Project

PATIENCE = 10 * MINUTE


def claim_overdue_work(project: Project, session_id: str) -> bool:
    """Whether a starting session should start the worker. If so, others are spared doing it too."""
    db, last = project.db, _last_work(project)
    if now() - last > PATIENCE:
        sql = "SELECT 1 FROM sessions WHERE seen_at > ? AND id != ? LIMIT 1"
        dreamed_at = read_meta(db, "dreamed_at") or 0
        has_news = project.settings.sync.remote or db.execute(sql, (dreamed_at, session_id)).get
        overdue = bool(has_news) or _lacks_model(project)  # another machine's news cannot be seen from here
    else:
        overdue = any(other != session_id for other, *_ in unsettled_sessions(db, last))
    if overdue:
        _claim(project)
    return overdue


def claim_work_without_hooks(project: Project, author: Author) -> bool:
    """The same for an agent whose sessions no hook ends: daily, or sooner if it syncs or lacks the model."""
    patience = PATIENCE if project.settings.sync.remote or _lacks_model(project) else DAY
    if now() - _last_work(project) < patience or latest_session(project, author):
        return False
    return _claim(project)


def _last_work(project: Project) -> float:
    """When the worker last ran, or was last called."""
    return float(max(read_meta(project.db, name) or 0 for name in ("dreamed_at", "worker_called_at")))


def _lacks_model(project: Project) -> bool:
    return not project.embedder and project.expects_vectors


def _claim(project: Project) -> bool:
    return try_write(project.db, lambda: write_meta(project.db, "worker_called_at", now()))
