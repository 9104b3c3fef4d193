"""What a learned memory knows of its own origin. It is kept in `details["lesson"]`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    from ember_core.memory.record import Memory

    # The user's typed words, a command that failed and the one that worked, an agent's own save,
    # or another model's work: the dream cycle's, or a client's memory file.
    Origin = Literal["typed", "command", "agent", "model"]

    class Learned(TypedDict):
        origin: Origin
        quote: str  # the words that it was learned from
        answers_user: bool  # a model wrote it down from the user's typed words
        doubt: str  # why it had to wait for review, if its source gave a reason
        key: str  # names a command's lesson, whatever its wording
        said: int  # sessions in which it came up
        needed: int  # of those, the sessions that had been given it, and needed it anyway
        sessions: list[str]  # the latest of them, so that none counts twice
        at: float  # when it last came up


ORIGINS = ("typed", "command", "agent", "model")


def learned(origin: Origin, at: float = 0.0) -> Learned:
    """The record of a lesson that has come up once."""
    return {
        "origin": origin, "quote": "", "answers_user": False, "doubt": "", "key": "",
        "said": 1, "needed": 0, "sessions": [], "at": at,
    }  # fmt: skip


def lesson_of(memory: Memory) -> Learned | None:
    """How a memory was learned; None if it was not. An import can bring any details, so they are checked."""
    stored = memory.details.get("lesson")
    if not isinstance(stored, dict) or stored.get("origin") not in ORIGINS:
        return None
    record = learned(stored["origin"], float(memory.created_at))
    fitting = {name: stored[name] for name, usual in record.items() if type(stored.get(name)) is type(usual)}
    record.update(fitting)  # type: ignore[typeddict-item]
    return record


def origin_of(memory: Memory) -> Origin | None:
    lesson = lesson_of(memory)
    return lesson["origin"] if lesson else None


def is_users_word(memory: Memory) -> bool:
    """Whether the user saved, approved or typed it."""
    return not memory.unreviewed or origin_of(memory) == "typed"


def answers_user(memory: Memory) -> bool:
    """Whether a model wrote it down from the user's typed words. It then competes for room as those do."""
    lesson = lesson_of(memory)
    return bool(lesson and lesson["answers_user"])


def times_wanted(memory: Memory) -> int:
    """How often it was said or needed; 1 for a memory that was not learned."""
    lesson = lesson_of(memory)
    return lesson["said"] + lesson["needed"] if lesson else 1


def was_met_in(memory: Memory, session_id: str) -> bool:
    """Whether it is a trap that this session has just found its own way out of."""
    lesson = lesson_of(memory)
    return bool(lesson and lesson["origin"] == "command" and session_id in lesson["sessions"])
