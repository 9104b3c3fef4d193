"""Who is trusted how far: the one place that decides whether a new memory is active or waits for review."""

from __future__ import annotations

from ember_core.memory.lessons import lesson_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ember_core.memory.record import Memory
    from ember_core.project.author import Author
    from ember_core.project.project import Project


def starting_status(
    project: Project, author: Author, memory: Memory, *, vouched: bool = False, replaces: Memory | None = None
) -> Literal["active", "pending"]:
    """`vouched` means that the user has accepted its source, as with `import --approve` or a trusted team.

    Whoever could not have written the memory that it `replaces` without review cannot retire it either.
    """
    waits = not vouched and any(needs_review(project, author, each) for each in (memory, replaces) if each)
    return "pending" if waits else "active"


def vet_arrival(memory: Memory, *, vouched: bool = False, conflicts: bool = False) -> None:
    """Settle the status of an unsaved memory from a file or another machine, which states one of its own.

    It is active only if it is `vouched` for: no field of a row counts, not even the `lesson` that it claims to be.
    One that `conflicts` with what is here always waits. Its review elsewhere then counts for nothing.
    """
    if conflicts or (memory.status == "active" and not vouched):
        memory.status, memory.reviewed_at = "pending", None


def needs_review(project: Project, author: Author, memory: Memory) -> bool:
    """Whether this author's write of such a memory waits for a person."""
    settings = project.settings
    if author.is_person:
        return False
    if memory.pinned or memory.scope == "global" or author.source == "team":
        return True
    if author.source == "agent" and settings.review_agent_writes:
        return True
    if memory.kind == "handoff":
        return author.source not in ("agent", "hook") or not settings.auto_approve_handoffs
    if not (lesson := lesson_of(memory)):
        return author.source != "agent"
    if lesson["doubt"] or (author.source == "import" and lesson["origin"] != "model"):
        return True
    if lesson["origin"] == "model" and settings.review_agent_writes:
        return True
    # What an agent saves of its own accord is its write, as it always was, and not Ember's learning.
    return settings.review_learned and (lesson["origin"] != "agent" or lesson["answers_user"])
