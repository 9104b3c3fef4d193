"""Code as a stream of tokens that comments and formatting do not affect.

The tree's nesting goes into the stream as OPEN and CLOSE marks. Parentheses, commas and semicolons can
then be left out, since formatters add and drop them, while indentation that changes meaning still shows.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Sequence

from tree_sitter import Node

from ember_core.syntax.literals import canonical_number

NAME, NUMBER, STRING, SIGN, OPEN, CLOSE = "n", "#", "s", "o", "(", ")"
# Kind, text and the byte at which it starts. An OPEN mark's text is its node's type.
Token = tuple[str, str, int]

_IGNORED = frozenset(
    {"comment", "line_comment", "block_comment", "html_comment", "line_continuation", "empty_statement"}
    | {"(", ")", ",", ";", "\n", '"', "'", "`", "string_start", "string_end"}
)
_STRINGS = frozenset(
    {"string", "string_literal", "raw_string_literal", "interpreted_string_literal", "template_string"}
    | {"verbatim_string_literal", "char_literal", "character_literal", "rune_literal"}
)
_STRING_PARTS = frozenset(
    {"string_content", "string_fragment", "heredoc_content", "regex_pattern", "escape_sequence"}
)
_INTERPOLATIONS = frozenset({"interpolation", "template_substitution"})
_SPECIAL = _STRINGS | _STRING_PARTS | {"preproc_arg", "jsx_text", "simple_symbol"}
_PARENTHESES = frozenset({"parenthesized_expression", "parenthesized_type"})
_MAY_BE_LAYOUT = _PARENTHESES | {"formal_parameters", "tuple_pattern", "union_type", "intersection_type"}
_QUOTED = re.compile(r"""([\w@$]*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)
_MACRO_TOKEN = re.compile(r"""//.*|/\*.*?\*/|("(?:\\.|[^"\\])*")|((?:(?:^|(?<=\())-)?\d[\w.]*|\w+|[^\s\\])""")


def tokenize(nodes: Sequence[Node], source: bytes, skip: Container[int] = ()) -> list[Token]:
    """The tokens of `nodes`, leaving out the nodes whose ids are in `skip`."""
    tokens: list[Token] = []
    stack: list[Node | Token] = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            tokens.append(node)
            continue
        node_type = node.type
        if node_type in _IGNORED or (skip and node.id in skip):
            continue
        children, start = node.children, node.start_byte
        if node_type in _SPECIAL and node.is_named and not any(c.type in _INTERPOLATIONS for c in children):
            tokens += _literal(node_type, _text(node, source), start)
        elif not children:
            if text := _text(node, source).strip():
                tokens.append(_leaf(text, start))
        elif node_type in _MAY_BE_LAYOUT and (inner := _without_layout(node_type, children)):
            stack += reversed(inner)
        elif not _is_docstring(node_type, children):
            tokens.append((OPEN, node_type, start))
            stack.append((CLOSE, "", node.end_byte - 1))
            stack += reversed(_with_clause_ends(children) if node_type == "for_statement" else children)
    return tokens


def serialize(tokens: Iterable[Token]) -> str:
    """The text that a fingerprint is taken of. Node types stay out, since grammars rename them."""
    return "\0".join([kind if kind == OPEN else kind + text for kind, text, _ in tokens])


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="backslashreplace").replace("\r\n", "\n")


def _leaf(text: str, start: int) -> Token:
    first = text[0]
    if first.isalpha() or (first in "_$@#" and len(text) > 1):
        return NAME, text, start
    number = canonical_number(text) if first in "0123456789.-" else None
    return (SIGN, text, start) if number is None else (NUMBER, number, start)


def _literal(node_type: str, text: str, start: int) -> list[Token]:
    if node_type == "preproc_arg":
        pieces = [quoted or other for quoted, other in _MACRO_TOKEN.findall(text.strip()) if quoted or other]
        return [(STRING, p[1:-1], start) if p[0] == '"' else _leaf(p, start) for p in pieces]
    if node_type == "jsx_text":
        return [(STRING, " ".join(text.split()), start)] if text.strip() else []
    if node_type == "simple_symbol":
        return [(SIGN, ":", start), (NAME, text[1:], start)]
    quoted = _QUOTED.fullmatch(text) if node_type in _STRINGS else None
    if quoted is None:
        return [(STRING, text, start)]
    content: Token = (STRING, quoted[4].replace('\\"', '"').replace("\\'", "'"), start)
    prefix = quoted[1].lower().replace("u", "")
    return [(SIGN, prefix, start), content] if prefix else [content]


def _without_layout(node_type: str, children: list[Node]) -> list[Node]:
    """What is inside a node that a formatter may add or drop; nothing if this one means something."""
    if node_type in _PARENTHESES:
        return children
    inner = [child for child in children if child.is_named and not child.is_extra]
    if len(inner) != 1:
        return []
    if node_type == "formal_parameters":  # `(x) => x` is `x => x`
        only = inner[0].children if inner[0].type == "required_parameter" else inner
        return only if [node.type for node in only] == ["identifier"] else []
    # `for (x) in`, or the bar before the first type of a union
    return [] if any(child.type == "," for child in children) else inner


def _is_docstring(node_type: str, children: list[Node]) -> bool:
    # Only Python's strings have a string_start; JavaScript's "use client" is a directive.
    if node_type != "expression_statement" or len(children) != 1 or children[0].type != "string":
        return False
    return children[0].children[0].type == "string_start"


def _with_clause_ends(children: list[Node]) -> list[Node | Token]:
    """In `for (; i; )` the semicolons say which clause `i` is."""
    return [(SIGN, ";", child.start_byte) if child.type == ";" else child for child in children]
