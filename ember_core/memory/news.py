"""What happened to memories without the user's doing, kept until a hook has told them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

    # "overruled": an agent forgot or replaced the user's word. "upgraded" is about no memory.
    NewsKind = Literal["learned", "overruled", "upgraded"]


def add_news(project: Project, kind: NewsKind, memory: Memory) -> None:
    sql = "INSERT INTO news (workspace, kind, memory) VALUES (?, ?, ?)"
    project.db.execute(sql, (project.workspace.id, kind, memory.key))


def untold(project: Project) -> list[tuple[int, NewsKind, int | None]]:
    """The id, kind and memory's key of this workspace's news, oldest first."""
    sql = "SELECT id, kind, memory FROM news WHERE workspace IN (?, '') ORDER BY id"
    return list(project.db.execute(sql, (project.workspace.id,)))


def mark_told(project: Project, ids: list[int]) -> None:
    project.db.executemany("DELETE FROM news WHERE id = ?", [(each,) for each in ids])
