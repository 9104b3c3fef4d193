"""The worker's part in learning from the user's words.

It reads what no hook has: imported history, and the reasons for refusing a tool. It also finds the requests
that may have been meant for once, and turn out to be rules because another session has them too.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ember_core.archive.filters import Filter, turns_clause
from ember_core.archive.read import turns_by_key
from ember_core.archive.record import Turn
from ember_core.archive.store import Archive
from ember_core.dream.proposals import hand_in, has_room_for, inbox_room
from ember_core.dream.run import Run
from ember_core.errors import EmberError
from ember_core.learning.instructions import Rule, rules_in
from ember_core.learning.lesson import Lesson, reinforce
from ember_core.learning.marks import write_mark
from ember_core.learning.quotes import from_turn
from ember_core.project.project import Project
from ember_core.project.session import Session
from ember_core.text.prompts import typed_text
from ember_core.text.terms import query_terms

BATCH = 500
RECENT_PROMPTS = 1500  # among which a request must have been made before
CURSOR = "learned"  # Ember 0.1 kept one cursor for all workspaces, under ""
IMPORTED = "It comes from an imported file, which does not say whose words they are."


def learn_instructions(run: Run) -> None:
    """Learn the user's rules and corrections from archived sessions."""
    for project in run.projects():
        archive = run.archive(project)
        while not run.out_of_time():
            turns = _prompts(archive, "key > ? ORDER BY key", run.cursor(project, CURSOR), BATCH)
            if not turns or not _learn_from(run, project, turns):
                break


def _learn_from(run: Run, project: Project, turns: list[Turn]) -> bool:
    """False if it stopped because the inbox is full. The next cycle goes on from there."""
    recent = _Recent(run.archive(project), turns[-1].key)
    done: list[Turn] = []
    for turn in run.in_time(turns):
        if not all(_hand_in(run, project, lesson) for lesson in _lessons(run, project, turn, recent)):
            break
        done.append(turn)
    if done:
        write_mark(project, run.phase, CURSOR, done[-1].key)
        run.counts["prompts"] += len(done)
    return len(done) == len(turns)


def _hand_in(run: Run, project: Project, lesson: Lesson) -> bool:
    """False if the lesson must wait for room. A doubtful one never holds up the others behind a full inbox."""
    if hand_in(run, project, lesson) or has_room_for(run, project, lesson):
        return True
    return not inbox_room(project) if lesson.doubt == IMPORTED else bool(lesson.doubt)


def _lessons(run: Run, project: Project, turn: Turn, recent: "_Recent") -> Iterator[Lesson]:
    for rule in _rules(project, turn):
        if rule.is_plain:
            yield _lesson(rule, turn)
        elif earlier := recent.saying_of(rule, turn):
            yield _lesson(*earlier)
            yield replace(_lesson(rule, turn), text=earlier[0].text)
        elif turn.agent:
            with suppress(EmberError):  # it holds a secret
                reinforce(project, run.author, _lesson(rule, turn))


def _lesson(rule: Rule, turn: Turn) -> Lesson:
    lesson = rule.lesson(turn.session, turn.at)
    doubt = lesson.doubt or ("" if turn.agent else IMPORTED)
    return replace(lesson, evidence=[from_turn(turn, rule.quote)], doubt=doubt)


def _rules(project: Project, turn: Turn) -> list[Rule]:
    rules = rules_in(typed_text(turn.text))  # Ember 0.1 archived plans and wrappers as the user's
    return rules if rules and is_by_person(project, turn) else []


def is_by_person(project: Project, turn: Turn) -> bool:
    """Whether a turn is a person's. A transcript does not show that an agent started its run; the hooks do."""
    kinds = {event.kind for event in Session(project, turn.session, "").events("prompt", "told")}
    return turn.role == "user" and kinds != {"prompt"}


class _Recent:
    """A workspace's latest prompts, which are read only if a request needs to be compared with them."""

    def __init__(self, archive: Archive, last_key: int) -> None:
        self._archive, self._last_key = archive, last_key

    @cached_property
    def _turns(self) -> list[tuple[Turn, str]]:
        turns = _prompts(self._archive, "key <= ? ORDER BY key DESC", self._last_key, RECENT_PROMPTS)
        return [(turn, turn.text.lower()) for turn in turns]

    def saying_of(self, rule: Rule, turn: Turn) -> tuple[Rule, Turn] | None:
        """The same request in an earlier session. A fork or a template repeats a whole long prompt."""
        telling = max(query_terms(rule.text), key=len, default="")[:5]
        for other, text in self._turns:
            is_copy = other.text == turn.text and len(turn.text) > 2 * len(rule.quote) + 100
            if other.key < turn.key and other.session != turn.session and telling in text and not is_copy:
                for each in filter(rule.is_like, _rules(self._archive.project, other)):
                    return each, other
        return None


def _prompts(archive: Archive, clause: str, key: int, most: int) -> list[Turn]:
    where, bindings = turns_clause(archive, Filter(role="user", type="conversation"))
    rows = archive.db.execute(
        f"SELECT key FROM turns WHERE {where} AND {clause} LIMIT ?", (*bindings, key, most)
    )
    found = turns_by_key(archive, [key for (key,) in rows])
    return [found[key] for key in sorted(found)]
