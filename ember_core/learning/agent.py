"""What an agent saves, seen in the light of its turn: what the user had just typed, and what it had read."""

from collections.abc import Mapping, Sequence
from typing import Any

from ember_core.archive.transcript import turn_read_outside
from ember_core.learning.lesson import READ_OUTSIDE, Lesson
from ember_core.learning.safeguards import drops_a_safeguard
from ember_core.learning.turn import read_outside
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.session import Session, latest_session
from ember_core.text.sentences import sentences
from ember_core.text.statements import statement

UNSAFE = "It names a command that drops a safeguard."
MIN_SHARED = 0.3  # of the terms of a note or of the user's sentence, where the hook asked for none


def lesson_of_agent(
    project: Project, author: Author, text: str, kind: str = "fact", files: Sequence[str] = (), **fields: Any
) -> Lesson:
    """`fields` are those of `Memory`."""
    session = latest_session(project, author)
    quote = _answered(session, text) if session else ""
    if session and _has_read_outside(session):
        doubt = READ_OUTSIDE
    else:
        doubt = UNSAFE if _advises_unsafely(text) and not drops_a_safeguard(quote) else ""
    return Lesson(
        text, "agent", kind, quote, session.id if session else author.session, answers_user=bool(quote),
        doubt=doubt, files=files, fields=fields,
    )  # fmt: skip


def _answered(session: Session, text: str) -> str:
    """The sentence that the user typed in this turn and that the note is about, if there is one."""
    events = session.events("prompt", "told")
    latest = max((at for at, event in enumerate(events) if event.kind == "prompt"), default=-1)
    terms = statement(text[:2000]).terms
    best, quote = 0, ""
    for told in (event.data for event in events[latest + 1 :]):
        for sentence in sentences(told["text"]):
            shared = len(terms & statement(sentence).terms)
            if shared > best and _is_enough(told, shared, min(len(terms), len(statement(sentence).terms))):
                best, quote = shared, sentence
    return quote


def _is_enough(told: Mapping[str, Any], shared: int, possible: int) -> bool:
    return bool(told["asked"]) or (shared > 1 and shared >= MIN_SHARED * possible)


def _advises_unsafely(text: str) -> bool:
    """A warning against such a command, as in "never push with --force", is no advice to use it."""
    clauses = (
        clause for sentence in sentences(text[:4000]) for clause in sentence.replace(";", ",").split(", ")
    )
    return any(drops_a_safeguard(clause) and not statement(clause).negates for clause in clauses)


def _has_read_outside(session: Session) -> bool:
    """Some clients show their hooks no web search and no other server, so the transcript is read too."""
    sql = "SELECT transcript FROM sessions WHERE id = ? AND workspace = ?"
    transcript = session.project.db.execute(sql, (session.id, session.project.workspace.id)).get
    return read_outside(session) or bool(transcript and turn_read_outside(transcript))
