"""Telling a rule, which says what to do, from a fact, which says how things are. Hooks can afford it."""

from __future__ import annotations

from itertools import pairwise

from ember_core.text.markdown import list_item, prose_lines
from ember_core.text.sentences import sentences

FIRM, PLAIN, RULE = 1.0, 0.7, 0.5  # the strength of "never do it", of "do it", and the least that is a rule
READ_CHARACTERS = 4000


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FIRM_WORDS = _words("must mustn't mandatory forbidden prohibited banned")
_FIRM_OPENINGS = _words("always never don't dont avoid stop")
_PLAIN_WORDS = _words("should shouldn't prefer prefers preferred wants dislikes convention")
_PLAIN_PHRASES = (
    " instead of ", " rather than ", ", not ", ", never ", " not allowed", " we use ", " we don't ",
    " we do not ", " has to ", " have to ", " from now on",
)  # fmt: skip
_VERBS = _words(
    """add ask be choose consider create declare define delete ensure explain follow give include keep leave
    let make mention omit only prefix put rebase rebuild regenerate remember remove rename reply respond
    restart reuse rerun run send skip take tell treat use validate verify wait wrap write"""
)
# These open a description as often ("Test files live in…"), so they count only before a word of `_OBJECTS`.
_VERBS_OR_NOUNS = _words(
    """answer build bump call check commit deploy document edit format handle import indent install lint log
    mark mock name open pass pin place push raise read register return review set sign sort squash start store
    test throw update work"""
)
_OBJECTS = _words("a all an any each every from in it new on only that the them this to via with your")
_LEAD_INS = _words("also and but first just please so then")
_CONDITIONS = _words("after at before for if in on once to unless when whenever while")
_FIRM_ELSEWHERE = (
    "必须", "不要", "禁止", "务必", "始终", "必ず", "しないで", "반드시", "항상", " всегда ", " никогда ",
    " immer ", " niemals ", " muss ", " müssen ", " toujours ", " jamais ", " doit ", " siempre ", " nunca ",
    " debe ", " sempre ",
)  # fmt: skip
_MARKS = {**dict.fromkeys(map(ord, '*_#>"()!')), ord("’"): "'"}


def is_rule(text: str, kind: str = "fact") -> bool:
    """Whether a memory tells its reader what to do."""
    return rule_strength(text, kind) >= RULE


def rule_strength(text: str, kind: str = "fact") -> float:
    """From RULE to 1 for a rule, by how firmly it is put and how much of the text it is. 0 for a fact."""
    if kind in ("handoff", "question"):
        return 0
    grades = []
    for line in prose_lines(text[:READ_CHARACTERS]):
        if line.lstrip().startswith("#"):  # a heading names a subject, unless it forbids something
            grades += [FIRM] * (_grade(line) == FIRM)
        elif not line.lstrip().startswith("|"):
            grades += map(_grade, sentences(list_item(line) or line))
    share = sum(map(bool, grades)) / (len(grades) or 1)
    opens_with_it = bool(grades and grades[0])  # what follows is then its reason or an example
    strength = max(grades, default=0) * min(1, share + (0.6 if opens_with_it else 0.3))
    if kind == "preference":
        return max(strength, RULE)
    return strength if strength >= RULE else 0


def _grade(sentence: str) -> float:
    """FIRM, PLAIN, or 0 for a sentence that gives no direction."""
    text = f" {sentence.lower().translate(_MARKS).replace('do not', 'dont').strip()} "
    if text.endswith("? "):
        return 0
    words = [word.strip(".,:;") for word in text.split()]
    openings = _clause_openings(text)
    if (
        not _FIRM_WORDS.isdisjoint(words)
        or any(first in _FIRM_OPENINGS and not _is_inflected(second) for first, second in openings)
        or any(map(text.__contains__, _FIRM_ELSEWHERE))
    ):
        return FIRM
    is_plain = (
        any(_is_command(*opening) for opening in openings)
        or not _PLAIN_WORDS.isdisjoint(words)
        or any(map(text.__contains__, _PLAIN_PHRASES))
        or any(word in ("always", "never") and not _is_inflected(after) for word, after in pairwise(words))
    )
    return PLAIN if is_plain else 0


def _clause_openings(text: str) -> list[tuple[str, str]]:
    """The first two words of the sentence, and of what follows a label, a dash or a condition."""
    for mark in ("; ", " - ", " — ", ", so "):
        text = text.replace(mark, ": ")
    openings = []
    for clause in text.split(": "):
        is_conditional = clause.strip().partition(" ")[0] in _CONDITIONS
        for piece in clause.split(", ") if is_conditional else [clause]:
            words = [word for word in piece.split()[:4] if word not in _LEAD_INS]
            openings += [(words[0], words[1])] if len(words) > 1 else []
    return openings


def _is_command(first: str, second: str) -> bool:
    return first in _VERBS or (first in _VERBS_OR_NOUNS and (second in _OBJECTS or second[0] == "`"))


def _is_inflected(word: str) -> bool:
    """A verb with an ending describes, as in "never prints". A bare one directs: "never print"."""
    return word.endswith(("s", "ed")) and not word.endswith(("ss", "eed", "bed", "us"))
