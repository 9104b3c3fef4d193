"""The user's own standing instructions, corrections and plain facts, found by how they are worded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ember_core.learning import cues
from ember_core.learning.typed import Typed, opens_quotation
from ember_core.text.statements import statement
from ember_core.text.terms import overlap

if TYPE_CHECKING:
    from ember_core.learning.lesson import Lesson

MAX_SENTENCE = 300  # characters
MAX_PER_PROMPT = 10
SAME_REQUEST = 0.7  # the share of their terms that two sayings of one thing have in common
MAYBE_PASTED = "It stands in or after text that may have been pasted."
ASKED_TWICE = "You may have meant it only for those times."
ASKED_TO_LAST = "You asked for this to last."
STANDING = "You gave this as a standing instruction."

Patterns = Sequence[re.Pattern[str]]


@dataclass(frozen=True)
class Rule:
    text: str
    quote: str  # the sentence that holds it
    why: str
    is_plain: bool  # else it may be meant for this once, and counts only if another session has it too
    doubt: str = ""

    @property
    def is_standing(self) -> bool:
        """Whether the user gave it as a rule, so that it is worded to be understood later."""
        return self.why in (ASKED_TO_LAST, STANDING)

    def lesson(self, session: str, at: float) -> "Lesson":
        from ember_core.learning.lesson import Lesson  # most prompts that are read for rules hold none

        kind = "preference" if cues.WISH.match(self.text) else "fact"
        return Lesson(self.text, "typed", kind, self.quote, session, at, doubt=self.doubt, why=self.why)

    def is_like(self, other: "Rule") -> bool:
        own, others = statement(self.text), statement(other.text)
        is_near = overlap(set(own.terms), set(others.terms)) >= SAME_REQUEST
        return is_near and own.negates == others.negates and own.specific == others.specific


def rules_in(prompt: str) -> list[Rule]:
    """The rules that the sender of a prompt wrote in it, mostly one a sentence."""
    typed = Typed(prompt)
    doubtful = (
        Rule(rule.text, rule.quote, rule.why, True, MAYBE_PASTED)
        for rule in _rules(typed.doubtful)
        if rule.why == ASKED_TO_LAST  # the "always" of a pasted page is not worth a question
    )
    return [*_rules(typed.sure), *doubtful][:MAX_PER_PROMPT]


def _rules(sentences: Sequence[str]) -> Iterator[Rule]:
    invited: Patterns = ()  # a bare "No." or "You keep doing that." makes a rule of the next sentence
    is_for_once = any(map(cues.NOT_TO_LAST.search, sentences))
    last_fault = max((at for at, each in enumerate(sentences) if cues.IS_A_FAULT.search(each)), default=-1)
    for at, sentence in enumerate(sentences):
        if len(sentence) > MAX_SENTENCE:
            continue
        text, invited = _without_lead_in(sentence, invited)
        if not text:
            continue
        found = [rule for clause in _clauses(text) if (rule := _read(clause, sentence, invited))]
        if is_for_once or (at <= last_fault and not invited and cues.DESCRIBES.match(text)):
            found = [rule for rule in found if rule.why == ASKED_TO_LAST]
        if found:
            yield from _apart(min(found, key=lambda rule: not rule.is_plain))
        invited = ()


def _apart(rule: Rule) -> list[Rule]:
    """Two rules in one sentence are kept apart if one names code, which may disprove it without the other."""
    both = cues.TWO_RULES.fullmatch(rule.text) if "`" in rule.text else None
    return [replace(rule, text=_tidy(half)) for half in both.groups()] if both else [rule]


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
    gaps = [gap.end() for gap in cues.NEXT_CLAUSE.finditer(text) if not opens_quotation(text[: gap.end()])]
    return [text, *(_after(cues.OPENING, text[gap:]) for gap in gaps)]


def _read(clause: str, sentence: str, invited: Patterns) -> Rule | None:
    readings = (
        (cues.MEANT_TO_LAST, ASKED_TO_LAST),
        (cues.STANDING, STANDING),
        (invited, "You corrected an agent."),
        (() if cues.SUPPOSING.search(clause) else cues.HOW_IT_IS_DONE, "You said how this is done here."),
        (cues.MAYBE_ONCE, "You said this in more than one session."),
    )
    for patterns, why in readings:
        if match := next(filter(None, (pattern.match(clause) for pattern in patterns)), None):
            text, is_plain = _tidy(match[1]), patterns is not cues.MAYBE_ONCE
            doubt = ASKED_TWICE if not is_plain and cues.SHIPS.match(text) else ""
            rule = Rule(text, sentence, why, is_plain, doubt)
            return (
                rule if _stands_alone(rule) and (rule.is_standing or not _is_for_the_moment(rule)) else None
            )
    return None


def _stands_alone(rule: Rule) -> bool:
    """Whether it means something in another session. Its reason may well point back, with "it" or "these"."""
    is_brief = rule.why == STANDING and (rule.text.count(" ") <= 2 or "`" in rule.text)  # "Never rebase."
    says_enough = len(statement(rule.text).terms) >= (1 if is_brief else 2)
    return says_enough and not cues.PASSING.search(cues.REASON.split(rule.text)[0])


def _is_for_the_moment(rule: Rule) -> bool:
    """A way past a safeguard, or a word to hold back, lasts only if the user says that it should."""
    from ember_core.learning.safeguards import drops_a_safeguard  # most prompts that are read hold no rule

    is_a_way_past = drops_a_safeguard(rule.text) and not statement(rule.text).negates
    return is_a_way_past or (not rule.is_plain and bool(cues.HOLDS_BACK.search(rule.text)))


def _after(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return text[match.end() :] if match else text


def _tidy(rule: str) -> str:
    """A sentence that stands alone. A first word that may be a name in code keeps its case."""
    rule = re.sub(r"^not to ", "do not ", rule.strip().rstrip("!. "), flags=re.IGNORECASE)
    is_plain = re.match(r"[a-z]+(?:['’][a-z]+)?[ ,]", rule)
    return (rule[0].upper() + rule[1:] if is_plain else rule) + ("" if rule.endswith("。") else ".")
