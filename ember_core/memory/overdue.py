"""Whether the worker is behind, because a session ended without its last hook."""

from __future__ import annotations

from ember_core.memory.session import latest_session, unsettled_sessions
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.text.times import DAY, MINUTE, now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.memory.project import Project
    from ember_core.memory.record import Author

PATIENCE = 10 * MINUTE


def claim_overdue_work(project: Project, session_id: str) -> bool:
    """Whether a starting session should start the worker. If so, others are spared doing it too."""
    db = project.db
    last = max(read_meta(db, "dreamed_at") or 0, read_meta(db, "worker_called_at") or 0)
    if now() - last > PATIENCE:
        sql = "SELECT 1 FROM sessions WHERE seen_at > ? AND id != ? LIMIT 1"
        lacks_model = project.settings.embedder != "none" and not project.embedder
        overdue = lacks_model or bool(db.execute(sql, (read_meta(db, "dreamed_at") or 0, session_id)).get)
    else:
        overdue = any(other != session_id for other, *_ in unsettled_sessions(db, last))
    if overdue:
        try_write(db, lambda: write_meta(db, "worker_called_at", now()))
    return overdue


def claim_work_without_hooks(project: Project, author: Author) -> bool:
    """The same for an agent whose sessions no hook ends: daily, or sooner while the model is missing."""
    db, lacks_model = project.db, project.settings.embedder != "none" and not project.embedder
    last = max(read_meta(db, "dreamed_at") or 0, read_meta(db, "worker_called_at") or 0)
    if now() - last < (PATIENCE if lacks_model else DAY) or latest_session(project, author):
        return False
    return try_write(db, lambda: write_meta(db, "worker_called_at", now()))
