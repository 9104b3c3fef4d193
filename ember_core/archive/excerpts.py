"""The part of a long turn that is worth showing for a hit."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice

from ember_core.text.clean import ELLIPSIS
from ember_core.text.stems import stem

WIDTH = 400
LEAD = 80  # characters shown before the match
_MOST_MATCHES = 500


def excerpt_at(text: str, position: int) -> str:
    """Up to WIDTH characters around a position, on one line."""
    if len(text) <= WIDTH:
        return " ".join(text.split())
    room = WIDTH - 2 * len(ELLIPSIS)
    start = max(min(position - LEAD, len(text) - room), 0)
    if start:
        start = max(start, text.find(" ", start, min(start + 20, position)) + 1)
    end = start + room
    return ELLIPSIS * (start > 0) + " ".join(text[start:end].split()) + ELLIPSIS * (end < len(text))


def excerpt_for(text: str, terms: Sequence[str], phrase: str = "") -> str:
    """The excerpt that holds the phrase, or else the most different terms."""
    if len(text) <= WIDTH or not terms:
        return excerpt_at(text, 0)
    if " " in phrase and (exact := re.search(re.escape(phrase.strip("\"'")), text, re.IGNORECASE)):
        return excerpt_at(text, exact.start())
    roots = "|".join(re.escape(stem(term).removesuffix("i") or term) for term in terms)
    matches = list(islice(re.finditer(roots, text, re.IGNORECASE), _MOST_MATCHES))
    starts, found = [match.start() for match in matches], [match[0].lower() for match in matches]

    def variety(at: int) -> int:
        return len(set(found[at : bisect_right(starts, starts[at] + WIDTH - LEAD)]))

    return excerpt_at(text, starts[max(range(len(starts)), key=variety)] if starts else 0)
