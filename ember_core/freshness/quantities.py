"""The values that code could have for a number or a state as people write it: "5 minutes" may be 300."""

from __future__ import annotations

import re

from ember_core.syntax.literals import canonical_number

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: str(number) for number, word in enumerate(_WORDS.split())} | {
    "once": "1", "twice": "2", "fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40",
    "fifty": "50", "sixty": "60", "ninety": "90", "hundred": "100", "thousand": "1000",
}  # fmt: skip
_LABELS = """issue pr ticket bug line lines step phase part section chapter sprint rfc adr
    january february march april june july august september october november december"""
_NOT_A_COUNT_AFTER = frozenset(_LABELS.split())

_FACTORS = {
    unit: factors
    for units, factors in {
        "ms millisecond": (0.001,),
        "s sec second": (1000,),
        "m min minute": (60, 60_000),
        "h hr hour": (3600, 60, 3_600_000),
        "d day": (86_400, 24, 86_400_000),
        "week": (7, 604_800),
        "k": (1000, 1024),
        "kb kib": (1024, 1000),
        "mb mib": (2**20, 10**6, 1024),
        "gb gib": (2**30, 10**9, 1024),
        "million": (10**6,),
        "% percent": (0.01,),
    }.items()
    for unit in units.split()
}
_QUANTITY = re.compile(r"[$~]?(-?\d[\d_]*(?:\.\d+)?|[a-z]+(?=-|$))-?([a-z%]*)")
_TRUE, _FALSE, _NOTHING = ("True", "true"), ("False", "false"), ("None", "null", "nil", "nullptr", "NULL")
STATES = {
    **dict.fromkeys(("true", "enabled"), _TRUE),
    **dict.fromkeys(("false", "disabled", "off"), _FALSE),
    **dict.fromkeys(("none", "null", "nil"), _NOTHING),
}


def is_vague(before: str, word: str, after: str) -> bool:
    """Whether a number may well be no quantity, as in "step 2" or "keep the two in line"."""
    if word not in _SPELLED or word == "twice":
        return before in _NOT_A_COUNT_AFTER
    counts = (after.endswith("s") and len(after) > 3) or after in _FACTORS
    return before in ("the", "these", "those") or not (counts or before in ("to", "is", "at"))


def values_of(word: str, next_word: str = "") -> tuple[str, ...]:
    """What `word` could be in code, likeliest first; nothing if it is not a number."""
    if word.isalpha() and word.lower() not in _SPELLED:
        return ()
    match = _QUANTITY.fullmatch(word.lower())
    spelling, unit = match.groups() if match else (word, "")
    number = canonical_number(_SPELLED.get(spelling, spelling))
    if number is None:
        return ()
    unit = unit or next_word.lower()
    factors = _FACTORS.get(unit) or _FACTORS.get(unit.removesuffix("s"), ())
    scaled = (canonical_number(f"{float(number) * factor:.12g}") for factor in factors)
    return (number, *filter(None, scaled))
