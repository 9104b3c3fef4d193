"""A config file, a page of docs, or code without a grammar. Its parts are its keys and lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ember_core.freshness.claims import Evidence
from ember_core.freshness.entries import Entry, entries_of
from ember_core.freshness.facts import Facts
from ember_core.freshness.scope import Readable, Scope
from ember_core.text.digest import digest

MAX_QUOTED_ENTRIES = 200
_NAME = re.compile(r"\w+")
_PRODUCT = re.compile(r"""(?:\[")?([a-z]\w+)(?:[:@/.<>=~"-]\S*)?""")
_COMMAND_KEY = re.compile(r"(?:^|\.)(?:scripts?|run|command|cmd|entry|entrypoint)(?:\.|$)")


class DocumentScope(Scope):
    def __init__(self, entries: Sequence[Entry]) -> None:
        super().__init__(lines=[entry.lines for entry in entries])
        self._entries = entries

    @cached_property
    def fingerprint(self) -> str:
        return digest("\n".join(text for text, _ in self.units))

    @cached_property
    def facts(self) -> Facts:
        return _facts(self._entries)

    def facts_in(self, lines: range) -> Facts:
        return _facts(e for e in self._entries if e.lines[0] <= lines[-1] and lines[0] <= e.lines[-1])

    @cached_property
    def units(self) -> list[tuple[str, int]]:
        return [(f"{entry.depth} {entry.key} {entry.text}", entry.lines[0]) for entry in self._entries]


class Document(Readable):
    def __init__(self, path: str, content: bytes) -> None:
        super().__init__(path, content)
        self._scopes: dict[str, Scope] = {}
        self._holding: dict[Evidence, list[Entry]] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        return entries_of(self.path, self.text)

    @cached_property
    def whole(self) -> Scope:
        return DocumentScope(self.entries)

    @cached_property
    def _by_key(self) -> dict[str, list[Entry]]:
        keyed: dict[str, list[Entry]] = {}
        for entry in self.entries:
            keyed.setdefault(entry.key, []).append(entry)
        return keyed

    def scope(self, symbol: str) -> Scope | None:
        if symbol not in self._scopes and (entries := self._by_key.get(symbol) or self._declaring(symbol)):
            self._scopes[symbol] = DocumentScope(_with_children(entries))
        return self._scopes.get(symbol)

    def symbols_like(self, parts: Sequence[str]) -> list[str]:
        name = ".".join(parts)
        keys = [name] if name in self._by_key else [key for key in self._by_key if key.endswith(f".{name}")]
        return keys or ([name] if self._declaring(name) else [])

    def _declaring(self, name: str) -> list[Entry]:
        """The outermost lines that have a name, which in code are those that define it."""
        entries = self._by_word.get(name, [])
        depth = min((entry.depth for entry in entries), default=0)
        return [entry for entry in entries if entry.depth == depth]

    @cached_property
    def products(self) -> set[str]:
        values = (_PRODUCT.fullmatch(entry.value) for entry in self.entries)
        dependencies = (e.key.rpartition(".")[2] for e in self.entries if "dependencies." in e.key.lower())
        programs = (e.value.partition(" ")[0] for e in self.entries if _COMMAND_KEY.search(e.key))
        return {*(match[1] for match in values if match), *dependencies, *programs}

    def quoted(self, evidence: Iterable[Evidence]) -> Scope:
        """The entries that hold evidence, with those under them; the whole file if they are many."""
        found: set[Entry] = set()
        for each in evidence:
            if each not in self._holding:
                self._holding[each] = _with_children(self._entries_with(each))[: MAX_QUOTED_ENTRIES + 1]
            found.update(self._holding[each])
        if not 0 < len(found) <= MAX_QUOTED_ENTRIES:
            return self.whole
        return DocumentScope(sorted(found, key=lambda entry: (entry.key, self._positions[entry])))

    def _entries_with(self, evidence: Evidence) -> list[Entry]:
        if evidence.holder:
            return self._by_key.get(evidence.holder.removesuffix("="), [])
        if evidence.text in self._by_word:
            return self._by_word[evidence.text]
        return [entry for entry in self.entries if evidence.text in entry.text]

    @cached_property
    def _positions(self) -> dict[Entry, int]:
        return {entry: at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_word(self) -> dict[str, list[Entry]]:
        entries: dict[str, list[Entry]] = {}
        for entry in self.entries:
            facts = _facts([entry])
            for word in facts.names.union(facts.holders):
                entries.setdefault(word, []).append(entry)
        return entries


def _facts(entries: Iterable[Entry]) -> Facts:
    facts = Facts()
    for entry in entries:
        holders = [f"{entry.key}="] if entry.key else []
        facts.names.update(_NAME.findall(entry.text))
        facts.add_text(entry.text, holders)
        outer, _, key = entry.key.rpartition(".")
        if key and key in entry.text:
            facts.names.update((entry.key, key))
        if outer and entry.value.lower() == "true":  # "mypy is strict"
            facts.add_value(key, [f"{outer}="])
        if entry.value:
            product = _PRODUCT.fullmatch(entry.value)
            for value in (entry.value, product[1]) if product else (entry.value,):
                facts.add_value(value, holders)
    return facts


def _with_children(entries: Sequence[Entry]) -> list[Entry]:
    found: dict[Entry, None] = {}
    stack = list(reversed(entries))
    while stack:
        if (entry := stack.pop()) not in found:
            found[entry] = None
            stack += reversed(entry.children)
    return list(found)
