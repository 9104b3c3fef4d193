"""How two similar statements differ, from their words. Vectors put "is allowed" next to "is not allowed"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ember_core.text.digest import digest
from ember_core.text.stems import stem
from ember_core.text.terms import STOP_WORDS, is_unspaced

MAX_COMPARED = 2000  # characters; longer texts are never called repeats or opposites
MAX_KNOWN, PASSAGE = 20_000, 250
RESTATED, REWORDED = 0.8, 0.9  # the similarity of a repeat: in the same words, or in others
SAME_SUBJECT = 0.7  # the similarity of two statements about one thing
MAX_TERMS_OF_RULE = 16
MIN_SHARED = 0.6  # of the longer statement's terms, for the two to be about the same thing

_TOKEN = re.compile(r"\d+(?:[.:]\d+)*|\w+(?:[./-]\w+)*|[,;:.!?()\n，。；]")
_NUMBERED = "sprint step phase stage part ticket issue bug pr adr rfc migration worker shard tier option"
_REWRITES = tuple(
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"n['’]t\b|\bcannot\b|\bno longer\b|\b(?:stop|quit)(?= \w+ing\b)", " not"),
        (r"\b(?:instead of|rather than)\b", ", not"),
        (r"\b(prefers? (?!to )[^,.;]{1,60}?) (?:over|to) ", r"\1, not "),
        (r"\b((?:mov|switch|migrat|chang)ed (?:\w+ )?)from ([^,;]{1,60}?) to ", r"\1, not \2, "),
        (rf"(?:\b(?:{'|'.join(_NUMBERED.split())}) #?|#)(?=\d)", "no_"),  # a name, not an amount
        (r"\b(add)(?:ing|ed)\b", r"\1"),  # the stemmer makes "ad" of these
        # Words that say nothing elsewhere are names here.
        (rf"`({'|'.join(sorted(STOP_WORDS))})`|\b(any)(?= types?\b| in\b|\W*$)", r"\1\2_"),
        (r"(?<=\d)[,_](?=\d{3}\b)|['’]s\b|`", ""),
    )
)
_NEGATIONS = frozenset(
    ["not", "no", "never", "without", "avoid", "nobody", "nothing", "none", "dont", "dropped", "stopped"]
)
_ALTERNATIVE = re.compile(r"(?:, not|, never|\binstead of|\brather than) [^,.;]*", re.IGNORECASE)
_COUNTS = {
    word: str(number)
    for number, word in enumerate("two three four five six seven eight nine ten eleven twelve".split(), 2)  # noqa: SIM905
}
# What leads up to the one value that a thing has, and what must follow it: "the default branch is", "use … for".
_VALUE_AFTER = re.compile(
    r"(?:^the .* is|\b(?:stored|kept|hosted|deployed|written|lives?|happens?) (?:in|on|at)|^indent .* with"
    r"|^(?:branch (?:from|off)|rebase on(?:to)?|(?:open )?(?:prs|pull requests) against)"
    r"|(?P<purpose>^(?:we )?use))$"
)
# A project picks one of each of these, so choosing one takes back the choice of another.
RIVALS = (
    "npm pnpm yarn bun", "pip uv poetry pipenv pdm conda", "maven gradle", "jest vitest mocha", "pytest unittest",
    "eslint biome oxlint", "black yapf autopep8", "docker podman", "tabs spaces",
    "camelcase snake_case kebab-case pascalcase",
)  # fmt: skip
_RIVAL_WORDS = ("single double", "relative absolute")  # everyday words, which alone name no tool or style
_RIVALS = [frozenset(map(stem, group.split())) for group in (*RIVALS, *_RIVAL_WORDS)]
_CHOOSING = re.compile(
    r"\b(?:uses?|using|prefers?)\b|^(?:always |we )?(?:build|format|indent|install|lint|run|test|write) .*\bwith\b",
    re.IGNORECASE,
)
_AROUND_A_CHOICE = frozenset(
    map(stem, ["prefer", "only", "now", "repo", "repository", "project", "codebase", "instead", "everywhere"])
)
_CLAUSE_ENDS = frozenset([*",;:.!?()\n，。；", "but", "because", "so", "unless", "since"])
_SETTINGS = frozenset(["in", "for", "during", "when"])
_DENIALS = {  # words, each with the one that it denies
    "disable": "enable", "forbidden": "allow", "forbid": "allow", "disallow": "allow", "prohibit": "allow",
    "optional": "require", "false": "true", "exclude": "include", "unsupported": "support", "unsafe": "safe",
    "after": "before", "async": "sync", "asynchronous": "synchronous", "private": "public",
    "immutable": "mutable", "reject": "accept", "unstable": "stable", "manually": "automatically",
    "off": "enable",
}  # fmt: skip
# Unless it follows "is", such a word picks out some cases, and the other word picks out the rest.
_SORTS = frozenset(
    ["after", "async", "asynchronous", "private", "immutable", "optional", "unsafe", "unstable"]
)
_BY_STEM = ("disable", "disallow", "prohibit", "exclude", "reject", "forbid")  # "option" is not "optional"
_DENIAL_STEMS = {stem(word): _DENIALS[word] for word in _BY_STEM}
_LIGHT = frozenset(map(stem, ["use", "add", "run", "write", "put"]))  # "never use X" denies X, and not using
_ADD_NOTHING = frozenset(
    map(stem, ["message", "file", "branch", "folder", "directly"])
)  # to "commit" or "main"
_MEANINGFUL = frozenset(["before", "after", "above", "below", "only"])
_FILLER = (STOP_WORDS - _MEANINGFUL) | {"always", "must", "ever", "ca", "wo", "anymore", "every"}


@dataclass(frozen=True)
class Statement:
    affirmed: frozenset[str]
    denied: frozenset[str]
    specific: frozenset[str]  # names, identifiers and numbers: terms that a paraphrase would keep
    negates: bool  # it has a "not" or the like; "disabled" and "after" deny a term without one
    forbids: bool  # it opens with one
    first: str  # its first term, which in an order is the verb
    sorts: frozenset[str]  # the terms that stand for a word of `_SORTS`: "public" for "private functions"

    @property
    def terms(self) -> frozenset[str]:
        return self.affirmed | self.denied


@lru_cache(maxsize=4096)
def statement(text: str) -> Statement:
    """A text's terms. Those between a negation and the end of its clause are denied."""
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    sides: tuple[set[str], set[str]] = (set(), set())
    specific, denying, negates, first = set(), False, False, True
    forbids, first_term, word, sorts = False, "", "", set()
    for token in _tokens(text):
        token = _COUNTS.get(token.lower(), token)
        before, word = word, token.lower()
        if word in _CLAUSE_ENDS:
            denying, first = False, word in ".!?\n:"
            continue
        if word in _SETTINGS and sides[True]:  # "not enabled in staging" denies nothing of staging
            denying = False
        if word == "without" and denying and forbids:  # "never merge without a review" asks for a review
            denying = False
        elif word in _NEGATIONS or word in ("不", "别", "禁"):
            denying = negates = True
        elif word not in _FILLER:
            opposite = _DENIALS.get(word) or _DENIAL_STEMS.get(stem(word))
            term = stem(opposite or word)
            sides[denying != bool(opposite) and term not in _LIGHT].add(term)
            if word in _SORTS and before not in ("is", "are", "be", "not"):
                sorts.add(term)
            if not first_term:
                forbids, first_term = denying, term
            if not token.replace("-", "").isalpha() or token[first:] != token[first:].lower():
                specific.add(term)
        first = False
    affirmed, denied = map(frozenset, sides)
    return Statement(affirmed, denied, frozenset(specific), negates, forbids, first_term, frozenset(sorts))


def _tokens(text: str) -> list[str]:
    return [each for token in _TOKEN.findall(text) for each in (token if is_unspaced(token[0]) else [token])]


def compare(older: str, newer: str, similarity: float) -> tuple[str, str]:
    """Whether two near texts are a duplicate, a contradiction or unclear, and the reason."""
    if max(len(older), len(newer)) > MAX_COMPARED:
        return "unclear", ""
    old, new = statement(older), statement(newer)
    dropped, added = old.terms - new.terms, new.terms - old.terms
    if reason := _conflict(old, new, dropped, added):
        return "contradiction", reason
    if dropped and added and (_gives_another_value(older, newer) or _picks_a_rival(older, newer)):
        return "contradiction", "they give different values"
    if (
        _opposed(old, new)
        or _other_cases(old, new)
        or _numbers(dropped | added)
        or similarity < RESTATED
        or _turned_round(older, newer)
        or _swaps_lookalikes(older, newer)
        or _is_narrower(older, newer)
        or _is_narrower(newer, older)
    ):
        return "unclear", ""
    if not (dropped and added) and _shared(old, new) >= MIN_SHARED:
        return "duplicate", "one says all that the other does"
    swapped = len(dropped) == len(added) == 1 or (dropped & old.specific) or (added & new.specific)
    if similarity >= REWORDED and not swapped and bool(old.denied) == bool(new.denied):
        return "duplicate", "they say much the same in other words"
    return "unclear", ""


def _conflict(old: Statement, new: Statement, dropped: frozenset[str], added: frozenset[str]) -> str:
    """Only where nothing else is swapped: the same sentence about another service is no conflict."""
    was, now = _numbers(dropped), _numbers(added)
    if (dropped - was and added - now) or _shared(old, new) < MIN_SHARED:
        return ""
    if len(was) == len(now) == 1 and not _opposed(old, new):
        return "they give different numbers"
    return "one denies what the other says" if _opposed(old, new) and not (was and now) else ""


def _gives_another_value(older: str, newer: str) -> bool:
    """Whether two texts differ in one word, and it stands where a thing has only one value."""
    old, new = ([word for word in _words(text) if word != "always"] for text in (older, newer))
    places = [at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now]
    if len(old) != len(new) or len(places) != 1:
        return False
    lead, rest = _VALUE_AFTER.search(" ".join(old[: places[0]])), old[places[0] + 1 :]
    return bool(lead and (rest[:1] in (["for"], ["as"]) if lead["purpose"] else not rest))


def _picks_a_rival(older: str, newer: str) -> bool:
    """Whether two texts are the same choice with another outcome, as in "use pnpm" and "use yarn"."""
    old, new = statement(older), statement(newer)
    differing = (old.terms ^ new.terms) - _LIGHT - _AROUND_A_CHOICE
    return bool(_CHOOSING.search(older) and _CHOOSING.search(newer)) and any(
        differing <= group
        and (was := old.affirmed & group)
        and (now := new.affirmed & group)
        and was.isdisjoint(now)
        for group in _RIVALS
    )


def _turned_round(older: str, newer: str) -> bool:
    """Whether two things have changed places around a word, as in "A calls B" and "B calls A"."""
    old, new = _words(older), _words(newer)
    if sorted(old) != sorted(new):
        return False
    return any(
        (set(old[:at]) - _FILLER) & set(new[to + 1 :]) and (set(old[at + 1 :]) - _FILLER) & set(new[:to])
        for at, word in enumerate(old)
        if word not in ("and", "or", "is", "are") and old.count(word) == 1
        for to in [new.index(word)]
    )


def _swaps_lookalikes(older: str, newer: str) -> bool:
    """Whether a word gave way to another with the same stem, as "internal" to "international"."""
    old, new = set(_words(older)), set(_words(newer))
    gone = {stem(word): word for word in old - new}
    pairs = [(gone[stem(word)], word) for word in new - old if stem(word) in gone]
    return any(not any(word.endswith(("s", "ed", "ing")) for word in pair) for pair in pairs)


def _words(text: str) -> list[str]:
    return [token for token in _tokens(text.lower()) if token[0].isalnum()]


def _opposed(old: Statement, new: Statement) -> bool:
    """Two prohibitions agree, however far each "not" reaches, unless each asks for what the other forbids."""
    if _is_another_deed(old, new) or (_other_cases(old, new) and old.negates != new.negates):
        return False
    clashes = [bool(_refused(old, new)), bool(_refused(new, old))]
    return all(clashes) if old.forbids and new.forbids else any(clashes)


def _other_cases(one: Statement, other: Statement) -> bool:
    """Whether one is about such as public functions, and the other about private ones."""
    return bool((one.sorts ^ other.sorts) & one.terms & other.terms)


def _is_another_deed(one: Statement, other: Statement) -> bool:
    """Whether two orders share a thing and not what is done with it: "run the tests", "never delete tests"."""
    for plain, ban in ((one, other), (other, one)):
        if plain.first in _LIGHT and ban.forbids and ban.first not in plain.terms:
            verbs = {plain.first, ban.first}
            if ban.first not in _LIGHT or ("run" in verbs and stem("use") not in verbs):
                return True
    return False


def _is_narrower(rule: str, other: str) -> bool:
    """Whether a rule covers only a part of another: "never force push to main", "always add tests for fixes"."""
    own, wider, said, words = statement(rule), statement(other), set(_words(rule)), _words(other)
    if own.forbids and wider.forbids:
        narrowing = own.denied - wider.terms - _ADD_NOTHING
        return bool(narrowing) and wider.denied <= own.denied and said.isdisjoint(["or", "and", "nor"])
    return words[:1] == ["always"] and not {*_SETTINGS, "to", "on"}.isdisjoint(said.difference(words))


def _refused(denier: Statement, other: Statement) -> frozenset[str]:
    return (denier.denied - denier.affirmed) & (other.affirmed - other.denied)


def _numbers(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if term.removeprefix("v")[:1].isdigit())


def _shared(first: Statement, second: Statement) -> float:
    return len(first.terms & second.terms) / (max(len(first.terms), len(second.terms)) or 1)


def says(known: str, text: str, similarity: float = 0.0) -> bool:
    """Whether `known` holds what `text` says: in its words or, given a high similarity, in others."""
    want = statement(text)
    step = max(PASSAGE, len(text))  # a long text has nearly any words somewhere, so it is read in passages
    starts = range(0, max(min(len(known), MAX_KNOWN) - step, 1), step)
    return any(_holds(statement(known[at : at + 2 * step]), want, similarity) for at in starts)


def _holds(have: Statement, want: Statement, similarity: float) -> bool:
    missing, extra = want.terms - have.terms - _LIGHT, have.terms - want.terms - _LIGHT
    for term in missing:
        if twins := extra & {f"{term}er", term.removesuffix("er")}:  # "lint" and "linter"
            missing, extra = missing - {term}, extra - twins
    if _is_another_deed(have, want) or _other_cases(have, want):
        return False
    if _opposed(have, want) or _numbers(missing) or (missing & want.specific and extra & have.specific):
        return False
    gone, come = want.terms - have.terms - _ADD_NOTHING, have.terms - want.terms - _ADD_NOTHING
    if len(missing) == len(extra) == 1:  # one word swapped for another: "use tabs", "use spaces"
        return False
    if len(gone) == len(come) == len(missing | extra) == 1 and "add" in gone | come:  # or "add" for "remove"
        return False
    return len(missing) <= len(want.terms) // 5 or similarity >= RESTATED


def repeats(known: str, text: str, similarity: float) -> bool:
    """Whether nothing would be lost by keeping only `known`. It asks more than `says` does."""
    have, want = statement(known), statement(text)
    if max(len(known), len(text)) > MAX_COMPARED or want.specific - have.terms:
        return False
    if _turned_round(known, text) or _swaps_lookalikes(known, text) or _is_narrower(known, text):
        return False
    adds_much = len(want.terms - have.terms) > max(len(want.terms) // 3, 1)
    is_aside = len(want.terms) < len(have.terms) / 4  # a long note has any three words somewhere
    return not adds_much and not is_aside and says(known, text, similarity)


def restates(said: str, note: str, similarity: float) -> bool:
    """Whether a note that was written in answer to a sentence is about that sentence."""
    sentence, written = statement(said), statement(note)
    return (
        len(sentence.terms & written.terms) >= MIN_SHARED * len(sentence.terms) or similarity >= SAME_SUBJECT
    )


def opposition(older: str, newer: str, similarity: float) -> Literal["opposed", "changed", "unsure", ""]:
    """Whether the newer statement reverses the older, gives it another value, may reverse it, or does not."""
    old, new = statement(older), statement(newer)
    # "Never use TypeScript enums" takes back only a part of "always use TypeScript".
    is_exception = (new.forbids and bool(new.denied - old.terms - _ADD_NOTHING)) or _other_cases(old, new)
    if compare(older, newer, similarity)[0] == "contradiction":
        if is_exception and _opposed(old, new):
            return "unsure"
        return "opposed" if _opposed(old, new) else "changed"
    if max(len(older), len(newer)) > MAX_COMPARED:
        return ""
    if not _opposed(old, new):
        return (
            "unsure"
            if similarity >= SAME_SUBJECT and _ends_otherwise(older, newer) and not old.negates
            else ""
        )
    refused = _refused(new, old)
    if refused and not is_exception and refused in (old.affirmed - _LIGHT, new.terms - _LIGHT):
        return "opposed"  # it denies all that was asked for, or says nothing but "no" to it
    if refused and _refused(old, new) and _shared(old, new) >= MIN_SHARED:
        return "opposed"  # "use A, not B", and then "use B, not A"
    if max(len(old.terms), len(new.terms)) > MAX_TERMS_OF_RULE:
        return ""  # a "not" somewhere in a long note is seldom about its point
    is_narrower = old.terms - _LIGHT <= new.terms or new.terms - _LIGHT <= old.terms
    return "unsure" if is_narrower or similarity >= SAME_SUBJECT else ""


def _ends_otherwise(older: str, newer: str) -> bool:
    """Whether two texts are the same but for their last word, as in "…in English" and "…in German"."""
    old, new = _words(older), _words(newer)
    return (
        old[:-1] == new[:-1] and old[-2:-1] in (["in"], ["with"], ["as"]) and stem(old[-1]) != stem(new[-1])
    )


def fingerprint(text: str) -> str:
    """A hash that ignores word order, inflection and punctuation, but not negation."""
    said = statement(text)
    return digest(repr((sorted(said.affirmed), sorted(said.denied))))


def supports(quotes: Sequence[str], source: str, claim: str) -> bool:
    """Whether a claim could have been drawn from some quotations of `source`.

    A lesson is often only implied, as by "don't we have a helper for this?", so the words may differ widely.
    """
    claimed = statement(claim).terms
    shared = claimed & statement("\n".join(quotes)).terms
    is_grounded = len(shared) > 1 or (
        bool(shared) and len(claimed & statement(source).terms) >= len(claimed) / 2
    )
    return (
        is_grounded and not all(_reverses(quote, claim) for quote in quotes) and not adds_names(source, claim)
    )


def _reverses(quote: str, claim: str) -> bool:
    """Whether a claim is a quotation's own words with a "not" put in or left out. A question asserts nothing."""
    quoted = statement(quote)
    main = statement(_ALTERNATIVE.sub("", claim))  # "cents, not floats" reverses nothing said about floats
    is_near = len(main.terms & quoted.terms) >= MIN_SHARED * len(main.terms)
    if quoted.negates and statement(claim).negates:
        return False  # how far each "not" reaches is too uncertain
    is_turned = main.negates or _opposed(quoted, main)
    return is_near and is_turned and "?" not in quote


def adds_names(source: str, claim: str) -> bool:
    """Whether a claim has a name, an identifier or a number that `source` lacks. Two letters make no name."""
    new, text = statement(claim).specific - statement(source).terms, source.lower()
    pieces = [piece for term in new for piece in re.findall(r"[^\W_]+", term) if len(piece) > 2]
    return bool(_numbers(new)) or any(piece not in text for piece in pieces)
