"""The one way in for a lesson, whether it comes from typed words, a fixed command, an agent or a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ember_core.errors import EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import spec_of
from ember_core.learning.conflicts import Flag, raise_flag
from ember_core.learning.known import Kin, counts_as_known, kin_of
from ember_core.learning.marks import mark_offered, was_offered
from ember_core.learning.quotes import MAX_QUOTE_BYTES, Evidence
from ember_core.memory import queries
from ember_core.memory.fields import checked, new_memory
from ember_core.memory.journal import Change
from ember_core.memory.lessons import is_users_word, learned, lesson_of, origin_of
from ember_core.memory.links import add_link
from ember_core.memory.news import add_news
from ember_core.memory.purge import was_purged
from ember_core.memory.record import Memory
from ember_core.memory.review import is_overruled
from ember_core.memory.save import Saved, add, anchors_for, find_repeat, settle
from ember_core.memory.vectors import LIVE
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.session import Session
from ember_core.text.clean import one_line
from ember_core.text.prompts import captured
from ember_core.text.statements import fingerprint
from ember_core.text.times import now

if TYPE_CHECKING:
    from ember_core.memory.lessons import Learned, Origin

CONFIDENCE = 0.8
SESSIONS_KEPT = 50
READ_OUTSIDE = "Its turn read the web, an issue tracker or another MCP server."


class RefusedError(EmberError):
    """A lesson that the user has dropped, or that later words have overtaken."""


class DroppedError(RefusedError):
    """The first of those, which the user can take back."""


@dataclass(frozen=True)
class Lesson:
    text: str
    origin: "Origin"
    kind: str = "learning"
    quote: str = ""  # the words that it was learned from
    session: str | None = None  # the session in which it came up,
    at: float = field(default_factory=now)  # and when
    answers_user: bool = False  # a model wrote it down from the user's typed words
    doubt: str = ""  # a reason, such as READ_OUTSIDE, for which it must wait for review
    key: str = ""  # lessons with a key are the same if their keys are, and are never compared by wording
    why: str = ""
    evidence: Sequence[Evidence] = ()  # by default, the quote
    files: Sequence[str] = ()
    opposes: Sequence[Memory] = ()  # a model says that it contradicts these
    sources: Sequence[Memory] = ()  # it is linked to these, and goes stale with them
    details: Mapping[str, Any] = field(default_factory=dict)  # more for `Memory.details`
    fields: Mapping[str, Any] = field(default_factory=dict)  # other fields of `Memory`, such as tags

    @property
    def is_echo(self) -> bool:
        """Whether, if it is stored already, a model may only be repeating what it was given."""
        return self.origin in ("agent", "model") and not self.answers_user


def admit(project: Project, author: Author, lesson: Lesson) -> Saved:
    """Store a lesson, or strengthen the memory that holds it already. Raises an EmberError that says why not.

    Admitting the same lesson from the same session again changes nothing.
    """
    memory = _memory_of(project, author, lesson)
    kin = kin_of(project, memory, [spec.partition("::")[0] for spec in lesson.files], lesson.sources)
    kin.opposed += [old for old in lesson.opposes if old.id not in {each.id for each in kin.opposed}]
    _refuse_if_dropped(project, lesson, memory, kin)
    is_replacing = any(_may_replace(memory, old) for old in kin.lesser)
    known = kin.same[0] if kin.same and not is_replacing else None
    if not known:
        memory.anchors = _anchors(project, memory, lesson)
    with Change(project, author, "remember" if lesson.origin == "agent" else "learn") as change:
        if known := known or find_repeat(project, memory, counts_as_known(memory)):
            known = strengthen(change, known, lesson)
        else:
            _add(change, memory, lesson, kin)
    return settle(change, known or memory, is_new=not known)


def reinforce(project: Project, author: Author, lesson: Lesson) -> None:
    """Strengthen the memory that holds a lesson, if one does. For words too weak to be learned by themselves."""
    if same := kin_of(project, _memory_of(project, author, lesson), (), ()).same:
        with Change(project, author, "learn") as change:
            strengthen(change, same[0], lesson)


def reword(project: Project, author: Author, memory_id: str, lesson: Lesson) -> Saved:
    """Replace a memory that the author names. The lesson is trusted as any other, and goes on with its counts."""
    from ember_core.memory.revise import supersede

    old, details = queries.get(project.db, memory_id), _details(lesson)
    _inherit(project, details["lesson"], old, lesson)
    saved = supersede(project, author, old.id, lesson.text, files=lesson.files or None, details=details)
    if saved.memory.status == "pending" or not is_users_word(old):  # else they hear that it was overruled
        add_news(project, "learned", saved.memory)
    return saved


def would_wait(project: Project, author: Author, lesson: Lesson) -> bool:
    """Whether a lesson would be held for review."""
    details = {"lesson": _record(lesson)}
    return new_memory(project, author, "", details=details, branch=None, commit_sha=None).status == "pending"


def strengthen(change: Change, memory: Memory, lesson: Lesson) -> Memory:
    """Count a session in which a memory's lesson came up again. A model's echo of it counts for nothing."""
    memory = queries.get(change.db, memory.id)
    record = lesson_of(memory) or learned(lesson.origin, memory.created_at)
    if lesson.is_echo or not lesson.session or lesson.session in record["sessions"]:
        return memory
    if memory.unreviewed and not origin_of(memory):  # the user's label is for the user's wording only
        record["origin"] = "agent"
    record["said"] += 1
    record["needed"] += _was_given(change.project, memory, lesson)
    record["sessions"] = [*record["sessions"], lesson.session][-SESSIONS_KEPT:]
    record["at"] = max(record["at"], lesson.at)
    record["answers_user"] |= record["origin"] != "typed" and lesson.origin != "command"
    return change.update(memory, details={**memory.details, "lesson": record})


def retire(project: Project, author: Author, memory: Memory) -> None:
    """Archive a lesson that no longer holds. It is learned again if it comes up again."""
    with Change(project, author, "retire") as change:
        if (current := queries.get(project.db, memory.id)).status in LIVE:
            change.update(current, status="archived")


def _record(lesson: Lesson) -> "Learned":
    quote = one_line(captured(lesson.quote, 8 * MAX_QUOTE_BYTES), MAX_QUOTE_BYTES)
    return {
        **learned(lesson.origin, float(lesson.at)), "quote": quote, "answers_user": lesson.answers_user,
        "doubt": lesson.doubt, "key": lesson.key, "sessions": [lesson.session] if lesson.session else [],
    }  # fmt: skip


def _details(lesson: Lesson) -> dict[str, Any]:
    record = _record(lesson)
    details: dict[str, Any] = {**lesson.details, "lesson": record}
    if why := f"{lesson.why} {lesson.doubt}".strip():
        details["why"] = why
    if (quote := record["quote"]) or lesson.evidence:
        details["evidence"] = list(lesson.evidence) or [{"quote": quote, "session": lesson.session}]
    return details


def _memory_of(project: Project, author: Author, lesson: Lesson) -> Memory:
    fields = checked(content=lesson.text, kind=lesson.kind, **{"confidence": CONFIDENCE, **lesson.fields})
    return new_memory(project, author, **fields, details=_details(lesson), session=lesson.session)


def _refuse_if_dropped(project: Project, lesson: Lesson, memory: Memory, kin: Kin) -> None:
    is_asked_for = lesson.origin == "agent"  # it may well restate a plain memory that was retired
    for old in () if kin.same else kin.retired:
        if _dropped_by_person(project, old) and (origin_of(old) or not is_asked_for):
            raise DroppedError(
                f"This was dropped as {old.short_id}, and is not learned again. "
                f"`ember undo {old.short_id}` brings it back."
            )
        # Between two lessons it counts when each was said, which for history is not when they were stored.
        lost_to_lesson = old.status == "superseded" and not is_overruled(old)
        if lesson.origin == "model" or (old.updated_at > lesson.at and not lost_to_lesson):
            raise RefusedError(f"This was stored as {old.short_id}, which has been retired since.")
    if later := [old for old in [*kin.opposed, *kin.lesser] if _last_said(old) > lesson.at]:
        is_outranked = is_users_word(later[0]) or lesson.origin != "typed"
        if is_outranked and not kin.same:
            raise RefusedError(f"{later[0].short_id} was said later, and stands.")
    is_unknown = not (kin.same or kin.lesser or kin.retired or is_asked_for)
    marks = (memory.content, fingerprint(memory.content))
    if is_unknown and (was_purged(project, memory) or any(was_offered(project, mark) for mark in marks)):
        raise RefusedError("This was learned before, and has been purged or reworded since.")


def _dropped_by_person(project: Project, memory: Memory) -> bool:
    actor = project.db.execute(
        "SELECT actor FROM journal JOIN changes ON changes.id = change"
        " WHERE memory = ? AND after ->> 'status' NOT NULL ORDER BY journal.id DESC LIMIT 1",
        (memory.id,),
    ).get
    is_automatic = actor in ("agent", "hook", "dream") and memory.status != "rejected"
    return memory.status in ("forgotten", "rejected", "superseded") and not is_automatic


def _last_said(memory: Memory) -> float:
    record = lesson_of(memory)
    return max(record["at"] if record else memory.created_at, memory.reviewed_at or 0)


def _was_given(project: Project, memory: Memory, lesson: Lesson) -> bool:
    """Whether the memory was in the agent's context when the lesson came up."""
    events = Session(project, lesson.session or "", "").events("served", "reset")
    earlier = [event for event in events if event.at <= lesson.at and not event.context]
    for event in reversed(earlier):
        if event.kind == "reset" or memory.id in event.data["memories"]:
            return event.kind == "served"
    return False


def _may_replace(new: Memory, old: Memory) -> bool:
    """Nothing displaces a reviewed memory by itself, and only the user's words displace the user's words."""
    is_as_good = origin_of(new) == "typed" or not is_users_word(old)
    is_in_use = new.status == "active" or old.status == "pending"
    is_its_like = old.scope == new.scope and old.source not in ("import", "team")
    return old.unreviewed and is_as_good and is_in_use and is_its_like


def _add(change: Change, memory: Memory, lesson: Lesson, kin: Kin) -> None:
    replaced = [old for old in [*kin.lesser, *kin.opposed] if _may_replace(memory, old)]
    if replaced:
        memory.supersedes = replaced[0].id
        if replaced[0] in kin.lesser:
            _inherit(change.project, memory.details["lesson"], replaced[0], lesson)
    add(change, memory)
    for old in replaced:
        if (current := queries.get(change.db, old.id)).status in LIVE:
            change.update(current, status="superseded")
            change.link(memory.id, old.id, "supersedes")
    for old in [*kin.opposed, *kin.unsure]:
        if old.id not in {each.id for each in replaced}:
            add_link(change, memory.id, old.id, "contradicts")
            raise_flag(
                change.project, Flag(old, memory, "contradiction", "the newer may reverse the older", 1), ""
            )
    for source in lesson.sources:
        change.link(memory.id, source.id, "derived-from")
    if lesson.origin != "agent":
        mark_offered(change.project, memory.content)
        mark_offered(change.project, fingerprint(memory.content))
    if memory.kind != "question":
        add_news(change.project, "learned", memory)


def _inherit(project: Project, record: "Learned", old: Memory, lesson: Lesson) -> None:
    """A fuller wording of a lesson goes on with its counts."""
    if earlier := lesson_of(old):
        is_again = not lesson.is_echo and lesson.session not in earlier["sessions"]
        record["said"] = earlier["said"] + is_again
        record["needed"] = earlier["needed"] + (is_again and _was_given(project, old, lesson))
        record["sessions"] = list(dict.fromkeys([*earlier["sessions"], *record["sessions"]]))[-SESSIONS_KEPT:]
        record["answers_user"] |= earlier["answers_user"] and lesson.origin != "typed"


def _anchors(project: Project, memory: Memory, lesson: Lesson) -> list[Any]:
    own = anchors_for(Anchorer(project.checkout), memory, lesson.files)
    inherited = [anchor for source in lesson.sources for anchor in source.anchors]
    return list({spec_of(anchor): anchor for anchor in [*own, *inherited]}.values())
