"""A file in a language that has a grammar. Its parts are its definitions."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from ember_core.freshness.facts import Facts, facts_of_code
from ember_core.freshness.mentions import stems_of
from ember_core.freshness.scope import Readable, Scope
from ember_core.syntax.definitions import CALLABLE_KINDS, VALUE_KINDS
from ember_core.syntax.outline import Definition, Outline, parse
from ember_core.syntax.tokens import CLOSE, OPEN, Token
from ember_core.text.digest import digest

_IMPORT = re.compile(
    r"""^[ \t]*(?:(?:import|from|use|using|require|\#include)\b.*|"[\w./-]+"$)|\b(?:require\(|from )["'].*""",
    re.MULTILINE,
)
_MOST_VALUES_OF_A_CONSTANT = 20
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "new")


class CodeScope(Scope):
    """A whole file, or all definitions of one name: overloads, or a type and its `impl` blocks."""

    def __init__(self, code: Code, parts: Sequence[Definition | Outline]) -> None:
        definitions = [part for part in parts if isinstance(part, Definition)]
        super().__init__(lines=[range(each.start_line, each.end_line + 1) for each in definitions])
        self.is_value = any(each.kind in VALUE_KINDS for each in definitions)
        self.is_callable = any(each.kind in CALLABLE_KINDS for each in definitions)
        self._code = code
        self._parts = parts

    @property
    def fingerprint(self) -> str:
        return digest(" ".join(sorted(part.fingerprint for part in self._parts)))

    @cached_property
    def _tokens(self) -> list[Token]:
        return [token for part in self._parts for token in part.tokens()]

    def words(self) -> list[str]:
        return [text for kind, text, _ in self._tokens if kind not in (OPEN, CLOSE)]

    @cached_property
    def facts(self) -> Facts:
        return facts_of_code(self._tokens)

    @cached_property
    def wider_facts(self) -> Facts:
        """A value that has been given a name of its own is still there."""
        constants = {name: self._code.values_of(name) for name in self.facts.names}
        constants = {name: values for name, values in constants.items() if values}
        return facts_of_code(self._tokens, constants=constants) if constants else self.facts

    @cached_property
    def imported_constants(self) -> list[str]:
        """The names in capitals that it uses and its file does not define."""
        names = (
            name for name in self.facts.names if len(name) > 2 and name.isupper() and name.isidentifier()
        )
        return sorted(name for name in names if not self._code.symbols_like([name]))

    def facts_in(self, lines: range) -> Facts:
        starts = self._code.line_starts
        return facts_of_code(self._tokens, within=range(starts[lines[0] - 1], starts[lines[-1]]))

    @cached_property
    def units(self) -> list[tuple[str, int]]:
        units, depth = [], 0
        for kind, text, start in self._tokens:
            if kind in (OPEN, CLOSE):
                depth += 1 if kind == OPEN else -1
                units.append((kind, 0))
            else:
                units.append((f"{depth}{kind}{text}", bisect_right(self._code.line_starts, start)))
        return units


class Code(Readable):
    @cached_property
    def outline(self) -> Outline:
        outline = parse(self.path, self.content)
        assert outline is not None
        return outline

    @property
    def has_errors(self) -> bool:
        return self.outline.has_errors

    @cached_property
    def whole(self) -> Scope:
        return CodeScope(self, [self.outline])

    @cached_property
    def scopes(self) -> dict[str, CodeScope]:
        named: dict[str, list[Definition]] = {}
        for definition in self.outline.walk():
            named.setdefault(definition.qualified_name, []).append(definition)
        return {symbol: CodeScope(self, definitions) for symbol, definitions in named.items()}

    def scope(self, symbol: str) -> Scope | None:
        return self.scopes.get(symbol)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        symbols: dict[str, list[str]] = {}
        for symbol in self.scopes:
            name, with_owner = symbol.rpartition(".")[2], ".".join(symbol.split(".")[-2:])
            for spelling in {name, name.strip("#?!="), with_owner, with_owner.rstrip("?!=")}:
                symbols.setdefault(spelling, []).append(symbol)
        return symbols

    def symbols_like(self, parts: Sequence[str]) -> list[str]:
        symbols = self._by_name.get(".".join(parts[-2:]), [])
        if len(parts) <= 2:
            return symbols
        return [symbol for symbol in symbols if symbol.split(".")[-len(parts) : -1] == list(parts[:-1])]

    def symbol_around(self, lines: range) -> str | None:
        inside = [line for _, line in self.whole.units if line in lines] or lines
        symbol, level = None, self.outline.definitions
        while (
            len(touched := [d for d in level if d.start_line <= inside[-1] and inside[0] <= d.end_line]) == 1
        ):
            if inside[0] < touched[0].start_line or touched[0].end_line < inside[-1]:
                break
            symbol, level = touched[0].qualified_name, touched[0].children
        return symbol

    @cached_property
    def products(self) -> set[str]:
        return {word for line in _IMPORT.findall(self.text) for word in re.findall(r"\w+", line)}

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.content)), len(self.content) + 1]

    def values_of(self, name: str) -> list[str]:
        """The values in the constants and variables of this name."""
        scopes = [self.scopes[symbol] for symbol in self._by_name.get(name, ())]
        values = [value for scope in scopes if scope.is_value for value in scope.facts.holders]
        return values if len(values) <= _MOST_VALUES_OF_A_CONSTANT else []

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        """The functions and values that have each word in their name."""
        symbols: dict[str, list[str]] = {}
        for symbol, scope in self.scopes.items():
            for stem in stems_of(symbol.rpartition(".")[2]) if scope.is_value or scope.is_callable else ():
                symbols.setdefault(stem, []).append(symbol)
        return symbols

    @cached_property
    def setters(self) -> dict[str, dict[str, list[str]]]:
        """For each value and each name that is given it, the constants, fields or constructors that do so."""
        found: dict[str, dict[str, list[str]]] = {}
        for symbol, scope in self.scopes.items():
            owner, _, name = symbol.rpartition(".")
            if scope.is_value or name in (*_CONSTRUCTORS, owner.rpartition(".")[2]):
                for holder, values in scope.facts.values.items():
                    for value in values if holder.endswith("=") else ():
                        found.setdefault(value, {}).setdefault(holder[:-1], []).append(symbol)
        return found
