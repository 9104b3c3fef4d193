"""Where a version of a repository holds what a text refers to.

Only code is a witness. A name that stands in nothing but comments, prose or data is not held, and one in
nothing but tests, examples or migrations is held less well than one in the code itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

from ember_core.freshness.document import without_comments
from ember_core.freshness.manifests import MANAGERS, listed_in, manifest_names, task_in
from ember_core.freshness.references import SNIPPET, Reference
from ember_core.freshness.tree import Tree
from ember_core.settings.instruction_files import is_instruction_file
from ember_core.syntax.roles import is_program, is_skipped, role_of

MAX_HOLDERS = 8
WELL, BARELY, NOWHERE = range(3)
_MIGRATION = re.compile(r"(?:^|/)(?:migrations?|migrate|alembic|changelogs?|\.changeset)/")
# Beside programs, these hold pages and the notes of tools, and not the project's settings.
_NOT_SETTINGS = re.compile(
    r"(?:^|/)(?:docs?|website|site|\.(?!github|gitlab|circleci|husky|config|cargo|devcontainer)[^/]+)/(?!mcp\.json)"
)
_RUN = re.compile(r"[A-Za-z0-9]+")
_NOT_IN_A_RUN = bytes(code if chr(code).isalnum() and code < 128 else 32 for code in range(256))
_FEW_WORDS = 40  # up to here, looking for each in turn is quicker than cutting a file into words
_MANY_FILES = 3000  # from here, git looks for a few words sooner than Python reads the files
_MOST_ORDERED = 100
_KEYWORDS = ("def", "class", "func", "function", "fn", "const", "type")
# A function, a type or a top-level value; and a field, a method, a variable, a key or a setting.
_DECLARES = (
    r"\b(?:def|class|func|function|fn|type|interface|struct|enum|trait) (?:\([^)]*\) )?{0}\b"
    r"|^(?:export |pub )?(?:const |let |var )?{0}\s*[:=]"
)
_SETS = r"""^\s*(?:[\w<>\[\]]+\s+)*{0}\s*(?::?=|:|\([^()]*\).*\{{$)|["'${{]{0}["'}}]|env\.{0}\b"""
_JSON_SETTINGS = re.compile(
    r"(?i)(?:package|composer|deno|config|settings|manifest|schema|plugin|mcp|rc)[^/]*$"
)


class Version(Protocol):
    """The working tree, or the tree of a commit."""

    def paths(self) -> list[str]: ...
    def has(self, path: str) -> bool: ...
    def content(self, path: str) -> bytes: ...


class Found(NamedTuple):
    """`tier` is WELL for a name in the code, or a path or task just where the text says; else BARELY."""

    tier: int = NOWHERE
    paths: Sequence[str] = ()  # at most one more than MAX_HOLDERS
    namesakes: Sequence[str] = ()


class Lookup:
    """Searches one version, or only `among` some of its files."""

    def __init__(self, version: Version, among: Sequence[str] | None = None) -> None:
        self.version = version
        self._among = among
        self._having: dict[str, list[str]] = {}
        self._candidates: dict[str, list[str]] = {}
        self._code: dict[str, str] = {}
        self._tiers: dict[tuple[object, ...], int] = {}
        self._listed: dict[str, dict[str, list[str]]] = {}

    def prepare(self, references: Iterable[Reference]) -> None:
        """Read the files once for many references. Without this, each reads them for itself."""
        searched = (each for each in references if each.kind in ("name", "value", "flag"))
        wanted = {each.text: _surest_part(each) for each in searched if each.text not in self._candidates}
        runs = {run for text in wanted for run in _RUN.findall(text) if run not in self._having}
        is_for_git = (
            runs and len(wanted) <= _FEW_WORDS and self._among is None and len(self._paths) > _MANY_FILES
        )
        paths = self.version.grep(wanted.values()) if is_for_git and isinstance(self.version, Tree) else None
        if paths is None:
            self._index(runs)
        else:
            self._candidates |= dict.fromkeys(wanted, paths)

    def tier(self, reference: Reference, folder: str = "") -> int:
        """How well it is held. This stops at the first file that shows it."""
        key = (*reference[:3], folder)
        if key not in self._tiers:
            plain = reference._replace(context="") if reference.context == SNIPPET else reference
            self._tiers[key] = self.find(plain, folder, most=1).tier
        return self._tiers[key]

    def find(self, reference: Reference, folder: str = "", most: int = MAX_HOLDERS + 1) -> Found:
        """The text's paths and commands start from the root, or from the `folder` that it is kept in."""
        kind, text = reference.kind, reference.text
        if kind == "path":
            return self._path(text, [reference.context, folder, ""])
        if kind == "manager":
            locks = [path for name in MANAGERS[text][1] for path in self._files_named(name)]
            return _nearest(locks or self._listing(kind, text), folder)
        if kind == "task" and (task := task_in(text.split())):
            return _nearest(self._listing(task.runner, task.name), folder)
        if kind in ("dependency", "server"):
            paths = self._listing(kind, text)
            return Found(WELL, paths[: MAX_HOLDERS + 1]) if paths else Found()
        found = self.in_code(text, pattern_of(reference), most)
        return (
            Found() if reference.context == SNIPPET and not self._has(_DECLARES, text, found.paths) else found
        )

    def in_code(self, text: str, pattern: re.Pattern[str], most: int = 1) -> Found:
        """The files that have all the words of `text` and whose code matches, one that defines it first."""
        ordered = self._likely(text)
        if most > 1 and 1 < len(ordered) <= _MOST_ORDERED:
            word = re.escape(text)
            declared = re.compile(
                f"{word}(?:{'|'.join(f'(?<={each} {word})' for each in _KEYWORDS)})".encode()
            )
            ordered.sort(key=lambda path: not declared.search(self.version.content(path)))
        for tier in (WELL, BARELY):
            paths: list[str] = []
            for path in (each for each in ordered if tier_of(each) == tier):
                paths += [path] if self._matches(path, pattern) else []
                if len(paths) == most:
                    break
            if paths:
                return Found(tier, paths)
        return Found()

    def _likely(self, text: str) -> list[str]:
        if text in self._candidates:
            return list(self._candidates[text])
        runs = _RUN.findall(text)
        self._index(set(runs))
        fewest, *others = sorted((self._having[run] for run in runs), key=len) or [[]]
        having_all = set(fewest).intersection(*others)
        return [path for path in fewest if path in having_all]

    def is_defined(self, name: str, paths: Iterable[str]) -> bool:
        """Whether a name is the repository's own, and not only one that it takes from a library."""
        return self._has(f"{_DECLARES}|{_SETS}", name, paths)

    def _has(self, form: str, name: str, paths: Iterable[str]) -> bool:
        pattern = re.compile(form.format(re.escape(name)))
        lines = (line for path in paths for line in self.code(path).split("\n") if name in line)
        return any(pattern.search(line[:500]) for line in lines)

    def code(self, path: str) -> str:
        if path not in self._code:
            self._code[path] = without_comments(path, self.version.content(path).decode(errors="replace"))
        return self._code[path]

    def _matches(self, path: str, pattern: re.Pattern[str]) -> bool:
        if path not in self._code and not pattern.search(self.version.content(path).decode(errors="replace")):
            return False
        return bool(pattern.search(self.code(path)))

    @cached_property
    def _paths(self) -> Sequence[str]:
        return self.version.paths() if self._among is None else self._among

    def _index(self, runs: set[str]) -> None:
        if not (wanted := {run.encode() for run in runs if run not in self._having}):
            return
        having: dict[bytes, list[str]] = {run: [] for run in wanted}
        for path in (path for path in self._paths if tier_of(path) != NOWHERE):
            if b"\0" in (content := self.version.content(path))[:8000]:
                continue
            is_few = len(wanted) <= _FEW_WORDS
            words = content if is_few else set(content.translate(_NOT_IN_A_RUN).split())
            for run in filter(words.__contains__, wanted) if is_few else wanted.intersection(words):
                having[run].append(path)
        self._having |= {run.decode(): paths for run, paths in having.items()}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The files and folders that have each last part."""
        named: dict[str, list[str]] = {}
        seen = {""}
        for path in self._paths:
            while path not in seen:
                seen.add(path)
                folder, _, name = path.rpartition("/")
                named.setdefault(name, []).append(path)
                path = folder
        return named

    def _files_named(self, name: str) -> list[str]:
        return [path for path in self._by_name.get(name, ()) if self.version.has(path)]

    def _path(self, written: str, folders: Sequence[str]) -> Found:
        written = written.rstrip("/")
        named = self._files_named(written.rpartition("/")[2])
        for folder in dict.fromkeys(folders):
            if (path := _joined(folder, written)) in named:
                return Found(WELL, [path], [other for other in named if other != path][:MAX_HOLDERS])
        paths = [path for path in named if path.endswith(f"/{written}")]
        others = [path for path in named if path not in paths]
        return Found(BARELY if paths else NOWHERE, paths[: MAX_HOLDERS + 1], others[:MAX_HOLDERS])

    def _listing(self, what: str, name: str) -> list[str]:
        return self.listed(what).get(name, [])

    def listed(self, what: str) -> dict[str, list[str]]:
        """The manifests that have each dependency, server or task."""
        if what not in self._listed:
            self._listed[what] = {}
            for path in self._manifests(what):
                for each in listed_in(what, path.rpartition("/")[2], self.version.content(path)):
                    self._listed[what].setdefault(each, []).append(path)
        return self._listed[what]

    def _manifests(self, what: str) -> Iterator[str]:
        names = filter(manifest_names(what).fullmatch, self._by_name)
        return (path for name in names for path in self._by_name[name] if tier_of(path) == WELL)


def _surest_part(reference: Reference) -> str:
    """What every spelling has."""
    return max(_RUN.findall(reference.text), key=len) if reference.kind == "flag" else reference.text


def pattern_of(reference: Reference) -> re.Pattern[str]:
    """How code spells a name, a value or a flag. Each pattern starts with a literal, which makes it quick."""
    if reference.kind != "flag":
        text, edge = re.escape(reference.text), r"\w" if reference.kind == "name" else r"[\w-]"
        return re.compile(rf"{text}(?<!{edge}{text})(?!{edge})")
    # A parser may be given a flag without its dashes, or make it from the name of a field.
    first, dash, rest = reference.text[2:].partition("-")
    spellings = [rf"(?<=--{first}){dash}{rest}(?![\w-])", rf"""(?<=["']{first}){dash}{rest}["']"""]
    spellings += [rf"(?<!\w{first})_{rest.replace('-', '_')}\b"] if rest else []
    return re.compile(f"{first}(?:{'|'.join(spellings)})")


@lru_cache(maxsize=2**18)
def tier_of(path: str) -> int:
    """How good a witness a file is."""
    role = role_of(path)
    if role == "doc" or is_skipped(path) or is_instruction_file(path):
        return NOWHERE
    is_beside_code = role in ("test", "example") or _MIGRATION.search(path)
    if is_program(path):
        return BARELY if is_beside_code else WELL
    is_data = path.endswith(".json") and not _JSON_SETTINGS.search(path)
    return NOWHERE if is_beside_code or is_data or _NOT_SETTINGS.search(path) else WELL


def _nearest(paths: Sequence[str], folder: str) -> Found:
    """A command finds the manifests in the folder where it is run, and in those above."""
    near = [path for path in paths if f"{folder}/".startswith(path[: path.rfind("/") + 1])]
    return Found(WELL if near else BARELY, (near or paths)[: MAX_HOLDERS + 1]) if paths else Found()


def _joined(folder: str, path: str) -> str:
    while path.startswith("../") and folder:
        folder, path = folder.rpartition("/")[0], path[3:]
    return f"{folder}/{path}" if folder else path
