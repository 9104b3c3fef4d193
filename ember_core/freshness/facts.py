"""What a piece of code holds that a memory could quote: names, values, and what each value is given to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from ember_core.syntax.bindings import bindings
from ember_core.syntax.literals import canonical_number
from ember_core.syntax.tokens import NAME, STRING, Token

MAX_QUOTE = 200  # characters of a name or a value
KEYWORD_VALUES = frozenset({"True", "False", "None", "true", "false", "null", "nil", "nullptr", "NULL"})
_WORD = re.compile(r"\w+", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.])(?:(?<![^\s=:\[(,])-)?\d[\d_]*(?:,\d{3}(?!\d))*(?:\.\d+)*")


class Facts:
    """A value's holder is `limit=` if it is given to `limit`, and `range` if it only comes after that."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.repeated: set[str] = set()  # names that stand more than once
        self.holders: dict[str, set[str]] = {}  # of each value
        self.values: dict[str, set[str]] = {}  # of each holder
        self._texts: list[str] = []

    def add_value(self, value: str, holders: Iterable[str]) -> None:
        if len(value) <= MAX_QUOTE:
            known = self.holders.setdefault(value, set())
            for holder in holders:
                if 0 < len(holder) <= MAX_QUOTE:
                    known.add(holder)
                    self.values.setdefault(holder, set()).add(value)

    def add_text(self, text: str, holders: Sequence[str]) -> None:
        self._texts.append(" ".join(text.split()))
        for number in numbers_in(text):
            self.add_value(number, holders)

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._texts)

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text))

    def has_phrase(self, phrase: str) -> bool:
        """Whether the strings hold `phrase`, and not as part of a longer word."""
        if _WORD.fullmatch(phrase):
            return phrase in self._words
        if not self._words.issuperset(_WORD.findall(phrase)):
            return False
        text, at = self._text, -1
        while (at := text.find(phrase, at + 1)) >= 0:
            edges = (
                text[at - 1 : at] + phrase[0],
                phrase[-1] + text[at + len(phrase) : at + len(phrase) + 1],
            )
            if not any(len(edge) == 2 and _WORD.fullmatch(edge) for edge in edges):
                return True
        return False


def numbers_in(text: str) -> Iterator[str]:
    """The numbers in a string. The version 18.2.0 gives 18 and 18.2."""
    for found in _NUMBER.findall(text):
        parts = found.replace(",", "").split(".")
        spellings = [parts[0], ".".join(parts[:2])] if len(parts) > 2 else [".".join(parts)]
        yield from filter(None, map(canonical_number, spellings))


def facts_of_code(
    tokens: Iterable[Token],
    *,
    constants: Mapping[str, Iterable[str]] | None = None,
    within: range | None = None,
) -> Facts:
    """The facts of the tokens `within` some bytes. The name of one of `constants` stands for its values."""
    facts = Facts()
    for (kind, text, start), targets, starts_value, last_name in bindings(tokens):
        if within is not None and start not in within:
            continue
        is_name = kind == NAME and text not in KEYWORD_VALUES
        if is_name:
            if text in facts.names:
                facts.repeated.add(text)
            facts.names.update((text, text.lstrip("@$#")))
            if not constants or text not in constants:
                continue
        holders = [f"{target}=" for target in targets]
        if text in KEYWORD_VALUES:  # `x = find(y, None)` does not make x None
            holders = holders[:starts_value]
        elif not starts_value:
            holders.append(last_name)
        for value in constants[text] if constants and is_name else [text]:
            facts.add_value(value, holders)
        if kind == STRING:
            facts.add_text(text, holders)
    return facts
