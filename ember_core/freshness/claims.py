"""A memory's evidence: what it mentions that its anchor held as code, and whether that is still so."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple

from ember_core.freshness.facts import KEYWORD_VALUES, Facts
from ember_core.freshness.mentions import (
    CODE,
    CUED,
    DOTTED,
    NUMBER,
    PHRASE,
    PLAIN,
    PRODUCT,
    Mentions,
    Term,
    stems_of,
)

MAX_EVIDENCE = 100
_MOST_HOLDERS_WEIGHED = 200
_MOST_HOLDERS_KEPT = 4
_UNMENTIONED, _HINTED, _SPELLED, _MARKED = range(4)


class Evidence(NamedTuple):
    """A `name`; some `text` in a string; a `value`, and where it stood; a `setting` of a named holder;
    or a function's `call` of its namesake, such as the method that it overrides.
    """

    kind: str
    text: str
    holder: str = ""


EVIDENCE_KINDS = ("name", "text", "value", "setting", "call")
Found = dict[str, list[Evidence]]  # by the text of the term that it backs


class Gatherer:
    """Finds one text's evidence in parts of one file."""

    def __init__(self, mentions: Mentions, products: Container[str]) -> None:
        self._mentions = mentions
        self._products = products
        # Most terms are everyday words, which can only be evidence as a value. Those are looked up at once.
        self._terms: list[Term] = []
        self._words: dict[str, Term] = {}
        for term in mentions.terms:
            if term.form == PLAIN or (term.form == PRODUCT and term.text.lower() not in products):
                self._words |= dict.fromkeys((term.text, *term.values), term)
            else:
                self._terms.append(term)

    def gather(self, facts: Facts, own: Container[str]) -> Found:
        """The evidence among `facts`. An anchor's `own` names prove nothing."""
        found: Found = {}
        words = [term for value, term in self._words.items() if value in facts.holders]
        terms = [*self._terms, *words][::-1]
        while terms:
            term = terms.pop()
            if term.text not in found and term.text not in own and (evidence := self._backing(term, facts)):
                found[term.text] = evidence
            elif term.text not in found:
                terms += reversed(term.parts)
        return found

    def _backing(self, term: Term, facts: Facts) -> list[Evidence]:
        text, form = term.text, term.form
        if form in (CODE, CUED, PRODUCT) and text not in facts.names and text.lower() in self._products:
            text = text.lower()  # "Redis"
        is_quote = form in (CODE, NUMBER, PHRASE, DOTTED) or (
            form in (CUED, PRODUCT) and text in self._products
        )
        values = [value for value in (*term.values, text) if value in facts.holders]
        if not values and not is_quote and form != CUED:
            return []
        found = [self._held(value, facts, form == NUMBER) for value in values]
        if settings := [each for evidence in found for each in evidence if each.kind == "setting"]:
            return settings
        if found and form == NUMBER:
            return found[0]
        if text in facts.names and (is_quote or form == CUED):
            return [Evidence("name", text)]
        if found and is_quote:
            return found[0]
        return [Evidence("text", text)] if is_quote and form != NUMBER and facts.has_phrase(text) else []

    def _held(self, value: str, facts: Facts, is_number: bool) -> list[Evidence]:
        """A value, tied to the holders that the memory seems to mean."""
        holders = facts.holders[value]
        if len(holders) > _MOST_HOLDERS_WEIGHED:
            holders = holders.intersection(f"{name}=" for name in self._mentions.marks | self._mentions.words)
        weights = {holder: self._weight(holder, value) for holder in holders}
        best = max(weights.values(), default=(_UNMENTIONED, 0))
        meant = sorted(holder for holder, weight in weights.items() if weight == best)
        if best[0] >= _SPELLED:
            return [Evidence("setting", value, holder) for holder in meant[:_MOST_HOLDERS_KEPT]]
        if is_number and 0 < len(meant) <= _MOST_HOLDERS_KEPT:
            return [Evidence("value", value, holder) for holder in meant]
        return [Evidence("value", value)]

    def _weight(self, holder: str, value: str) -> tuple[int, int]:
        """How plainly the memory mentions a holder, and in how many words."""
        mentions, name = self._mentions, holder.removesuffix("=").rpartition(".")[2]
        shared = len(stems_of(holder) & mentions.stems)
        if holder.endswith("=") and name != value:
            if name in mentions.marks:
                return _MARKED, shared
            if name.lower() in mentions.words:
                return _SPELLED, shared + 1
            if shared and stems_of(name) - _FILLERS <= mentions.stems:
                return _SPELLED, shared
        return _HINTED if shared else _UNMENTIONED, shared


_FILLERS = stems_of("default enable enabled use is max num count ms sec seconds")


def listed(found: Found) -> list[Evidence]:
    """The evidence to store. Reasons repeat it, so it must be fit to print."""
    distinct = dict.fromkeys(each for evidence in found.values() for each in evidence)
    return [each for each in distinct if "".join(each).isprintable()][:MAX_EVIDENCE]


def failing(evidence: Iterable[Evidence], facts: Facts) -> list[Evidence]:
    return [each for each in evidence if not _holds(each, facts)]


def _holds(evidence: Evidence, facts: Facts) -> bool:
    kind, text, holder = evidence
    if kind == "call":
        return text in facts.repeated
    if kind in ("name", "text"):
        return text in facts.names or text in facts.holders or (kind == "text" and facts.has_phrase(text))
    if text not in facts.holders:
        return False
    # A holder that the memory does not name may be renamed, but may not be given something else.
    return holder in facts.holders[text] or (kind == "value" and holder not in facts.values)


def describe(evidence: Evidence, facts: Facts) -> str:
    """In words, how some evidence fails."""
    kind, text, holder = evidence
    if kind == "call":
        return f"it no longer calls {text}"
    if not holder.endswith("="):
        return f"{text} is no longer there"
    now = facts.values.get(holder, set())
    plain = [
        value for value in now if value in KEYWORD_VALUES or value.lstrip("-").replace(".", "", 1).isdigit()
    ]
    # Only numbers are repeated: a string might be a secret.
    if len(now) == 1 and plain and len(plain[0]) < 10:
        return f"{holder[:-1]} is now {plain[0]}, not {text}"
    return f"{holder[:-1]} is no longer {text}"
