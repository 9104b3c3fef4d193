"""What a source file refers to: what it imports, and the names that it uses without qualifying them.

An import is written as a path in every language, with the imported name last: `from .cart import Cart` is
`./cart/Cart`, and Go's `http.Get` is `net/http/Get`. A last part `*` stands for any name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ember_core.syntax.languages import family_of

_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"', r"'(?:[^'\\\n]|\\.)*+'"
_CHARACTER, _TRIPLE = r"'(?:[^'\\\n]|\\[^'\n]{1,9}|\\')'", r'"{3}(?s:.*?)(?:"{3}|\Z)'
_SLASHED, _TICKED = r"//.*|/\*(?s:.*?)(?:\*/|\Z)", r"`[^`]*+`"
_NOT_CODE = {  # what is never code, and the strings that may name a file
    "python": (rf"#.*|{_TRIPLE}|'{{3}}(?s:.*?)(?:'{{3}}|\Z)", f"{_DOUBLE}|{_SINGLE}"),
    "ruby": (r"#.*", f"{_DOUBLE}|{_SINGLE}"),
    "javascript": (f"{_SLASHED}|{_TICKED}", f"{_DOUBLE}|{_SINGLE}"),
    "go": (f"{_SLASHED}|{_TICKED}|{_CHARACTER}", _DOUBLE),
    "": (f"{_SLASHED}|{_TRIPLE}|{_CHARACTER}", _DOUBLE),
}
_STRING = re.compile(f"{_DOUBLE}|{_SINGLE}")
_LONG_LINE = re.compile(r"^.{2000,}", re.MULTILINE)  # is data, on which the patterns below would be slow
_BARE_NAME = re.compile(r"(?<![\w.$])(?<!->)[A-Za-z_]\w{1,60}\b")
_MEMBER = re.compile(r"(?<![\w.$])([A-Za-z_]\w*+)((?:\.\w+)+)")
_RUST_PATH = re.compile(r"(?<![\w:])\w++(?:::\w+)+")
_RUST_USE = re.compile(r"\buse\s+([\w:{},*\s]++);?")
_RUST_PIECE = re.compile(r"\bas\s+\w+|[\w*]+|[{},]")
# In Go a local variable, a parameter or a field often has the name of a type in the file next door.
_GO_LOCAL = re.compile(
    r"\b(\w+)(?=(?:, \w+){0,8} :=)|\bvar (\w+)|(?<=[(,\t ])([a-z]\w*+)(?=(?:, \w+){0,8} +(?:[\w*\[]|\.\.\.))"
)
_GO_MEMBER = re.compile(r"(?<=\) )\w+(?=\()|^\t+(?!case\b)\w+(?=:| +[\w*\[])", re.MULTILINE)
_MOST_DEPTH = 12  # parts of an import

Imports = Iterator[tuple[str, str]]  # each with the name by which the file then knows it, if that matters


class References(NamedTuple):
    imports: list[str]
    names: list[str]


def family(path: str) -> str:
    """The languages that import each other have one name; empty for one whose imports are not read."""
    return "javascript" if path.endswith((".vue", ".svelte", ".astro")) else family_of(path) or ""


def references_in(path: str, text: str) -> References:
    """Comments and strings refer to nothing."""
    language = family(path)
    with_strings = without_comments(path, _LONG_LINE.sub("", text))
    code = _STRING.sub(" ", with_strings)
    found = list(_READERS[language](with_strings)) if language in _READERS else []
    imports, known_as = {target for target, _ in found}, {name: target for target, name in found if name}
    for owner, members in set(_MEMBER.findall(code)) if known_as else ():
        if owner in known_as:
            imports.add(known_as[owner] + members.replace(".", "/"))
    names = set(_BARE_NAME.findall(_GO_MEMBER.sub(" ", code) if language == "go" else code))
    if language == "go":
        names -= {"".join(groups) for groups in _GO_LOCAL.findall(code)}
    usable = (each for each in imports if each.count("/") < _MOST_DEPTH and len(each.split()) == 1)
    return References(sorted(usable), sorted(names))


def without_comments(path: str, text: str) -> str:
    """A program less its comments and docstrings, with every line in its place."""
    return _comments(family(path)).sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


@cache
def _comments(language: str) -> re.Pattern[str]:
    comments, strings = _NOT_CODE.get(language, _NOT_CODE[""])
    return re.compile(f"{comments}|({strings})")


def _renamed(listed: str) -> Iterator[tuple[str, str]]:
    """`a, b as c` gives (a, a) and (b, c)."""
    for name, alias in re.findall(r"(?:\btype\s+)?([\w.*$]+)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?", listed):
        yield name, alias or name


def _python(code: str) -> Imports:
    pattern = r"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^()]*\)|(?:[^\n;\\]|\\\n)+)"
    for dots, module, listed in re.findall(pattern, code, re.MULTILINE):
        start = ["."] + [".."] * (len(dots) - 1) if dots else []
        for name, alias in _renamed(listed):
            yield "/".join(filter(None, [*start, *module.split("."), *name.split(".")])), alias


def _script(code: str) -> Imports:
    pattern = (
        r"\b(?:import|export)\b([\w ,*$]{0,200}?(?:\{[\w\s,$]*+\}\s*)?)\bfrom\s*['\"]([^'\"\n]+)"
        r"|(?:\b(?:const|let|var)\s+([\w$]++|\{[\w\s,:$]*+\})\s*=\s*(?:await\s+)?)?\b(?:require|import)\s*\(?\s*['\"]([^'\"\n]+)"
    )
    for found in re.findall(pattern, code):
        clause, module = found[:2] if found[1] else found[2:]
        module = re.sub(r"\.[cm]?jsx?$", "", module).rstrip("/")
        whole, _, braced = clause.partition("{")
        yield from ((f"{module}/{name}", alias) for name, alias in _renamed(braced))
        if whole.strip() == "*":
            yield f"{module}/*", ""
        elif not braced or whole.strip() not in ("", "type"):
            yield module, next((alias for _, alias in _renamed(whole)), "")


def _go(code: str) -> Imports:
    for block in re.findall(r"^import\s*(\([^()]*\)|.*)", code, re.MULTILINE):
        for alias, package in re.findall(r'(?:(\w+)[ \t]+)?"([^"\n]+)"', block):
            yield package, alias or re.sub(r"[/.]v\d+$", "", package).rpartition("/")[2]


def _rust(code: str) -> Imports:
    code = code.partition("\n#[cfg(test)]\nmod tests {")[0]
    used = [parts for tree in _RUST_USE.findall(code) for parts in _use_paths(tree)]
    known_as = {parts[-1]: parts for parts in used}
    declared = set(re.findall(r"\bmod (\w+);", code))
    inline = [each.split("::") for each in set(_RUST_PATH.findall(_RUST_USE.sub("", code)))]
    for first, *rest in used + [known_as.get(first, [first]) + rest for first, *rest in inline]:
        yield "/".join(["self"] * (first in declared) + [first, *rest]), ""


def _use_paths(tree: str) -> Iterator[list[str]]:
    """`a::{self, b::C}` gives a, and a, b, C."""
    outer: list[list[str]] = [[]]
    own: list[str] = []
    for piece in [*_RUST_PIECE.findall(tree), ","]:
        if piece == "{":
            outer.append((outer[-1] + own)[:_MOST_DEPTH])
            own = []
        elif piece in ",}":
            if own:
                yield outer[-1] if own == ["self"] and outer[-1] else outer[-1] + own
            own = []
            if piece == "}" and len(outer) > 1:
                outer.pop()
        elif len(piece.split()) == 1:
            own.append(piece)


def _java(code: str) -> Imports:
    for name in re.findall(r"^import\s+(?:static\s+)?([\w.*]+)", code, re.MULTILINE):
        yield name.replace(".", "/"), ""


def _c(code: str) -> Imports:
    for header in re.findall(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', code, re.MULTILINE):
        yield f"{header}/*", ""


def _ruby(code: str) -> Imports:
    for relative, file in re.findall(
        r"\b(?:require(_relative)?|autoload[ (]:\w+,)[ (]+['\"]([^'\"\n]+)", code
    ):
        yield f"{'./' if relative else ''}{file.removesuffix('.rb')}/*", ""


_READERS: dict[str, Callable[[str], Imports]] = {
    "python": _python, "javascript": _script, "go": _go, "rust": _rust, "java": _java, "c": _c, "ruby": _ruby,
}  # fmt: skip
