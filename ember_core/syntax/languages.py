"""Which grammar reads a file. Importing this module does not load tree-sitter."""

from __future__ import annotations

import os

SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c",
    # A .h file may hold either language, and the C++ grammar reads nearly all of C.
    "cpp": ".cpp .cc .cxx .c++ .h .hpp .hh .hxx .ipp",
    "c_sharp": ".cs",
    "ruby": ".rb .rake .gemspec .ru",
}
_BY_SUFFIX = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes.split()}
_BY_NAME = {"gemfile": "ruby", "rakefile": "ruby"}
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}


def language_of(path: str) -> str | None:
    """The language of the file at `path`, or None if Ember has no grammar for it."""
    name = os.path.basename(path).lower()
    return _BY_SUFFIX.get(os.path.splitext(name)[1]) or _BY_NAME.get(name)


def family_of(path: str) -> str | None:
    """A name shared by the languages that a definition can move between, such as C and C++."""
    language = language_of(path)
    return language and _FAMILIES.get(language, language)
