"""Making the anchors for one file that a memory is tied to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from ember_core.errors import EmberError
from ember_core.freshness.anchors import Anchor
from ember_core.freshness.claims import Evidence, Found, Gatherer, listed
from ember_core.freshness.code import Code
from ember_core.freshness.compare import narrowed
from ember_core.freshness.files import Files
from ember_core.freshness.mentions import NUMBER, Mentions, Term
from ember_core.freshness.scope import Scope, Source
from ember_core.freshness.subjects import Subject, Subjects
from ember_core.freshness.tree import Tree
from ember_core.syntax.languages import family_of

_LINES = re.compile(r"L?(\d{1,9})(?:-L?(\d{1,9}))?")
_MOST_SETTERS = 3
_MOST_IMPORTED_CONSTANTS = 10


class Narrower:
    """Narrows files to what memories say of them, for one request."""

    def __init__(self, files: Files, tree: Tree) -> None:
        self._files = files
        self._tree = tree
        self._commit = files.checkout.commit
        self._definers: dict[tuple[str | None, str], list[str]] = {}

    def anchors(self, source: Source, place: str, mentions: Mentions, origin: str) -> list[Anchor]:
        """Anchors for `place` in a file: `::symbol`, `:10-20`, or nothing to let the text decide."""
        anchors = self._anchors(source, place, mentions, origin)
        for anchor in anchors:
            *owners, name = anchor.get("symbol", "").split(".")
            home = self._files.source(anchor["path"]) if owners else None
            is_unique = isinstance(home, Code) and len(home.symbols_like([name])) == 1
            if is_unique and not mentions.has_name(owners[-1]):
                anchor["any_owner"] = True
        return anchors

    def _anchors(self, source: Source, place: str, mentions: Mentions, origin: str) -> list[Anchor]:
        gatherer = Gatherer(mentions, source.products)
        if place.startswith("::"):
            symbol = _symbol(source, place[2:])
        elif place:
            lines = _lines(source, place[1:].partition(":")[0])
            symbol = source.symbol_around(lines) or ""
            if anchor := self._run(source, symbol, lines, gatherer, origin):
                return [anchor]
        else:
            symbol = ""
        if isinstance(source, Code):
            subjects = Subjects(source, mentions, gatherer)
            if chosen := [subjects.subject(symbol)] if symbol else subjects.choose():
                related = list(self._related(source, chosen, subjects.unexplained(chosen)))
                main = [
                    self._anchor(source, s.symbol, s.found, origin if s.is_main else "related")
                    for s in chosen
                ]
                return main + related
        found = gatherer.gather(_scope(source, symbol).facts, _own(source, symbol))
        return [self._anchor(source, symbol, found, origin)]

    def _anchor(self, source: Source, symbol: str, found: Found, origin: str) -> Anchor:
        scope = _scope(source, symbol)
        optional = {
            "symbol": symbol,
            "evidence": [list(each) for each in listed(found)],
            "sketch": (scope if symbol and isinstance(source, Code) else source).sketch,
            "commit": self._commit,
        }
        anchor = {"path": source.path, "origin": origin, "hash": source.hash}
        anchor |= {name: value for name, value in optional.items() if value}  # type: ignore[misc]
        return anchor | {"fingerprint": narrowed(anchor, source, scope).fingerprint}

    def _run(
        self, source: Source, symbol: str, lines: range, gatherer: Gatherer, origin: str
    ) -> Anchor | None:
        """An anchor to some lines; None if they hold no code, or all of a definition."""
        scope = _scope(source, symbol)
        if symbol and all(line in lines for _, line in scope.units if line):
            return None
        if (run := scope.run_in(lines)) is None:
            return None
        anchor = self._anchor(
            source, symbol, gatherer.gather(scope.facts_in(lines), _own(source, symbol)), origin
        )
        return anchor | {"lines": [lines[0], lines[-1]], "fingerprint": run[0], "run": run[1]}

    def _related(self, code: Code, chosen: list[Subject], unexplained: list[Term]) -> Iterator[Anchor]:
        """Anchors for values that the subjects take from elsewhere, as `range(MAX_TRIES)` does its 3."""
        for term in unexplained:
            for subject in chosen:
                for source, symbol, setting in islice(self._setters(code, subject, term), _MOST_SETTERS):
                    name = setting.holder[:-1]
                    subject.found[name] = [Evidence("name", name)]
                    yield self._anchor(source, symbol, {term.text: [setting]}, "related")

    def _setters(self, code: Code, subject: Subject, term: Term) -> Iterator[tuple[Code, str, Evidence]]:
        used = code.scopes[subject.symbol].facts.names
        found = list(_setting(code, used, term))
        owner = subject.symbol.rpartition(".")[0]
        yield from [each for each in found if each[1].rpartition(".")[0] in ("", owner)] or found
        if found or term.form != NUMBER:
            return
        for name in code.scopes[subject.symbol].imported_constants[:_MOST_IMPORTED_CONSTANTS]:
            paths = self._defining(family_of(code.path), name)
            if len(paths) == 1 and isinstance(other := self._files.source(paths[0]), Code):
                yield from _setting(other, {name}, term)

    def _defining(self, family: str | None, name: str) -> list[str]:
        if (family, name) not in self._definers:
            sets = re.compile(rf"\b{name}\b[^\n=(),]{{0,60}}=(?!=)|#define\s+{name}\b".encode())
            paths = (path for path in self._tree.paths() if family_of(path) == family)
            holding = self._tree.holding(name, paths)
            self._definers[family, name] = [path for path, content in holding if sets.search(content)]
        return self._definers[family, name]


def _setting(code: Code, names: set[str], term: Term) -> Iterator[tuple[Code, str, Evidence]]:
    for value in (*term.values, term.text):
        setters = code.setters.get(value, {})
        for name in sorted(setters.keys() & names):
            yield from ((code, symbol, Evidence("setting", value, f"{name}=")) for symbol in setters[name])


def _scope(source: Source, symbol: str) -> Scope:
    return (source.scope(symbol) if symbol else None) or source.whole


def _own(source: Source, symbol: str) -> set[str]:
    return {source.path, os.path.basename(source.path), symbol, *symbol.split(".")}


def _symbol(source: Source, written: str) -> str:
    """The full name of the definition or key that `path::written` means."""
    written = written.strip().removesuffix("()")
    parts = re.split(r"::|\.|(?<=\w)#", written)
    symbols = source.symbols_like(parts) if written else []
    if ".".join(parts) in symbols or len(symbols) == 1:
        return symbols[0] if len(symbols) == 1 else ".".join(parts)
    if symbols:
        raise EmberError(
            f"{source.path} has several of that name: {', '.join(symbols[:5])}. Name one in full."
        )
    known = list(source.scopes) if isinstance(source, Code) else []
    close = get_close_matches(written, known, 1)
    advice = f"Did you mean {close[0]}?" if close else "Check the name, or give lines, as in path:10-20."
    raise EmberError(f"{source.path} does not define {written or 'that'}. {advice}")


def _lines(source: Source, written: str) -> range:
    match = _LINES.fullmatch(written)
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= min(last, source.line_count):
        raise EmberError(
            f"{source.path} has no lines {written}. Give a range within 1-{source.line_count}, the first line first."
        )
    return range(first, min(last, source.line_count) + 1)
