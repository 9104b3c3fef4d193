"""With a model: lasting facts from sessions. A fact is proposed only if its quotation bears it out."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from ember_core.archive.filters import Filter
from ember_core.archive.read import list_sessions, read
from ember_core.archive.record import Session, Turn
from ember_core.dream.consult import LASTING, consult, fitting
from ember_core.learning.known import is_echo
from ember_core.learning.marks import read_mark, write_mark
from ember_core.learning.proposals import Proposal, propose, room
from ember_core.learning.quotes import from_turn, is_quoted, whole_sentence
from ember_core.learning.run import Run
from ember_core.llm.request import Answer
from ember_core.project.project import Project
from ember_core.text.clean import clip
from ember_core.text.fence import without_blocks
from ember_core.text.statements import supports

CALLS_PER_CYCLE = 2
RECENT_SESSIONS = 20  # of a workspace; older history is never sent
TURNS_READ, TURN_BYTES = 400, 2000
MIN_CHARACTERS = 300  # less than this is not worth a call
MAX_CHECKED = 20  # facts of one answer


class Fact(Answer):
    text: str
    kind: Literal["fact", "decision", "preference", "learning"]
    quote: str
    """The passage of one message that the note rests on."""


class Facts(Answer):
    facts: list[Fact]


def distil(run: Run) -> None:
    """Propose lasting facts from recent sessions, each with a quotation."""
    for project, session, turns in islice(_unread(run), CALLS_PER_CYCLE):
        task = f"Write at most {room(run, project)} notes from this conversation, the best first. {LASTING}"
        passages = [f"{turn.role}: {clip(without_blocks(turn.text), TURN_BYTES)}" for turn in turns]
        shown = turns[: fitting(project, task, passages)]
        answer = consult(run, project, task, passages[: len(shown)], Facts)
        for fact in answer.facts[:MAX_CHECKED] if answer else ():
            proposal = _borne_out(project, fact, shown)
            run.counts["discarded"] += not (proposal and propose(run, project, proposal))
        write_mark(project, run.phase, session.id, shown[-1].turn + 1)


def _unread(run: Run) -> Iterator[tuple[Project, Session, list[Turn]]]:
    """What the user and the agent have said since each session was last read. Command output is not sent."""
    for project in run.projects():
        archive = run.archive(project)
        for session in run.in_time(list_sessions(archive, Filter(type="conversation"), RECENT_SESSIONS)):
            if room(run, project) <= 0:
                break
            turns = read(archive, session.id, read_mark(project, run.phase, session.id), limit=TURNS_READ)
            spoken = [turn for turn in turns if turn.role in ("user", "assistant")]
            if sum(len(turn.text) for turn in spoken) >= MIN_CHARACTERS:
                yield project, session, spoken
            elif len(turns) == TURNS_READ:
                write_mark(project, run.phase, session.id, turns[-1].turn + 1)


def _borne_out(project: Project, fact: Fact, turns: list[Turn]) -> Proposal | None:
    source = next((turn for turn in turns if is_quoted(fact.quote, without_blocks(turn.text))), None)
    if not source:
        return None
    quote = whole_sentence(fact.quote, source.text)
    conversation = "\n".join(clip(turn.text, TURN_BYTES) for turn in turns)
    if not supports(quote, conversation, fact.text) or is_echo(project, source, fact.quote):
        return None
    why = f"A model drew this from what {'you' if source.role == 'user' else 'an agent'} said."
    return Proposal(fact.text, fact.kind, why, [from_turn(source, quote)], [quote])
