"""Which source files use which: by following imports, and by name only where a language needs no import."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ember_core.code.definitions import VALUE_KINDS
from ember_core.code.index import CodeIndex
from ember_core.code.manifests import Manifest, read_manifests
from ember_core.code.references import family
from ember_core.text.terms import parts

FOLDER_MODULES = ("__init__", "index", "mod", "lib")  # files that are imported by their folder's name
_CALLED_BY_THE_LANGUAGE = ("init", "initialize", "prototype", "toString", "main")
_PACKAGE_IS_FOLDER = ("go", "java")  # where a neighbour is used without an import
_GLOBAL_NAMES = ("c_sharp", "ruby", "c", "")  # where any file is
_C_UNITS = (".c", ".cc", ".cpp", ".cxx")  # whose functions are reached without an include
_MOST_VALUES = 2  # before the rest of a file's symbols, or a list of constants would hide its functions
_MOST_HOPS = 4  # from a name to the file that defines it, through files that pass it on

Use = tuple[str, str]  # a file, and the name of it that is used, if that is known


class Symbol(NamedTuple):
    name: str
    kind: str
    line: int


class Usage(NamedTuple):
    """How many other source files use a file, and its top-level symbols, most used first."""

    referenced_by: int
    symbols: list[Symbol]


class _File(NamedTuple):
    family: str
    imports: list[str]
    symbols: dict[str, Symbol]  # largest first


def usage(index: CodeIndex) -> dict[str, Usage]:
    """For each source file. Tests and examples neither count nor are counted."""
    paths = [path for (path,) in index.db.execute("SELECT path FROM files WHERE checkout = ?", (index.id,))]
    files = _source_files(index)
    modules = _Modules(files, paths, read_manifests(index.checkout, paths))
    users: Counter[str] = Counter()
    uses: Counter[Use] = Counter()
    sql = "SELECT path, names FROM files JOIN mentions USING (version) WHERE checkout = ?"
    for user, names in index.db.execute(sql, (index.id,)):
        found = {use for use in modules.used_by(user, set(names.split())) if use[0] != user}
        uses.update(found)
        users.update({path for path, _ in found})

    passed_on = defaultdict(list)  # for a file that defines nothing, such as a package's index
    for path, name in sorted(uses, key=lambda use: (-uses[use], use)):
        if name and not files[path].symbols and files[path].family:
            passed_on[path].append(Symbol(name, "export", 1))
    return {
        path: Usage(users[path], passed_on[path] or _key_symbols(path, files[path], uses)) for path in files
    }


def _key_symbols(path: str, file: _File, uses: Counter[Use]) -> list[Symbol]:
    """Public before private, and then by use. A value or a private name counts only if another file uses it."""

    def is_private(symbol: Symbol) -> bool:
        own = symbol.name.rpartition(".")[2]
        return own.startswith(("_", "test_")) or (file.family == "go" and own[0].islower())

    kept = [
        s for s in file.symbols.values() if uses[path, s.name] or not (s.kind in VALUE_KINDS or is_private(s))
    ]
    ranked = sorted(kept, key=lambda symbol: (is_private(symbol), -uses[path, symbol.name]))
    more_values = [s for s in ranked if s.kind in VALUE_KINDS or (file.family == "c" and s.name.isupper())][
        _MOST_VALUES:
    ]
    return sorted(ranked, key=set(more_values).__contains__)


def _source_files(index: CodeIndex) -> dict[str, _File]:
    sql = "SELECT path, imports FROM files JOIN mentions USING (version) WHERE checkout = ? ORDER BY path"
    files = {path: _File(family(path), each.split(), {}) for path, each in index.db.execute(sql, (index.id,))}
    rows: list[Any] = index.db.execute(
        "SELECT f.path, iif(n.kind = 'method', n.qualified, n.name), n.kind, n.start_line, owner.kind"
        " FROM files f JOIN mentions USING (version) JOIN nodes n USING (version)"
        " JOIN nodes owner ON (owner.version, owner.number) = (n.version, n.parent)"
        " WHERE checkout = ? AND owner.kind IN ('file', 'module') AND n.kind != 'impl' AND length(n.name) > 1"
        " AND 'tests' NOT IN (owner.name, n.name) ORDER BY n.start_line - n.end_line, n.start_line",
        (index.id,),
    ).fetchall()
    # A module that several files open is a namespace, and belongs to none of them.
    opened = Counter(name for _, name in {(path, name) for path, name, kind, *_ in rows if kind == "module"})
    for path, name, kind, line, owner_kind in rows:
        is_mixed_in = files[path].family == "ruby" and (kind, owner_kind) == ("function", "module")
        is_namespace = kind == "module" and opened[name] > 1
        if not (is_mixed_in or is_namespace or name in _CALLED_BY_THE_LANGUAGE or name.startswith("__")):
            files[path].symbols.setdefault(name, Symbol(name, kind, line))
    return files


def _split(path: str) -> tuple[str, str]:
    """A file's folder, and its name without any suffix."""
    folder, _, name = path.rpartition("/")
    return folder, name.rpartition(".")[0].removesuffix(".d")


class _Modules:
    """Finds the file behind an import or a name."""

    def __init__(self, files: dict[str, _File], paths: list[str], manifests: list[Manifest]) -> None:
        """`paths` has all files, since an empty `__init__.py` is not indexed and still makes a package."""
        self._files = files
        self._python_packages = {folder for folder, stem in map(_split, paths) if stem == "__init__"} - {""}
        self._packages = {each.name: each.folder for each in reversed(manifests) if each.name}
        self._at: dict[tuple[str, str], str] = {}  # by family, and the path that imports it
        self._named: dict[tuple[str, str], list[str]] = defaultdict(list)  # files and folders, by last part
        self._definers: dict[tuple[str, str, str], list[str]] = defaultdict(list)  # by family, scope and name
        self._includes: dict[str, set[str]] = {}
        self._passed_on: dict[tuple[str, str, int], list[Use]] = {}
        for path, file in files.items():
            folder, stem = _split(path)
            self._at.setdefault((file.family, path), path)
            self._at.setdefault((file.family, posixpath.join(folder, stem)), path)
            if stem in FOLDER_MODULES or (file.family, stem) == ("rust", "main"):
                self._at.setdefault((file.family, folder), path)
            scope = folder if file.family in _PACKAGE_IS_FOLDER else ""
            for name in file.symbols if file.family else [stem]:
                self._definers[file.family, scope, name].append(path)
        for language, place in {(f, up) for f, at in self._at for up in _upwards(at)}:
            self._named[language, place.rpartition("/")[2]].append(place)

    def used_by(self, user: str, names: set[str]) -> Iterator[Use]:
        """What a file with these unqualified names uses."""
        language, imports, own = self._files[user]
        names = names - own.keys()
        if language == "c":  # where `out` or `size` is more likely a variable
            names = {name for name in names if len(parts(name)) > 1 or name[0].isupper()}
        for target in imports:
            yield from self._imported(user, target, names)
        if language in _PACKAGE_IS_FOLDER:
            yield from self._in_folder(language, _split(user)[0], names)
        elif language in _GLOBAL_NAMES:
            yield from self._global(user, names)

    def _global(self, user: str, names: set[str]) -> Iterator[Use]:
        """The names that one file alone defines, or one alone in the user's folder, and that are no mere word."""
        language, folder = self._files[user].family, _split(user)[0]
        included = self._included(user) if language == "c" else set()
        for name in names:
            definers = self._definers.get((language, "", name), [])
            if language == "c":
                is_linked = not name.isupper()  # a macro is not
                definers = [
                    path for path in definers if path in included or (is_linked and path.endswith(_C_UNITS))
                ]
            if len(definers) > 1:
                definers = [path for path in definers if _split(path)[0] == folder]
            if len(definers) == 1 and (language == "c" or name[0].isupper()):
                yield definers[0], name

    def _included(self, user: str) -> set[str]:
        """The headers that a C file includes, itself or through others."""
        found, waiting = set[str](), [user]
        while waiting:
            path = waiting.pop()
            if path not in self._includes:
                uses = (
                    use for each in self._files[path].imports for use in self._imported(path, each, set())
                )
                self._includes[path] = {header for header, _ in uses}
            waiting += self._includes[path] - found
            found |= self._includes[path]
        return found

    def _in_folder(self, language: str, folder: str, names: set[str]) -> Iterator[Use]:
        return ((path, name) for name in names for path in self._definers.get((language, folder, name), ()))

    def _imported(self, user: str, target: str, names: set[str], hops: int = 0) -> list[Use]:
        """The file that an import names and, if that only passes the name on, the one that defines it."""
        language = self._files[user].family
        for start, rest in self._starts(user, target.split("/")):
            if language == "go" or (language == "java" and rest[-1:] == ["*"]):
                for cut in range(len(rest)):
                    wanted = names if rest[cut] == "*" else {rest[cut]}
                    if found := list(self._in_folder(language, _joined(start, rest[:cut]), wanted)):
                        return found
                continue
            for cut in range(len(rest), -1, -1):
                if path := self._at.get((language, _joined(start, rest[:cut]))):
                    name = rest[cut] if cut < len(rest) else ""
                    if name == "*" or (not name and language in ("java", "javascript")):
                        return [(path, each) for each in ["", *(names & self._files[path].symbols.keys())]]
                    return [(path, name), *self._origin(path, name, hops)]
        return []

    def _origin(self, path: str, name: str, hops: int) -> list[Use]:
        file = self._files[path]
        if not name or name in file.symbols or hops >= _MOST_HOPS:
            return []
        if (path, name, hops) not in self._passed_on:
            named = [each for each in file.imports if each.endswith(f"/{name}")]
            starred = [each[:-1] + name for each in file.imports if each.endswith("/*")]
            found = [use for each in named or starred for use in self._imported(path, each, set(), hops + 1)]
            self._passed_on[path, name, hops] = [u for u in found if name in self._files[u[0]].symbols]
        return self._passed_on[path, name, hops]

    def _starts(self, user: str, target: list[str]) -> Iterator[tuple[str, list[str]]]:
        """The places where an import may begin, likeliest first, each with the parts that follow."""
        language, (folder, stem) = self._files[user].family, _split(user)
        if target[0] in (".", "..") or language == "c":
            dots = next((at for at, part in enumerate(target) if part not in (".", "..")), len(target))
            taken = dots if language == "python" else dots + 1
            yield _joined(folder, target[:taken]), target[taken:]
        if language == "rust" and target[0] in ("crate", "self", "super"):
            here = folder if stem in (*FOLDER_MODULES, "main") else posixpath.join(folder, stem)
            roots = (
                up
                for up in _upwards(folder)
                if _split(self._at.get((language, up), ""))[1] in ("lib", "main")
            )
            start = next(roots, folder) if target[0] == "crate" else here
            steps = [".." if part == "super" else part for part in target if part not in ("crate", "self")]
            yield _joined(start, steps[: steps.count("..")]), steps[steps.count("..") :]
        elif language in ("go", "rust", "javascript"):
            yield from self._in_packages(target)
        if language == "javascript" and target[0] in ("@", "~", "#", "src", "$lib"):
            for up in _upwards(folder):  # the usual aliases of a project's own source folder
                yield (
                    _joined(up, ["src", *(["lib"] if target[0] == "$lib" else []), *target[1:2]]),
                    target[2:],
                )
                yield _joined(up, target[1:2]), target[2:]
        elif language in ("python", "java", "ruby", "c"):
            places = [
                each for each in self._named.get((language, target[0]), ()) if self._is_top(language, each)
            ]
            places.sort(key=lambda each: (-len(posixpath.commonprefix([each, user])), len(each), each))
            yield from ((place, target[1:]) for place in places)

    def _in_packages(self, target: list[str]) -> Iterator[tuple[str, list[str]]]:
        for cut in range(len(target), 0, -1):
            if (folder := self._packages.get("/".join(target[:cut]))) is not None:
                yield from ((_joined(folder, inner), target[cut:]) for inner in (["src"], []))

    def _is_top(self, language: str, place: str) -> bool:
        """Whether an import can begin here. `import types` does not mean the types.py inside a package."""
        folder = place.rpartition("/")[0]
        if language == "python":
            return self._python_packages.isdisjoint(_upwards(folder))
        return language != "ruby" or folder.rpartition("/")[2] == "lib"


def _joined(folder: str, steps: list[str]) -> str:
    path = posixpath.normpath(posixpath.join(folder, *steps))
    return "" if path == "." else path


def _upwards(place: str) -> Iterator[str]:
    """A path, and each folder around it up to the root."""
    while place:
        yield place
        place = place.rpartition("/")[0]
    yield ""
