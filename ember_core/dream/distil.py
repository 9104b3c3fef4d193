"""With a model: the lessons in a session. One is kept only if quotations from the session bear it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from pydantic import model_validator

from ember_core.archive.filters import Filter
from ember_core.archive.read import list_sessions, read
from ember_core.archive.record import Turn
from ember_core.dream.consult import LASTING, consult, fitting
from ember_core.dream.instructions import is_by_person
from ember_core.dream.proposals import hand_in, has_room_for
from ember_core.dream.run import Run
from ember_core.learning.known import is_echo, like
from ember_core.learning.lesson import READ_OUTSIDE, Lesson, strengthen
from ember_core.learning.marks import mark_offered, read_mark, was_offered, write_mark
from ember_core.learning.quotes import from_turn, is_quoted, whole_sentence
from ember_core.learning.safeguards import drops_a_safeguard
from ember_core.learning.typed import Typed
from ember_core.llm.ask import room_for
from ember_core.llm.request import Answer
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.text.clean import clip, one_line, size
from ember_core.text.fence import without_blocks
from ember_core.text.prompts import typed_text
from ember_core.text.statements import supports

CALLS_PER_CYCLE = 4
RECENT_SESSIONS = 20  # of a workspace; older history is never sent
TURNS_READ = 2000
MIN_CHARACTERS = 150  # less than this is not worth a call, unless the user has answered the agent
MAX_NOTES, MAX_QUOTES = 6, 4
# Bytes. What the user types and an agent's closing message go whole, as far as a call has room.
MESSAGE_BYTES, ASIDE_BYTES, COMMAND_BYTES, ERROR_BYTES = 6000, 500, 250, 400
COMMANDS_AFTER_ERROR = 3
STORED_SHARE, STORED_BYTES = 0.2, 250  # of a call for the memories that exist, and of each
TASK = (
    f"Read this coding session, and write at most {MAX_NOTES} notes from it, the best first. {LASTING} "
    "Give each note the passages that it rests on, each from one message. The notes that are stored already "
    "come first, with their ids. Do not write one of them again; if the user had to say one again, list it "
    "under `repeated`."
)
_NARRATION = re.compile(
    r"(?:\w+[.,!] )?(?:Now|Let me|Let's|I'll|Next)\b.{,140}"
)  # "Now let me run the tests."
_GAP = re.compile(r"\.\.\.|…")


class Fact(Answer):
    text: str
    kind: Literal["fact", "decision", "preference", "learning"]
    """A preference is the user's rule for how to work. A learning is a trap or a finding."""
    quotes: list[str]
    contradicts: str
    """The id of a stored note that this one shows to be wrong, or "" as a rule."""

    @model_validator(mode="before")
    @classmethod
    def _as_small_models_put_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        rest = {name: value for name, value in given.items() if name != "quote"}
        return {"quotes": [given.get("quote", "")], **rest, "contradicts": given.get("contradicts") or ""}


class Repeat(Answer):
    id: str
    quote: str
    """The user's words."""


class Facts(Answer):
    facts: list[Fact]
    repeated: list[Repeat]

    @model_validator(mode="before")
    @classmethod
    def _may_omit_repeats(cls, given: Any) -> Any:
        return {"repeated": [], **given} if isinstance(given, dict) else given


@dataclass(frozen=True)
class Passage:
    """A turn as the model is shown it."""

    turn: Turn
    text: str

    def __str__(self) -> str:
        speakers = {"answer": "user, answering", "refusal": "user, refusing a tool"}
        return f"{speakers.get(self.turn.via or '', self.turn.role)}: {self.text}"


def distil(run: Run) -> None:
    """Learn rules, facts and traps from recent sessions, each with quotations."""
    for project, passages in islice(_unread(run), CALLS_PER_CYCLE):
        stored = _stored(project, passages)
        listing = (
            "\n".join(["Stored notes:", *map(_listed, stored.values())]) if stored else "Nothing is stored."
        )
        shown = passages[: max(fitting(project, TASK, [listing, *map(str, passages)]) - 1, 1)]
        if answer := consult(run, project, TASK, [listing, *map(str, shown)], Facts):
            _take_in(run, project, answer, shown, stored)
        write_mark(project, run.phase, shown[-1].turn.session, shown[-1].turn.turn + 1)


def _unread(run: Run) -> Iterator[tuple[Project, list[Passage]]]:
    """What each session has added since it was last read, a call's worth at a time."""
    for project in run.projects():
        archive = run.archive(project)
        for session in list_sessions(archive, Filter(type="conversation"), RECENT_SESSIONS):
            while not run.out_of_time() and has_room_for(run, project, Lesson("", "model")):
                turns = read(archive, session.id, read_mark(project, run.phase, session.id), limit=TURNS_READ)
                passages = list(_passages(turns, min(room_for(project.settings, TASK) // 3, MESSAGE_BYTES)))
                if _is_worth_a_call(passages):
                    yield project, passages
                elif len(turns) == TURNS_READ:
                    write_mark(project, run.phase, session.id, turns[-1].turn + 1)
                else:
                    break


def _passages(turns: Sequence[Turn], most: int) -> Iterator[Passage]:
    """What was said, and the commands that failed or came soon after. No output is sent but errors."""
    commands_left = 0
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        next_role = following.role if following else "user"
        if turn.role == "command":
            commands_left = COMMANDS_AFTER_ERROR + 1 if next_role == "error" else commands_left - 1
            limit = COMMAND_BYTES * (commands_left > 0)
        elif turn.role == "assistant":
            limit = most if next_role == "user" else ASIDE_BYTES * (not _NARRATION.fullmatch(turn.text))
        else:
            limit = {"user": most, "error": ERROR_BYTES}.get(turn.role, 0)
        if limit and (text := without_blocks(turn.text).strip()):
            yield Passage(turn, _ends(text, limit))


def _ends(text: str, limit: int) -> str:
    """A text within a limit. Its end is kept too: conclusions and the cause of an error are there."""
    if size(text) <= limit:
        return text
    return f"{clip(text, limit * 2 // 3)} {clip(text[::-1], limit // 3)[::-1]}"


def _is_worth_a_call(passages: Sequence[Passage]) -> bool:
    roles = [each.turn.role for each in passages]
    return sum(len(each.text) for each in passages) >= MIN_CHARACTERS or "user" in roles[1:]


def _stored(project: Project, passages: Sequence[Passage]) -> dict[str, Memory]:
    """The memories that the model might write again: the nearest to what was said, then the newest."""
    said = [each.text for each in passages if each.turn.role in ("user", "error")][:20]
    live = "status IN ('active', 'pending') AND kind != 'handoff'"
    near = [memory for text in said for memory, _ in islice(like(project, text[:500], live), 3)]
    where, bindings = queries.belonging(project, "active")
    newest = queries.select(project.db, f"{where} AND {live} ORDER BY key DESC LIMIT 50", bindings)
    left, stored = room_for(project.settings, TASK) * STORED_SHARE, {}
    for memory in [*near, *newest]:
        if memory.short_id not in stored and (left := left - size(_listed(memory)) - 1) >= 0:
            stored[memory.short_id] = memory
    return stored


def _listed(memory: Memory) -> str:
    return f"[{memory.short_id}] {one_line(memory.text, STORED_BYTES)}"


def _take_in(
    run: Run, project: Project, answer: Facts, shown: list[Passage], stored: dict[str, Memory]
) -> None:
    lessons = [_borne_out(project, fact, shown, stored) for fact in answer.facts[:MAX_NOTES]]
    for lesson in lessons:
        if lesson and hand_in(run, project, lesson):
            mark_offered(project, lesson.quote)  # so that a note which is dropped cannot return reworded
        else:
            run.counts["discarded"] += 1
    for repeat in answer.repeated[:MAX_NOTES]:
        typed = [
            turn
            for turn, quote in _located(project, [repeat.quote], shown)
            if _is_typed(project, turn, quote)
        ]
        if typed and (memory := stored.get(_id(repeat.id))):
            again = Lesson(
                memory.content, "model", session=typed[0].session, at=typed[0].at, answers_user=True
            )
            with Change(project, run.author, "learn") as change:
                strengthen(change, memory, again)


def _borne_out(
    project: Project, fact: Fact, shown: list[Passage], stored: dict[str, Memory]
) -> Lesson | None:
    cited = _located(project, fact.quotes, shown)
    material = "\n".join([*(each.text for each in shown), *map(_listed, stored.values())])
    if not supports([quote for _, quote in cited], material, fact.text):
        return None
    typed = [pair for pair in cited if _is_typed(project, *pair)]
    turn, quote = (typed or cited)[0]
    is_users_remedy = any(drops_a_safeguard(words) for _, words in typed)
    if was_offered(project, quote) or (drops_a_safeguard(fact.text) and not is_users_remedy):
        return None
    wrong = stored.get(_id(fact.contradicts))
    at = shown[-1].turn.at if wrong else turn.at  # it knows how the session ended, which the other may not
    return Lesson(
        fact.text, "model", "learning" if fact.kind == "preference" and not typed else fact.kind, quote,
        turn.session, at, answers_user=bool(typed), opposes=[wrong] if wrong else [],
        doubt=READ_OUTSIDE if any(each.outside and each.role != "user" for each, _ in cited) else "",
        why=f"A model drew this from {'what you said' if typed else 'a session'}.",
        evidence=[from_turn(*pair) for pair in cited],
    )  # fmt: skip


def _located(project: Project, quotes: Sequence[str], shown: Sequence[Passage]) -> list[tuple[Turn, str]]:
    """The quotations that are real and no echo, each with its turn and widened to its sentence."""
    passages = sorted(shown, key=lambda each: each.turn.role != "user")
    found = []
    for quote in (max(_GAP.split(each), key=len) for each in quotes[:MAX_QUOTES]):
        source = next((each for each in passages if is_quoted(quote, each.text)), None)
        if source and not is_echo(project, source.turn, quote):
            found.append((source.turn, whole_sentence(quote, source.text)))
    return found


def _is_typed(project: Project, turn: Turn, quote: str) -> bool:
    return is_by_person(project, turn) and is_quoted(quote, " ".join(Typed(typed_text(turn.text)).sure))


def _id(given: str) -> str:
    return given.strip("[] ").lower()
