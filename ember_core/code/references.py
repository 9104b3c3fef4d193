"""Which files use which, judged by the names that one defines and another mentions."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from ember_core.code.chunking import VALUE_KINDS
from ember_core.code.index import CodeIndex
from ember_core.syntax.languages import family_of
from ember_core.text.terms import parts

_MAX_DEFINERS = 4  # a name that more files define says nothing about any of them
_CALLED_BY_THE_LANGUAGE = ("init", "initialize", "prototype", "toString")
_NAMED_BY_FOLDER = ("go", "java", "c_sharp", "c", "ruby")  # where a neighbour needs no import of the file


class Symbol(NamedTuple):
    name: str
    kind: str
    line: int


class Usage(NamedTuple):
    """How many other source files use a file, and its top-level symbols, most used first."""

    referenced_by: int
    symbols: list[Symbol]


def usage(index: CodeIndex) -> dict[str, Usage]:
    """For each source file that defines something. Tests and examples neither count nor are counted."""
    symbols = _top_symbols(index)
    definers = defaultdict(list)
    for path, defined in symbols.items():
        for name in defined:
            definers[name].append(path)
    users, uses = _count_uses(index, symbols, definers)

    def key_symbols(path: str) -> list[Symbol]:
        """A value counts only if it is this file's own and another uses it, which `logger` is not."""
        ranked = sorted(symbols[path].values(), key=lambda symbol: -uses[path, symbol.name])
        return [
            symbol
            for symbol in ranked
            if symbol.kind not in VALUE_KINDS or (uses[path, symbol.name] and len(definers[symbol.name]) == 1)
        ]

    return {path: Usage(users[path], key_symbols(path)) for path in symbols}


def _count_uses(
    index: CodeIndex, symbols: dict[str, dict[str, Symbol]], definers: dict[str, list[str]]
) -> tuple[Counter[str], Counter[tuple[str, str]]]:
    """How many other files use each path, and each name of a path."""
    users: Counter[str] = Counter()
    uses: Counter[tuple[str, str]] = Counter()
    sql = "SELECT path, names FROM files JOIN mentions USING (version) WHERE checkout = ?"
    for user, listed in index.db.execute(sql, (index.id,)):
        mentioned = set(listed.split())
        found = [
            (path, name)
            for name in mentioned & definers.keys() - symbols.get(user, {}).keys()
            if len(definers[name]) <= _MAX_DEFINERS
            for path in definers[name]
            if _means(user, mentioned, path, name, len(definers[name]) == 1)
        ]
        uses.update(found)
        users.update({path for path, _ in found})
    return users, uses


def _top_symbols(index: CodeIndex) -> dict[str, dict[str, Symbol]]:
    """By path and name, largest first."""
    symbols: dict[str, dict[str, Symbol]] = defaultdict(dict)
    for path, name, kind, line in index.db.execute(
        "SELECT f.path, n.name, n.kind, n.start_line FROM files f JOIN mentions USING (version)"
        " JOIN nodes n USING (version)"
        " JOIN nodes owner ON (owner.version, owner.number) = (n.version, n.parent)"
        " WHERE checkout = ? AND owner.kind IN ('file', 'module') AND owner.name != 'tests'"
        " AND n.kind NOT IN ('method', 'impl', 'module') AND length(n.name) > 1"
        " ORDER BY n.start_line - n.end_line",
        (index.id,),
    ):
        if not name.startswith("_") and name not in _CALLED_BY_THE_LANGUAGE:
            symbols[path].setdefault(name, Symbol(name, kind, line))
    return symbols


def _means(user: str, mentioned: set[str], path: str, name: str, is_only: bool) -> bool:
    """Whether a mention is of this file's symbol. An everyday word needs its module named as well."""
    family = family_of(path)
    if family != family_of(user):
        return False
    folder, _, file = path.rpartition("/")
    module, package = file.partition(".")[0], folder.rpartition("/")[2]
    if is_only and len(parts(name)) > 1:
        return True
    if module in ("__init__", "index", "mod", "lib"):
        return package in mentioned
    is_near = package in mentioned or (family in _NAMED_BY_FOLDER and user.rpartition("/")[0] == folder)
    return (module in mentioned and module != name) or (is_only and is_near and name[0].isupper())
