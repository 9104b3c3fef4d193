"""What each token of a stream is given to: in `retry(limit=3)`, the 3 is given to `limit`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ember_core.syntax.tokens import CLOSE, NAME, NUMBER, OPEN, SIGN, STRING, Token

_MOST_TARGETS = 3
_ASSIGNS = frozenset({"=", ":=", "||=", "??="})
_PAIRS = frozenset(
    {"pair", "keyed_element", "field_initializer", "keyword_parameter", "argument", "initializer_pair"}
)
_NAME_FIRST = frozenset({"const_spec", "var_spec"})  # Go writes the type between the name and the value
_NEW_STATEMENTS = ("block", "body", "compound_statement", "parameters", "parameter_list", "body_statement")


class _Node:
    """An open node: the names that its value goes to, and the candidates for one more."""

    def __init__(self, node_type: str, targets: tuple[str, ...]) -> None:
        self.type = node_type
        self.targets = () if node_type.endswith(_NEW_STATEMENTS) else targets
        self.own = self.nested = ""
        self.settled = False

    def see(self, kind: str, text: str) -> bool:
        """Take in one of the node's own tokens, and say whether a value comes next."""
        if kind == SIGN and (text in _ASSIGNS or (text in (":", "=>") and self.type in _PAIRS)):
            return self._assign()
        if kind == SIGN and text == ":" and self.own:
            self.settled = True  # a type follows
        elif kind in (NAME, STRING) and not self.settled:
            self.own, self.settled = text, self.type in _NAME_FIRST
            if self.type == "preproc_def" and text[:1] != "#":
                return self._assign()
        return False

    def _assign(self) -> bool:
        if name := self.own or self.nested:
            self.targets = (name.lstrip("@$#"), *self.targets[: _MOST_TARGETS - 1])
        self.settled = True
        return bool(name)


def bindings(tokens: Iterable[Token]) -> Iterator[tuple[Token, tuple[str, ...], bool, str]]:
    """Each name, number and string, with what it is given to, innermost first.

    Then come whether it starts the innermost one's value, and the last name before it.
    """
    stack = [_Node("", ())]
    last_name = last_word = ""
    starts_value = negated = opened = False
    for token in tokens:
        kind, text, start = token
        if kind == OPEN:
            stack.append(_Node(text, stack[-1].targets))
        elif kind == CLOSE:
            stack.pop()
            stack[-1].nested = last_word
        elif kind == SIGN:
            negated = opened and text == "-"
            starts_value = stack[-1].see(kind, text) or (starts_value and negated)
        else:
            signed = (kind, f"-{text}", start) if negated and kind == NUMBER else token
            yield signed, stack[-1].targets, starts_value, last_name
            starts_value, negated = stack[-1].see(kind, text), False
            last_name = text if kind == NAME else last_name
            last_word = last_word if kind == NUMBER else text
        opened = kind == OPEN
