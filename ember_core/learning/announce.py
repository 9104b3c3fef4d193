"""The line in which the client tells its user what was learned, and how to drop it."""

from __future__ import annotations

from ember_core.store.connection import try_write
from ember_core.text.clean import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.memory.news import NewsKind
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

AT_ONCE = 3  # the next hook tells of the rest
TOO_MANY = 7  # from this many on, as after an import of history, they are only counted
TEXT_BYTES, OLD_BYTES = 90, 60
UPGRADED = (
    "It now learns from your corrections and from failed commands. As this data folder is from 0.1, lessons "
    "wait for `ember review`. To use them at once: `ember config review_learned false`."
)


def news_for_user(project: Project) -> list[str]:
    """What to tell the user now. It is not told again."""
    news = project.db.execute(
        "SELECT id, kind, memory FROM news WHERE workspace IN (?, '') ORDER BY id", (project.workspace.id,)
    ).fetchall()
    return _tell(project, news) if news else []


def _tell(project: Project, news: list[Any]) -> list[str]:
    from ember_core.memory import queries

    memories = queries.by_keys(project.db, [key for _, _, key in news if key])
    lines = {id: _line(project, kind, memories.get(key or 0)) for id, kind, key in news}
    lessons = [id for id, kind, _ in news if kind == "learned" and lines[id]]
    if len(lessons) >= TOO_MANY:
        lines |= dict.fromkeys(lessons, "")
        lines[lessons[0]] = (
            f"Learned {len(lessons)} lessons. `ember learned` lists them; `ember forget` drops one."
        )
    now = [id for id, line in lines.items() if line][:AT_ONCE]
    done = [(id,) for id, line in lines.items() if id in now or not line]
    is_noted = try_write(project.db, lambda: project.db.executemany("DELETE FROM news WHERE id = ?", done))
    return [lines[id] for id in now] if is_noted else []


def _line(project: Project, kind: NewsKind, memory: Memory | None) -> str:
    """Empty if the news is out of date."""
    if not memory:
        return UPGRADED if kind == "upgraded" and project.settings.review_learned else ""
    text, id = f"“{one_line(memory.text, TEXT_BYTES)}”", memory.short_id
    if kind == "overruled":
        retired = {"forgotten": "forgot", "superseded": "replaced"}.get(memory.status)
        return f"An agent {retired} your {text} To put it back: `ember approve {id}`." if retired else ""
    if memory.status == "pending":
        return f"{text} waits for `ember review`; `ember forget {id}` drops it."
    if memory.status != "active" or not memory.unreviewed:
        return ""
    verb = "The agent saved" if memory.source == "agent" else "Learned"
    return f"{verb} {text}{_way_back(project, memory)}"


def _way_back(project: Project, memory: Memory) -> str:
    from ember_core.memory import queries
    from ember_core.memory.review import contradicted

    drop = f" To drop it: `ember forget {memory.short_id}`."
    if others := contradicted(project, memory):
        return f" It may contradict {others[0].short_id}.{drop}"
    if old := queries.by_id(project.db, memory.supersedes or ""):
        return f" It replaces “{one_line(old.text, OLD_BYTES)}” To go back: `ember reject {memory.short_id}`."
    return drop
