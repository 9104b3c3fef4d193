"""The user's own standing instructions and corrections, found by how they are worded."""

import re
from collections.abc import Iterator, Sequence

from ember_core.archive.record import Turn
from ember_core.dream.leads import IF_REPEATED, SURE, Finder, Finding, mine
from ember_core.dream.proposals import Proposal
from ember_core.dream.quotes import from_turn, sentences
from ember_core.dream.run import Run
from ember_core.dream.wording import statement

MAX_SENTENCE = 300  # characters
MAX_TYPED = 1500  # a longer prompt is mostly a pasted brief or log, whose "always" is not the user's rule
MAX_PER_TURN = 5

# What one tells a programmer to do. Verbs for what a program does (return, show, retry) are left out.
_VERBS = """add amend annotate answer ask assume avoid base branch build bump call catch change check clean
    comment commit compile create declare define delete deploy disable document drop edit explain export follow
    force force-push format generate give go hand-edit handle hard-code hardcode import include indent install
    introduce keep leave lint list log look make mention merge mock modify move name open pass pin prefer prefix
    print publish pull push put raise read rebase refactor reformat regenerate release remove rename reply
    respond restart review rewrite run save say set sign skip sort spell squash stage start stick store suggest
    summarise summarize tag tell test throw touch type update upgrade use validate verify work wrap write"""
_VERB = rf"(?:{'|'.join(_VERBS.split())})(?![\w-])"
_NOT = r"(?:don['’]?t|do not)"
_LATER = r"(?:from now on|from here on(?: out)?|going forward|in (?:the )?future|next time|as a rule)"
_HERE = r"(?:(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team))"
_WHEN = rf"(?:{_HERE},? |(?:when|whenever|before|after|in|for|if) [^,]{{3,80}}, )"
_OUGHT = r"(?:(?:you|we) (?:should |must |need to |have to )?|make sure (?:to|you) |be sure to |please )"
_ORDER = rf"(?:{_OUGHT})?(?:(?:always|never|only|{_NOT}(?: ever)?) )?{_VERB}"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_OPENING = _pattern(
    r"(?:(?:ok(?:ay)?|and|also|but|so|oh|btw|hey|please|pls|thanks|important|note)\b[\s,:!-]*)*"
)
_OBJECTION = _pattern(
    r"(?:(?:no+|nope|wrong|ugh|again|that['’]?s wrong)\s*[,.!:;—–-]+\s*|no (?=use |we |don))+"
)
_FOR_LATER = (  # meant to last whatever the prompt's length; the first group is the rule
    _pattern(rf"{_LATER}[,:]? (?:please )?({_WHEN}?(?:{_ORDER}|(?:all|every) .* (?:must|should)\b).*)"),
    _pattern(rf"({_ORDER}.*?),? {_LATER}[.!]*$"),
    _pattern(r"(?:remember|keep in mind|for future reference)(?:[:,]| that) (?!I )(.+)"),
    _pattern(r"(?:请?记住|以后|今后|从现在起|从现在开始)[，：,:]?\s*(.{4,})"),
)
_STANDING = (
    _pattern(rf"({_WHEN}?{_OUGHT}?(?:always|never|{_NOT} ever)(?:,? ever)? {_VERB}.+)"),
    _pattern(rf"({_HERE},? (?:we )?(?:{_NOT} |only )?{_VERB}.+|we (?:{_NOT} |only )?{_VERB}.+ {_HERE}.*)"),
    _pattern(rf"(we (?:{_NOT} use .+|use .+(?:, not|instead of|rather than) .+))"),
    _pattern(r"(I (?:always |generally |usually )?prefer .+ (?:over|to|rather than) .+)"),
    _pattern(
        rf"I(?:['’]ve| have)? (?:already )?(?:told|keep telling) you(?: before)?[,:]? (?:to )?((?:not to |{_ORDER}).+)"
    ),
)
_CORRECTION = _pattern(rf"((?:we )?(?:{_NOT} )?(?:use|run|prefer|stick)\b.+|{_NOT} use .+)")
_ONE_WAY = _pattern(
    rf"({_NOT} {_VERB}.+|stop \w+ing .+|use .+(?:, not|instead of|rather than) .+|I prefer .+)"
)
# Words that tie a sentence to the moment, so that it would mean nothing in another session.
_PASSING = _pattern(
    r"\b(?:(?:this|these|those)(?! (?:repo|repository|project|codebase|team))|(?:like|do|for|in|on) that"
    r"|for now|yet|today|right now|just now|above|line \d+|option \w|(?:first|second|other|last|old|new) one)\b"
    r"|^\W*(?:\w+['’]?\w*\W+){1,3}(?:it|them|that)\b"
)


def propose_instructions(run: Run) -> None:
    """Propose the user's standing instructions ("always…") and corrections ("no, use…")."""
    mine(run, Finder(_find, "user"))


def _find(turn: Turn, before: Sequence[Turn]) -> Iterator[Finding]:
    for rule, quote, why, strength in list(rules_in(turn.text))[:MAX_PER_TURN]:
        yield Finding(Proposal(rule, "preference", why, [from_turn(turn, quote)], [rule, quote]), strength)


def rules_in(prompt: str) -> Iterator[tuple[str, str, str, float]]:
    """Each rule in a prompt, with the sentence that holds it, the reason to keep it, and its strength."""
    objects = False
    for sentence in sentences(prompt):
        if len(sentence) > MAX_SENTENCE or sentence.endswith(("?", "？", ":")):
            continue
        text = _after(_OPENING, sentence)
        rest = _after(_OBJECTION, text)
        objects = objects or rest != text
        if rest:
            rule, why, strength = _classify(_after(_OPENING, rest), objects, len(prompt) <= MAX_TYPED)
            if strength and len(statement(rule).terms) >= 2 and not _PASSING.search(rule):
                yield _tidy(rule), sentence, why, strength
            objects = False


def _classify(text: str, objects: bool, is_typed: bool) -> tuple[str, str, float]:
    if rule := _rule(_FOR_LATER, text):
        return rule, "You asked for this to last.", SURE
    if rule := _rule(_STANDING, text):
        return rule, "You gave this as a standing instruction.", SURE if is_typed else 0
    if objects and (rule := _rule([_CORRECTION], text)):
        return rule, "You corrected an agent.", SURE
    return _rule([_ONE_WAY], text), "You told an agent this.", IF_REPEATED if is_typed else 0


def _rule(patterns: Sequence[re.Pattern[str]], text: str) -> str:
    return next((match[1] for pattern in patterns if (match := pattern.match(text))), "")


def _after(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return text[match.end() :] if match else text


def _tidy(rule: str) -> str:
    rule = re.sub(r"^not to ", "do not ", rule.strip().rstrip("!. "), flags=re.IGNORECASE)
    first = rule.split()[0]
    is_word = re.fullmatch(
        rf"{_VERB}|always|never|we|you|do|don['’]?t|the|in|when|before|after|stop|all", first
    )
    return (rule[0].upper() + rule[1:] if is_word else rule) + ("" if rule.endswith("。") else ".")
