"""Which definitions of a file a memory is about.

"checkout calls compute_tax" names two and is about one: the other is its evidence, and may change freely.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from ember_core.freshness.claims import Evidence, Found, Gatherer
from ember_core.freshness.code import Code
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
    flattened,
)

MAX_SUBJECTS = 12
_MOST_NAMESAKES = 100
_MOST_GUESSES = 12
_MOST_TIES = 3


@dataclass
class Subject:
    symbol: str
    found: Found
    term: Term | None = None
    is_main: bool = True  # if not, a change with no evidence to check does not count against the memory

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    def members(self, others: Iterable[Subject]) -> set[str]:
        """The names of those of `others` that lie inside it."""
        return {other.name for other in others if other.symbol.startswith(f"{self.symbol}.")}


class Subjects:
    """Chooses for one text and one file."""

    def __init__(self, code: Code, mentions: Mentions, gatherer: Gatherer) -> None:
        self._code = code
        self._mentions = mentions
        self._gatherer = gatherer
        self._terms = list(flattened(mentions.terms, whole=DOTTED))
        self._quotes = {t.text for t in flattened(mentions.terms) if t.form in (CODE, NUMBER, PHRASE, DOTTED)}
        self._found: dict[str, Found] = {}

    def choose(self) -> list[Subject]:
        """The definitions to anchor to; none if it is the whole file."""
        named = self._distinct(term for term in self._terms if self._is_name(term))
        if len(named) > 2 * MAX_SUBJECTS:
            return []
        chosen = self._without_mere_evidence(named)
        # Others join for what only they can show: first those named, then those that a word may mean.
        self._cover(chosen, [subject for subject in named if subject not in chosen])
        words = (t for t in self._terms if t.form in (PLAIN, PRODUCT, CUED) and self._is_defined(t.text))
        self._cover(chosen, self._distinct(words))
        if not chosen and (proofs := self._proofs(self._gatherer.gather(self._code.whole.facts, ()))):
            self._cover(chosen, self._hinted())
            if proofs - self._explained(chosen):
                return []
        return chosen if len(chosen) <= MAX_SUBJECTS else []

    def subject(self, symbol: str, term: Term | None = None) -> Subject:
        if symbol not in self._found:
            own = {*symbol.split("."), *symbol.strip("#?!=").split("."), self._code.path}
            scope, name = self._code.scopes[symbol], symbol.rpartition(".")[2]
            self._found[symbol] = self._gatherer.gather(scope.facts, own)
            is_one_function = scope.is_callable and len(scope.lines) == 1
            if is_one_function and self._mentions.counts[name] > 1 and name in scope.facts.repeated:
                self._found[symbol][name] = [Evidence("call", name)]
        return Subject(symbol, dict(self._found[symbol]), term)

    def unexplained(self, chosen: Iterable[Subject]) -> list[Term]:
        """The numbers and quotes in the text that none of `chosen` holds."""
        explained = self._explained(chosen)
        return [t for t in self._terms if t.text in self._quotes and t.text not in explained]

    def _is_name(self, term: Term) -> bool:
        if term.form in (CODE, DOTTED):
            return True
        symbols = self._code.symbols_like([term.text])[:_MOST_NAMESAKES] if term.is_subject else []
        return any(term.form == CUED or not self._code.scopes[symbol].is_value for symbol in symbols)

    def _is_defined(self, word: str) -> bool:
        return bool(self._code.symbols_like([word]) or self._code.symbols_like([word.lower()]))

    def _distinct(self, terms: Iterable[Term]) -> list[Subject]:
        subjects: dict[str, Subject] = {}
        for term in terms:
            for subject in self._meant_by(term):
                subjects.setdefault(subject.symbol, subject)
            if len(subjects) > 2 * MAX_SUBJECTS:
                break
        return list(subjects.values())

    def _meant_by(self, term: Term) -> list[Subject]:
        """Of the definitions with a name, those whose class is mentioned, or else that hold evidence."""
        symbols = next(filter(None, map(self._code.symbols_like, self._readings(term))), [])
        if not 0 < len(symbols) <= _MOST_NAMESAKES:
            return []
        owned = [symbol for symbol in symbols if self._mentions_owner(symbol)]
        subjects = [self.subject(symbol, term) for symbol in owned or symbols]
        ranks = [(bool(s.found), "." not in s.symbol, len(s.found)) for s in subjects]
        best = [subject for subject, rank in zip(subjects, ranks, strict=True) if rank == max(ranks)]
        return best if len(best) <= MAX_SUBJECTS else []

    def _mentions_owner(self, symbol: str) -> bool:
        return self._mentions.has_name(symbol.rpartition(".")[0].rpartition(".")[2])

    def _readings(self, term: Term) -> Iterator[list[str]]:
        """`shop.Cart.total` may be that, Cart.total or total, and Status.PAID may be just Status."""
        names = [part.text for part in term.parts] if term.form == DOTTED else [term.text]
        yield from (names[start:] for start in range(len(names) - 1))
        # What follows a type's name is that type's member, even if another type has one of that name.
        if len(names) == 1 or not names[-2][:1].isupper() or not self._code.symbols_like(names[-2:-1]):
            yield names[-1:]
        yield from (names[start:-1] for start in range(len(names) - 1))
        if term.form == PLAIN and term.text.istitle():
            yield [term.text.lower()]

    def _without_mere_evidence(self, named: list[Subject]) -> list[Subject]:
        chosen = list(named)
        for subject in sorted(named, key=self._standing, reverse=True)[::-1]:
            others = [other for other in chosen if other is not subject]
            is_type = not self._code.scopes[subject.symbol].is_callable
            if is_type and subject.members(others):
                chosen.remove(subject)  # a class, named to say whose method is meant
            elif user := next((other for other in others if self._uses(other, subject)), None):
                if self._is_spoken_of(subject, user):
                    subject.is_main = named.index(subject) < named.index(user)
                else:
                    chosen.remove(subject)
        return chosen

    def _standing(self, subject: Subject) -> tuple[bool, bool, int]:
        """Of two that use each other, the one with the higher standing is kept, or else the first."""
        is_qualified = subject.term is not None and subject.term.form == DOTTED
        return self._code.scopes[subject.symbol].is_callable, is_qualified, len(subject.found)

    def _uses(self, user: Subject, used: Subject) -> bool:
        is_member = (
            used.symbol.startswith(f"{user.symbol}.") and not self._code.scopes[user.symbol].is_callable
        )
        is_owner = user.symbol.startswith(f"{used.symbol}.")
        return used.term is not user.term and (is_owner or (used.name in user.found and not is_member))

    def _is_spoken_of(self, subject: Subject, user: Subject) -> bool:
        """Whether the text says something of `subject` itself, in a clause of its own."""
        if (
            not subject.term
            or not user.term
            or f"{subject.name}=" in self._code.scopes[user.symbol].facts.values
        ):
            return False
        return subject.term.is_subject or subject.term.clause != user.term.clause

    def _cover(self, chosen: list[Subject], candidates: list[Subject]) -> None:
        """Add the candidates that hold most of the evidence that is still unexplained."""
        while candidates:
            gains = [self._gain(each, chosen) for each in candidates]
            best = [each for each, gain in zip(candidates, gains, strict=True) if gain == max(gains) > 0]
            if not best:
                return
            inner = [a for a in best if not a.members(best)]
            most = max(len(each.found) for each in inner)
            joining = [each for each in inner if len(each.found) == most][:_MOST_TIES]
            # "Callers of echo must handle UsageError" turns out to be about echo.
            chosen[:] = [old for old in chosen if old.found or not any(self._uses(n, old) for n in joining)]
            chosen += joining
            candidates = [each for each in candidates if each not in joining]

    def _gain(self, candidate: Subject, chosen: list[Subject]) -> int:
        if not (proofs := self._proofs(candidate.found)):
            return 0
        may_take_over = candidate.term is not None and not candidate.term.has_article
        return len(proofs - self._explained(chosen, evidence_only=may_take_over) - candidate.members(chosen))

    def _proofs(self, found: Found) -> set[str]:
        return {
            text for text, evidence in found.items() if text in self._quotes or evidence[0].kind == "setting"
        }

    def _explained(self, chosen: Iterable[Subject], *, evidence_only: bool = False) -> set[str]:
        explained: set[str] = set()
        for subject in chosen:
            explained.update(subject.found)
            if subject.found or not evidence_only:
                explained.update(subject.symbol.split("."))
        return explained

    def _hinted(self) -> list[Subject]:
        """Definitions that share words with the text, as UPLOAD_TIMEOUT does with "uploads time out"."""
        by_stem = self._code.by_stem
        shared = Counter(
            symbol
            for stem in sorted(self._mentions.stems)
            for symbol in islice(by_stem.get(stem, ()), _MOST_NAMESAKES)
        )
        subjects = [self.subject(symbol) for symbol, _ in shared.most_common(_MOST_GUESSES)]
        holding = [subject for subject in subjects if self._proofs(subject.found)]
        return [subject for subject in holding if shared[subject.symbol] == shared[holding[0].symbol]]
