"""Syntax colours as data. The page builds elements from these, and never parses markup."""

from functools import lru_cache
from typing import Any

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED = 400_000  # characters at once
MAX_LINE = 2000  # a longer line is minified code, on which some lexers take minutes

Line = list[tuple[str, str]]  # runs of text, each after its style

_STYLES = (
    (Comment, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Tag, "name"),
    (Name.Decorator, "builtin"),
    (Name.Builtin, "builtin"),
)


def highlighted(path: str, text: str) -> list[Line]:
    """One entry for each line of `text`. Past the limits, or in an unknown language, they are plain."""
    plain = [line.replace("\r", "") for line in text.split("\n")]
    affordable = len(text) <= MAX_HIGHLIGHTED and max(map(len, plain)) <= MAX_LINE
    lexer = _lexer(path.rpartition("/")[2]) if affordable else None
    if not lexer:
        return [[("", line)] for line in plain]
    lines: list[Line] = [[]]
    for token, value in lexer.get_tokens("\n".join(plain)):
        style = next((name for kind, name in _STYLES if token in kind), "")
        first, *rest = value.split("\n")
        _extend(lines[-1], style, first)
        lines += [[(style, part)] if part else [] for part in rest]
    return lines[: len(plain)]


def _extend(line: Line, style: str, text: str) -> None:
    if line and line[-1][0] == style:
        line[-1] = (style, line[-1][1] + text)
    elif text:
        line.append((style, text))


@lru_cache(256)
def _lexer(name: str) -> Any:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None
