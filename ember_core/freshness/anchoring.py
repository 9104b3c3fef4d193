"""From a memory's text and files to its anchors, and from old anchors to new ones."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from ember_core.errors import EmberError
from ember_core.freshness.anchors import MAX_ANCHORS, spec_of, split_spec
from ember_core.freshness.claims import MAX_EVIDENCE, Evidence, Found, Gatherer, listed
from ember_core.freshness.code import Code
from ember_core.freshness.compare import narrowed, place_now
from ember_core.freshness.files import MAX_FILE_BYTES, Files, has_controls, is_git_data, path_words
from ember_core.freshness.judge import Finder
from ember_core.freshness.mentions import NUMBER, Mentions, Term
from ember_core.freshness.past import Past
from ember_core.freshness.references import asides_in
from ember_core.freshness.scope import Scope, Source
from ember_core.freshness.subjects import Subject, Subjects
from ember_core.freshness.tree import Tree
from ember_core.syntax.languages import family_of
from ember_core.text.limits import check_limit

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Anchor, Origin

    Target = tuple[str, str, Origin]  # path, place in it, origin

MAX_PATHS_IN_TEXT = 20
_MOST_TRIED = 200
# A name alone is looked for in every folder only if it ends like a file's: `cart.total` does not.
_FILE_ENDING = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|php|cs|cc|cpp|hpp|[ch]|rb|sh|sql|md|ya?ml|toml|json|ini|s?css|html|vue|tf)$"
)
_LINES = re.compile(r"L?(\d{1,9})(?:-L?(\d{1,9}))?")
_MOST_SETTERS = 3
_MOST_IMPORTED_CONSTANTS = 10


class Anchoring:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._tree = Tree(files)
        self._paths = PathFinder(files, self._tree)
        self._maker = AnchorMaker(files, self._tree)
        self._given: dict[str, Target] = {}

    def anchor(self, text: str, specs: Iterable[str]) -> list[Anchor]:
        return self._anchors(text, [self._target(spec) for spec in specs])

    def reanchor(self, text: str, anchors: Sequence[Anchor]) -> list[Anchor]:
        return self._anchors(text, list(self._targets_now(text, anchors)))

    def _anchors(self, text: str, targets: list[Target]) -> list[Anchor]:
        in_text = self._paths.in_text(text)
        given = {path for path, _, _ in targets}
        # A file that the text only gives as an example, or forbids, is not what the memory is about.
        asides = {in_text[word][0] for word in asides_in(text) if word in in_text} if given else set()
        targets = [(path, place, "text" if path in asides else origin) for path, place, origin in targets]
        targets += [(path, place, "text") for path, place in in_text.values() if path not in given]
        if not targets:
            return []
        mentions = Mentions(text, {*in_text, *given})
        anchors: dict[str, Anchor] = {}
        for path, place, origin in dict.fromkeys(targets):
            if (source := self._files.source(path)) is None:
                if origin == "text":
                    continue
                raise EmberError(f"{path} cannot be read. Check its permissions.")
            try:
                made = self._maker.anchors(source, place, mentions, origin)
            except EmberError:
                if origin != "text":
                    raise
                made = self._maker.anchors(source, "", mentions, origin)
            for anchor in made:
                _add(anchors, anchor)
        check_limit("The memory", len(anchors), MAX_ANCHORS, "anchors")
        return list(anchors.values())

    def _target(self, spec: str) -> Target:
        if spec not in self._given:
            checkout = self._files.checkout
            written, place = split_spec(spec.strip())
            if place and os.path.isfile(os.path.join(checkout.root, spec)):
                written, place = spec, ""
            self._given[spec] = self._existing(written), place, "exact" if place else "file"
        return self._given[spec]

    def _existing(self, written: str) -> str:
        checkout = self._files.checkout
        if not written or has_controls(written):
            raise EmberError(f"{written!r} is not a path. Give a file of this project, such as src/app.py.")
        if not os.path.lexists(os.path.join(checkout.root, written)):
            written = written.replace("\\", "/")
        path, full = checkout.relative(written), os.path.join(checkout.root, written)
        if os.path.isdir(full):
            raise EmberError(f"{written} is a folder. Name the file in it that the memory is about.")
        if path is None or is_git_data(path):
            raise EmberError(f"{written} is outside this project's files. Name a file under {checkout.root}.")
        if not os.path.isfile(full):
            similar = self._paths.in_text(os.path.basename(written)).values()
            advice = next((f"Did you mean {path}?" for path, _ in similar), "Check the path.")
            raise EmberError(f"There is no file {path} in {checkout.root}. {advice}")
        if os.path.getsize(full) > MAX_FILE_BYTES:
            raise EmberError(
                f"{path} is over {MAX_FILE_BYTES >> 20} MB, too large to watch. Leave the file out."
            )
        return path

    def _targets_now(self, text: str, anchors: Sequence[Anchor]) -> Iterator[Target]:
        """What old anchors pointed at, where it is now. What the text led to, it will lead to again."""
        finder = Finder(self._files)
        for anchor in anchors:
            origin = anchor.get("origin", "file")
            if origin == "related" or (origin == "text" and os.path.basename(anchor["path"]) not in text):
                continue
            path = finder.find(anchor).path
            if self._files.hash(path) is None and "commit" in anchor:
                path = Past(self._files).renamed(path, anchor["commit"])
            if source := self._files.source(path):
                place = place_now(anchor, source) if origin == "exact" else ""
                yield path, place, "file" if origin == "exact" and not place else origin


def _add(anchors: dict[str, Anchor], anchor: Anchor) -> None:
    """Keep one anchor for a place: the main one, with the evidence of both."""
    old = anchors.setdefault(spec_of(anchor), anchor)
    if old is not anchor and "symbol" in anchor:
        evidence = dict.fromkeys(tuple(each) for a in (old, anchor) for each in a.get("evidence", ()))
        kept = anchor if old["origin"] == "related" else old
        anchors[spec_of(anchor)] = kept | {"evidence": [list(each) for each in evidence][:MAX_EVIDENCE]}


class PathFinder:
    """Finds paths in texts, for one request."""

    def __init__(self, files: Files, tree: Tree) -> None:
        self._files = files
        self._tree = tree
        self._resolved: dict[str, str | None] = {}

    def in_text(self, text: str) -> dict[str, tuple[str, str]]:
        """By how it is written, each existing file that git does not ignore, and any `::symbol` after it."""
        found: dict[str, tuple[str, str]] = {}
        for word in path_words(text)[:_MOST_TRIED]:
            written, separator, symbol = word.partition("::")
            if written not in self._resolved:
                self._resolved[written] = self._resolve(written) or self._resolve(written.strip("[]@"))
            if (path := self._resolved[written]) and len(found) < MAX_PATHS_IN_TEXT:
                found[word] = path, separator + symbol
        return found

    def _resolve(self, written: str) -> str | None:
        written = written.replace("\\", "/")
        path = self._files.checkout.relative(written)
        if path and self._files.hash(path):
            return path if self._is_listed(path) else None
        if not _FILE_ENDING.search(written):
            return None
        named = self._by_name.get(written.rpartition("/")[2], ())
        matching = [path for path in named if path.endswith(f"/{written}") and self._files.hash(path)]
        return self._files.checkout.relative(matching[0]) if len(matching) == 1 else None

    def _is_listed(self, path: str) -> bool:
        """An ignored file is missing from other clones. One in a submodule is listed as the submodule."""
        while path and path not in self._by_name.get(path.rpartition("/")[2], ()):
            path = path.rpartition("/")[0]
        return bool(path) or not self._files.checkout.is_git

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._tree.paths():
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths


class AnchorMaker:
    """Narrows files to what memories say of them, for one request."""

    def __init__(self, files: Files, tree: Tree) -> None:
        self._files = files
        self._tree = tree
        self._commit = files.checkout.commit
        self._definers: dict[tuple[str | None, str], list[str]] = {}

    def anchors(self, source: Source, place: str, mentions: Mentions, origin: Origin) -> list[Anchor]:
        """Anchors for `place` in a file: `::symbol`, `:10-20`, or nothing to let the text decide."""
        anchors = self._anchors(source, place, mentions, origin)
        for anchor in anchors:
            *owners, name = anchor.get("symbol", "").split(".")
            home = self._files.source(anchor["path"]) if owners else None
            is_unique = isinstance(home, Code) and len(home.symbols_like([name])) == 1
            if is_unique and not mentions.has_name(owners[-1]):
                anchor["any_owner"] = True
        return anchors

    def _anchors(self, source: Source, place: str, mentions: Mentions, origin: Origin) -> list[Anchor]:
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

    def _anchor(self, source: Source, symbol: str, found: Found, origin: Origin) -> Anchor:
        scope = _scope(source, symbol)
        anchor: Anchor = {"path": source.path, "origin": origin, "hash": source.hash}
        if symbol:
            anchor["symbol"] = symbol
        if evidence := [list(each) for each in listed(found)]:
            anchor["evidence"] = evidence
        if sketch := (scope if symbol and isinstance(source, Code) else source).sketch:
            anchor["sketch"] = sketch
        if self._commit:
            anchor["commit"] = self._commit
        return anchor | {"fingerprint": narrowed(anchor, source, scope).fingerprint}

    def _run(
        self, source: Source, symbol: str, lines: range, gatherer: Gatherer, origin: Origin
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
            self._definers[family, name] = [path for path in holding if sets.search(self._tree.content(path))]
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
