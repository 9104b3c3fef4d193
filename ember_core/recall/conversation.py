"""Asking the gate on behalf of a session: its situation comes from the events that its hooks have noted."""

from __future__ import annotations

import os

from ember_core.memory.lessons import was_met_in
from ember_core.project.session import STEPS
from ember_core.recall.situation import Situation
from ember_core.text.terms import parts, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.memory.record import Memory
    from ember_core.project.session import Event, Session
    from ember_core.recall.gate import Gated

LATEST_STEPS = 15
COMMAND_CHARACTERS = 120
FULL_BRIEFING, MOST_GIVEN = 9000, 1.5


def needed(session: Session, request: str | None, most: int) -> Gated:
    """What a session needs for a new request; or, with None, for the last one, now that work on it has begun."""
    situation = situation_of(session, request)
    if situation.has_subject:
        situation.ask_for_vectors(session.project)  # the rest loads meanwhile
    from ember_core.recall.gate import relevant
    from ember_core.recall.loaded import Loaded

    served = session.served()
    briefed = {each for event in served if event["hook"] == "start" for each in event["memories"]}
    held, loaded = session.in_context(), Loaded(session.client, session.project.checkout.root)

    def is_known(memory: Memory) -> bool:
        return memory.id in briefed or loaded.says(memory) or was_met_in(memory, session.id)

    return relevant(session.project, situation, held=held, is_known=is_known, given=given(session), most=most)


def given(session: Session) -> float:
    """How much Ember has put into this context, in full briefings. The more, the surer it must be to add to it."""
    sizes = (event["bytes"] for event in session.served() if event["hook"] != "mcp")
    return min(sum(sizes) / FULL_BRIEFING, MOST_GIVEN)


def situation_of(session: Session, request: str | None) -> Situation:
    said = {event.kind: event.data["text"] for event in session.latest(2, "prompt", "stop")}
    steps = session.latest(LATEST_STEPS, *STEPS)
    files = dict.fromkeys(path for event in reversed(steps) for path in event.data.get("paths", ()))
    request = said.get("prompt", "") if request is None else request
    return Situation(request, said.get("stop", ""), [_in_words(event) for event in steps], list(files))


def _in_words(step: Event) -> str:
    """A step as a model reads it best: `src/billing/taxRates.py` becomes "billing tax rates"."""
    if step.kind == "ran":
        return step.data["command"][:COMMAND_CHARACTERS]
    paths = [os.path.splitext(path)[0] for path in step.data.get("paths", ())[:3]]
    text = " ".join(name for path in paths for name in path.split("/")[-2:]) or step.data.get("query", "")
    return " ".join(part for word in words(text) for part in parts(word))
