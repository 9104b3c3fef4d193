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
