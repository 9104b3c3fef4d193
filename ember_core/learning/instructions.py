"""The user's own standing instructions and corrections, found by how they are worded."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ember_core.archive.record import Turn
from ember_core.learning import cues
from ember_core.learning.leads import IF_REPEATED, SURE, Finder, Finding, mine
from ember_core.learning.proposals import Proposal
from ember_core.learning.quotes import from_turn, sentences
from ember_core.learning.run import Run
from ember_core.text.statements import statement

MAX_SENTENCE = 300  # characters
MAX_TYPED = 1500  # a longer prompt is mostly a pasted brief or log, whose "always" is not the user's rule
MAX_PER_TURN = 5

Patterns = Sequence[re.Pattern[str]]


class Rule(NamedTuple):
    text: str
    quote: str  # the sentence that holds it
    why: str
    strength: float


def propose_instructions(run: Run) -> None:
    """Propose the user's standing instructions ("always…") and corrections ("no, use…")."""
    mine(run, Finder(_find, "user"))


def _find(turn: Turn, before: Sequence[Turn]) -> Iterator[Finding]:
    for text, quote, why, strength in islice(rules_in(turn.text), MAX_PER_TURN):
        kind = "preference" if cues.WISH.match(text) else "fact"
        yield Finding(Proposal(text, kind, why, [from_turn(turn, quote)], [text, quote]), strength)


def rules_in(prompt: str) -> Iterator[Rule]:
    """The rules in a prompt, at most one a sentence."""
    is_typed = len(prompt) <= MAX_TYPED
    invited: Patterns = ()  # a bare "No." or "You keep doing that." makes a rule of the next sentence
    for sentence in sentences(prompt):
        if len(sentence) > MAX_SENTENCE:
            continue
        text, invited = _without_lead_in(sentence, invited)
        if not text:
            continue
        for clause in _clauses(text):
            rule, why, strength = _classify(clause, invited, is_typed)
            if strength and len(statement(rule).terms) >= 2 and not cues.PASSING.search(rule):
                yield Rule(_tidy(rule), sentence, why, strength)
                break
        invited = ()


def _without_lead_in(sentence: str, invited: Patterns) -> tuple[str, Patterns]:
    """What a sentence says after its "ok" or "no", and the wordings which that makes a correction."""
    text = _after(cues.OPENING, sentence)
    for lead_in, patterns in ((cues.OBJECTION, cues.AFTER_OBJECTION), (cues.REPROACH, cues.AFTER_REPROACH)):
        if (rest := _after(lead_in, text)) != text:
            text, invited = _after(cues.OPENING, rest), patterns
    return text.lstrip(". "), invited


def _clauses(text: str) -> list[str]:
    """Where a rule may begin: at the start, or at the "always" of "fix it, and always…"."""
    if asked := cues.POLITE_ASKING.match(text):
        return [asked[1]]
    if text.endswith(("?", "？", ":")):
        return []
    return [text, *(_after(cues.OPENING, text[gap.end() :]) for gap in cues.NEXT_CLAUSE.finditer(text))]


def _classify(text: str, invited: Patterns, is_typed: bool) -> tuple[str, str, float]:
    readings = (
        (cues.MEANT_TO_LAST, "You asked for this to last.", SURE),
        (cues.STANDING, "You gave this as a standing instruction.", SURE * is_typed),
        (invited, "You corrected an agent.", SURE),
        (cues.MAYBE_ONCE, "You told an agent this.", IF_REPEATED * is_typed),
    )
    for patterns, why, strength in readings:
        for pattern in patterns:
            if match := pattern.match(text):
                return match[1], why, strength
    return "", "", 0


def _after(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return text[match.end() :] if match else text


def _tidy(rule: str) -> str:
    """A sentence that stands alone. A first word that may be a name in code keeps its case."""
    rule = re.sub(r"^not to ", "do not ", rule.strip().rstrip("!. "), flags=re.IGNORECASE)
    is_plain = re.match(r"[a-z]+(?:['’][a-z]+)?[ ,]", rule)
    return (rule[0].upper() + rule[1:] if is_plain else rule) + ("" if rule.endswith("。") else ".")
