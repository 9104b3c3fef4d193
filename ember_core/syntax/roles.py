"""What a path's name says: whether to index the file, its language, and its role in the repository."""

from __future__ import annotations

import re

from ember_core.syntax.languages import language_of
from ember_core.text.secret_files import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    NameReason = Literal["dependency", "secret", "binary", "data", "lock", "minified", "generated", "deep"]

MAX_DEPTH = 100  # folders
ROLES = ("source", "doc", "config", "example", "test")  # in the order of indexing


def _by_suffix(table: dict[str, str]) -> dict[str, str]:
    return {suffix: name for name, suffixes in table.items() for suffix in suffixes.split()}


_PROGRAMS = _by_suffix({
    "kotlin": "kt kts", "swift": "swift", "php": "php", "scala": "scala sc", "dart": "dart", "lua": "lua",
    "elixir": "ex exs", "erlang": "erl hrl", "haskell": "hs", "ocaml": "ml mli", "zig": "zig", "r": "r",
    "julia": "jl", "perl": "pl pm", "shell": "sh bash zsh fish", "powershell": "ps1 psm1", "sql": "sql",
    "objective-c": "m mm", "clojure": "clj cljs cljc", "groovy": "groovy", "f_sharp": "fs", "cuda": "cu cuh",
    "vue": "vue", "svelte": "svelte", "astro": "astro", "solidity": "sol", "nim": "nim", "cython": "pyx",
    "protobuf": "proto", "graphql": "graphql gql", "terraform": "tf", "lisp": "el lisp scm", "nix": "nix",
    "fortran": "f90 f", "verilog": "v sv",
})  # fmt: skip
_DOCS = _by_suffix({"markdown": "md mdx markdown", "restructuredtext": "rst", "text": "txt adoc org tex"})
_OTHERS = _by_suffix({
    "html": "html htm", "css": "css scss sass less", "json": "json jsonc", "yaml": "yml yaml", "toml": "toml",
    "xml": "xml", "ini": "ini cfg conf",
})  # fmt: skip
_SHOWN_AS = {"tsx": "typescript"}

_SKIPPED_SUFFIXES = _by_suffix({
    "binary": """png jpg jpeg gif ico webp bmp tif tiff svg psd pdf mp3 mp4 mov wav ogg webm woff woff2 ttf otf
        eot zip gz tgz bz2 xz 7z tar jar whl pyc class o a so dll dylib exe wasm bin db sqlite sqlite3 parquet
        npy onnx pt safetensors mo""",
    "data": "csv tsv jsonl ndjson geojson log po pot map snap ipynb",
    "lock": "lock lockb",
})  # fmt: skip
_SKIPPED_NAME = re.compile(
    r"(?P<lock>(?:package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go\.sum)"
    r"|(?P<minified>.*[.-]min\.(?:js|css))"
    r"|(?P<generated>.*(?:\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?|\.(?:g|designer)\.(?:dart|cs)))"
)
SKIPPED_FOLDERS = frozenset({"node_modules", "bower_components", "site-packages", "__pycache__", ".git"})

_TEST = re.compile(
    r"(?:^|/)(?i:tests?|specs?|__tests__|__mocks__|testdata|fixtures|e2e|\w+[._-]tests?|tests?-[\w-]+(?=/src/))/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+$"
)
_EXAMPLE = re.compile(
    r"(?:^|/)(?i:_?examples?|samples?|demos?|bench(?:es|marks?)?|docs?(?:_src)?|vendor|dist|third[_-]?party)/"
    r"|[a-z](?:Benchmark|Example)\.(?:java|kt|cs)$"
)
_TOOLING = re.compile(
    r"(?:^|/)\.|^(?:scripts?|support|ci|website|fuzz|hack)/"
    r"|(?:^|/)(?:[\w.-]+\.config\.\w+|setup\.py|noxfile\.py|build\.rs|[Gg]emfile|[Rr]akefile|[\w-]+\.gemspec)$"
)
_JVM_PACKAGE = re.compile(r"(?<=src/main/).*/")  # com/example/demo is a package, not an example


def _name_and_suffix(path: str) -> tuple[str, str]:
    name = path.rpartition("/")[2].lower()
    return name, name.rpartition(".")[2] if "." in name else ""


def skip_reason(path: str) -> NameReason | None:
    """Why the name alone shows that this is not a file that people write and read, if it does."""
    name, suffix = _name_and_suffix(path)
    if is_secret_file(path):
        return "secret"
    if not SKIPPED_FOLDERS.isdisjoint(path.split("/")):
        return "dependency"
    if path.count("/") > MAX_DEPTH:
        return "deep"
    named = _SKIPPED_NAME.fullmatch(name)
    return named.lastgroup if named else _SKIPPED_SUFFIXES.get(suffix)  # type: ignore[return-value]


def is_skipped(path: str) -> bool:
    """Whether the name alone shows a binary, data, generated or secret-bearing file."""
    return skip_reason(path) is not None


def language_name(path: str) -> str:
    """The file's language, whether or not Ember can parse it; "text" if unknown."""
    if parsed := language_of(path):
        return _SHOWN_AS.get(parsed, parsed)
    _, suffix = _name_and_suffix(path)
    return _PROGRAMS.get(suffix) or _DOCS.get(suffix) or _OTHERS.get(suffix) or "text"


def is_program(path: str) -> bool:
    """Whether the file is in a programming language."""
    return bool(language_of(path)) or _name_and_suffix(path)[1] in _PROGRAMS


def role_of(path: str) -> str:
    """One of ROLES. Vendored code and benchmarks count as examples; templates and styles as config."""
    place = _JVM_PACKAGE.sub("", path)
    if _TEST.search(place):
        return "test"
    if is_program(path):
        return "example" if _EXAMPLE.search(place) else "source"
    name, suffix = _name_and_suffix(path)
    is_doc = suffix in _DOCS and not name.startswith(("requirements", "cmakelists"))
    return "doc" if is_doc or name in ("readme", "license", "changelog", "authors") else "config"


def is_product(path: str) -> bool:
    """Whether a file is source that the project ships, not a script that builds, checks or presents it."""
    return role_of(path) == "source" and not _TOOLING.search(path)
