"""A file without a grammar as entries: its lines without comments or layout, nested as they are meant."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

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


def entries_of(path: str, text: str) -> list[Entry]:
    """Every entry in file order."""
    kind = _kind_of(path)
    if kind not in _COMMENTS and text.startswith("#!"):
        kind = ".sh"
    if kind in _JSON:
        return list(_json(text))
    if comments := _COMMENTS.get(kind):
        text = comments.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return list(_paragraphs(text) if kind in _PROSE else _lines(text, kind in _SECTIONED))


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
    """A paragraph is one entry however it is wrapped. In a fenced block, each line is one."""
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
