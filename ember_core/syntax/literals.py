"""One spelling for each number, so that `10_000`, `1e4`, `0x2710` and `10000L` compare equal."""

from __future__ import annotations

import re

_NUMBER = re.compile(
    r"(?:(-?0x[\da-f]+|-?0b[01]+|-?0o[0-7]+)|(-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?))"
    r"(?:[ulfdmn]{1,3}|[iuf](?:\d+|size))?"
)
_LONGEST = 64


def canonical_number(text: str) -> str | None:
    """The number that `text` spells in any supported language, or None if it is not one."""
    match = (
        _NUMBER.fullmatch(text.lower().replace("_", "").replace("'", "")) if len(text) < _LONGEST else None
    )
    if match is None:
        return None
    if match[1]:
        return str(int(match[1], 0))
    if match[2].lstrip("-").isdigit():
        return match[2]  # a leading zero may mean octal, so it stays
    value = float(match[2])
    return str(int(value)) if value.is_integer() else repr(value)
