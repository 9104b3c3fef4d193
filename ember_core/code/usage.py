"""Which source files use which: by following imports, and by name only where a language needs no import."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ember_core.code.definitions import VALUE_KINDS
from ember_core.code.index import CodeIndex
from ember_core.code.manifests import Manifest, read_manifests
from ember_core.code.references import family
from ember_core.text.terms import parts

FOLDER_MODULES = ("__init__", "index", "mod", "lib")  # files that are imported by their folder's name
_CALLED_BY_THE_LANGUAGE = ("init", "initialize", "prototype", "toString", "main")
_PACKAGE_IS_FOLDER = ("go", "java")  # where a neighbour is used without an import
_GLOBAL_NAMES = ("c_sharp", "ruby", "c", "")  # where any file is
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
    held = index.db.execute("SELECT path FROM files WHERE checkout = ? AND version IS NOT NULL", (index.id,))
    files = _source_files(index)
    modules = _Modules(files, read_manifests(index.checkout, [path for (path,) in held]))
    users: Counter[str] = Counter()
    uses: Counter[Use] = Counter()
    sql = "SELECT path, names FROM files JOIN mentions USING (version) WHERE checkout = ?"
    for user, names in index.db.execute(sql, (index.id,)):
        found = {use for use in modules.used_by(user, set(names.split())) if use[0] != user}
        uses.update(found)
        users.update({path for path, _ in found})

    def key_symbols(path: str) -> list[Symbol]:
        """A value, or a name that is marked as private, counts only if another file uses it."""
        ranked = sorted(files[path].symbols.values(), key=lambda symbol: -uses[path, symbol.name])
        return [s for s in ranked if uses[path, s.name] or not (s.kind in VALUE_KINDS or s.name[0] == "_")]

    return {path: Usage(users[path], key_symbols(path)) for path in files}


def _source_files(index: CodeIndex) -> dict[str, _File]:
    sql = "SELECT path, imports FROM files JOIN mentions USING (version) WHERE checkout = ? ORDER BY path"
    files = {path: _File(family(path), each.split(), {}) for path, each in index.db.execute(sql, (index.id,))}
    for path, name, kind, line in index.db.execute(
        "SELECT f.path, n.name, n.kind, n.start_line FROM files f JOIN mentions USING (version)"
        " JOIN nodes n USING (version)"
        " JOIN nodes owner ON (owner.version, owner.number) = (n.version, n.parent)"
        " WHERE checkout = ? AND owner.kind IN ('file', 'module') AND owner.name != 'tests'"
        " AND n.kind NOT IN ('method', 'impl') AND length(n.name) > 1"
        " AND (n.kind != 'module' OR NOT EXISTS (SELECT 1 FROM nodes inner_ WHERE inner_.version = n.version"
        "  AND inner_.parent = n.number AND inner_.kind IN ('module', 'class')) AND n.name != 'tests')"
        " ORDER BY n.start_line - n.end_line, n.start_line",
        (index.id,),
    ):
        if name not in _CALLED_BY_THE_LANGUAGE and not name.startswith("__"):
            files[path].symbols.setdefault(name, Symbol(name, kind, line))
    return files


def _split(path: str) -> tuple[str, str]:
    """A file's folder, and its name without any suffix."""
    folder, _, name = path.rpartition("/")
    return folder, name.rpartition(".")[0].removesuffix(".d")


class _Modules:
    """Finds the file behind an import or a name."""

    def __init__(self, files: dict[str, _File], manifests: list[Manifest]) -> None:
        self._files = files
        self._packages = {each.name: each.folder for each in reversed(manifests) if each.name}
        self._at: dict[tuple[str, str], str] = {}  # by family, and the path that imports it
        self._named: dict[tuple[str, str], list[str]] = defaultdict(list)  # files and folders, by last part
        self._definers: dict[tuple[str, str, str], list[str]] = defaultdict(list)  # by family, scope and name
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
        for target in imports:
            yield from self._imported(user, target, names)
        if language in _PACKAGE_IS_FOLDER:
            yield from self._in_folder(language, _split(user)[0], names)
        elif language in _GLOBAL_NAMES:
            for name in names:
                definers = self._definers.get((language, "", name), ())
                if len(definers) == 1 and self._is_global(definers[0], name):
                    yield definers[0], name

    def _is_global(self, path: str, name: str) -> bool:
        """Whether a name that one file alone defines surely means that definition."""
        if self._files[path].family == "c":  # a header is used only by those that include it
            return path.endswith((".c", ".cc", ".cpp", ".cxx")) and len(parts(name)) > 1
        return name[0].isupper()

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
                    if name == "*" or (not name and language == "java"):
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
            return not any((language, _joined(up, ["__init__"])) in self._at for up in _upwards(folder))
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
