"""A config file, a page of docs, or code without a grammar. Its parts are its keys and lines."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ember_core.freshness.claims import Evidence
from ember_core.freshness.facts import Facts
from ember_core.freshness.scope import Readable, Scope
from ember_core.syntax.languages import family_of
from ember_core.text.digest import digest

MAX_QUOTED_ENTRIES = 200
_NAME = re.compile(r"\w+")
_PRODUCT = re.compile(r"""(?:\[")?([a-z]\w+)(?:[:@/.<>=~"-]\S*)?""")
_COMMAND_KEY = re.compile(r"(?:^|\.)(?:scripts?|run|command|cmd|entry|entrypoint)(?:\.|$)")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_JSON = (".json", ".jsonc", ".json5")
_SECTIONED = (".toml", ".ini", ".cfg", ".conf", ".editorconfig", ".service")
_QUOTED = r""""(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_HASH = r"(?<!\S)#(?!!).*"
_SLASHES = rf"(?<!\S)//.*|(?<!\S){_BLOCK}"
_COMMENTS = {
    suffix: re.compile(f"({_QUOTED})|{comment}" if quotes else f"(\0)|{comment}")
    for suffixes, comment, quotes in [
        (
            ".kt .kts .swift .scala .dart .groovy .gradle .proto .prisma .zig .sol .m .scss .less .mod",
            _SLASHES,
            True,
        ),
        (".php .tf .hcl", f"{_SLASHES}|#(?= ).*", True),
        (".css", _BLOCK, True),
        (".sql .lua .hs .elm", rf"--.*|{_BLOCK}", True),
        (".ini .cfg", f"{_HASH}|(?<!\\S);.*", True),
        (".md .mdx .markdown .html .xml .vue .svelte .csproj .svg", r"<!--(?s:.*?)(?:-->|\Z)", False),
        (
            ".yml .yaml .toml .conf .env .properties .sh .bash .zsh .fish .ps1 .mk .cmake .pl .r .ex .exs .jl .nix"
            " .graphql .gitignore .dockerignore .editorconfig .service .just makefile justfile dockerfile"
            " procfile codeowners requirements",
            _HASH,
            True,
        ),
    ]
    for suffix in suffixes.split()
}
_LONG_STRING = r"""(?:\"{3}(?s:.*?)\"{3}|'{3}(?s:.*?)'{3})"""
_CODE_COMMENTS = {
    "python": re.compile(rf"^[ \t]*r?{_LONG_STRING}|({_LONG_STRING}|{_QUOTED})|#.*", re.MULTILINE),
    "ruby": _COMMENTS[".sh"],
    **dict.fromkeys(("javascript", "go"), re.compile(rf"({_QUOTED}|`[^`]*+`)|{_SLASHES}")),
    **dict.fromkeys(("rust", "java", "c", "c_sharp"), _COMMENTS[".kt"]),
}
_JSON_TOKEN = re.compile(rf"""//.*|{_BLOCK}|({_QUOTED}|[{{}}\[\]:\n]|[^\s{{}}\[\]:,"]+)""")
_SPACING = re.compile(rf"({_QUOTED})|(?<!\s)\s*+([=,])\s*|(\s+)")
_SETTING = re.compile(
    r"""(?:[^=]{0,80}?\s)??["']?(?P<key>[\w.@/-]++)["']?(?::\s?[\w<>?]+)?\s?[:?+]?=(?!=)(?P<value>.*)"""
)
_KEY = re.compile(r"""(?:- )?["'<]?(?P<key>[\w.@/-]++)["']?(?P<sign>:(?=\s|$)|>)?(?P<value>.*)""")
_STARTS_BLOCK = re.compile(r"\s*(?:[-*+>|#]|\d+[.)]\s|```|~~~)")
_DEPENDS_ON_QUOTES = re.compile(r"[$`\\]")
_MAX_KEY_DEPTH = 8


@dataclass(eq=False)
class Entry:
    lines: range
    text: str
    key: str = ""  # with those around it, as in `server.port`
    value: str = ""
    depth: int = 0
    children: list[Entry] = field(default_factory=list)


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


def entries_of(path: str, text: str) -> list[Entry]:
    """A file's lines without comments or layout, in order, and nested as they are meant."""
    kind = _kind_of(path)
    if kind not in _COMMENTS and text.startswith("#!"):
        kind = ".sh"
    if kind in _JSON:
        return list(_json(text))
    text = without_comments(path, text)
    return list(_paragraphs(text) if kind in _PROSE else _lines(text, kind in _SECTIONED))


def without_comments(path: str, text: str) -> str:
    """The text with its lines where they were. This is far quicker than a grammar, and nearly as exact."""
    comments = _CODE_COMMENTS.get(family_of(path) or "") or _COMMENTS.get(_kind_of(path))
    if not comments and text.startswith("#!"):
        comments = _COMMENTS[".sh"]
    return comments.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text) if comments else text


def _kind_of(path: str) -> str:
    name = os.path.basename(path).lower()
    stem, suffix = os.path.splitext(name)
    if name.startswith("requirements") and suffix == ".txt":
        return "requirements"
    return suffix if suffix in (*_COMMENTS, *_PROSE, *_JSON) else stem


def _entry(parent: Entry | None, line: int, text: str, key: str, value: str) -> Entry:
    outer = parent.key.split(".")[-_MAX_KEY_DEPTH:] if parent else []
    entry = Entry(range(line, line + 1), text, ".".join(filter(None, [*outer, key])), value.strip(" \"',;"))
    if parent:
        entry.depth = parent.depth + 1
        parent.children.append(entry)
    return entry


def _lines(text: str, has_sections: bool) -> Iterator[Entry]:
    open_entries: list[tuple[int, Entry]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (content := _SPACING.sub(_respaced, line.strip())):
            continue
        is_section = has_sections and line[0] == "[" and content[-1] == "]"
        # The items of a YAML list may stand level with its key.
        indent = -1 if is_section else 2 * (len(line) - len(line.lstrip())) + content.startswith("- ")
        while open_entries and open_entries[-1][0] >= indent:
            open_entries.pop()
        key, value = (content.strip("[]"), "") if is_section else _key_and_value(content)
        entry = _entry(open_entries[-1][1] if open_entries else None, number, content, key, value)
        open_entries.append((indent, entry))
        yield entry


def _respaced(found: re.Match[str]) -> str:
    quoted = found[1]
    if quoted and quoted[0] == "'" and not _DEPENDS_ON_QUOTES.search(quoted):
        return f'"{quoted[1:-1]}"'
    return quoted or found[2] or " "


def _key_and_value(content: str) -> tuple[str, str]:
    keyed = _KEY.match(content)
    if keyed and keyed["sign"]:
        return keyed["key"], keyed["value"]
    if setting := _SETTING.match(content):
        return setting["key"], setting["value"]
    if keyed and not content.startswith("- "):
        return keyed["key"], keyed["value"]
    return "", content.removeprefix("- ")


def _json(text: str) -> Iterator[Entry]:
    """An entry for each value, however the file is laid out. Comments and trailing commas are allowed."""
    found = (match[1] or "\n" * match[0].count("\n") for match in _JSON_TOKEN.finditer(text))
    tokens = [token for token in found if token]
    open_entries: list[Entry] = []
    line, key = 1, ""
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token[0] == "\n":
            line += len(token)
        elif token in ("}", "]"):
            del open_entries[-1:]
        elif following == ":":
            key = token.strip("\"'")
        elif token != ":":
            opens = token in ("{", "[")
            content = f"{key}: {token}" if key else token
            entry = _entry(
                open_entries[-1] if open_entries else None, line, content, key, "" if opens else token
            )
            open_entries += [entry] if opens else []
            key = ""
            yield entry


def _paragraphs(text: str) -> Iterator[Entry]:
    """A paragraph is one entry however it is wrapped. In a fenced block, each line is one.

    Stored fingerprints hash these entries, so every line of marks opens or closes a block here, even one
    that `text/markdown.py` would not count.
    """
    start, words, fenced, continues = 0, list[str](), False, False
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if words and (not continues or not line.strip() or _STARTS_BLOCK.match(line)):
            yield Entry(range(start, number), " ".join(words))
            words = []
        start = start if words else number
        words += line.split()
        is_fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= is_fence
        continues = not (fenced or is_fence or line.startswith("#"))
