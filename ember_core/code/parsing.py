"""Turning a file into all that the index stores of it. It needs no database, so any process can do it."""

from __future__ import annotations

from collections.abc import Container
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ember_core.code.chunking import Chunk, Node, split
from ember_core.code.references import References, references_in
from ember_core.code.source import ContentReason, Source, open_source
from ember_core.git.checkout import Checkout
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.secrets import find_secret, redact
from ember_core.text.terms import STOP_WORDS, index_text, parts, words

PARSER = 2  # raise it when a file would be stored differently, and reset the files' stamps in a migration

GIST_WORDS = {"source": 56, "doc": 48, "config": 24, "example": 32, "test": 20}
_READ_CHARACTERS = 2_500
_SYNTAX = """def self cls return import from as if else elif for while in is not none true false null nil
    undefined const let var fn func function pub use mod impl mut public private protected static final void
    new end export require package include int str string bool boolean param params returns try except
    catch pass src lib main index init py js ts com org"""
_NOISE = STOP_WORDS | frozenset(_SYNTAX.split())


class Entry(NamedTuple):
    """A chunk with what is embedded, and with the terms of its names, its path and its text."""

    chunk: Chunk
    gist: str
    terms: tuple[str, str, str]


class Parsed(NamedTuple):
    nodes: list[Node]
    entries: list[Entry]
    references: References | None  # of source files only


class Reading(NamedTuple):
    """A file that is left out has a `reason`. Any other has a `hash` and, unless that was known, is `parsed`."""

    path: str
    reason: ContentReason | None = None
    hash: str | None = None
    parsed: Parsed | None = None


def read(checkout: Checkout, path: str, known: Container[str]) -> Reading:
    """Read a file, and parse it unless its hash is `known`."""
    source = open_source(checkout, path)
    if isinstance(source, str):
        return Reading(path, source)
    if source.hash in known:
        return Reading(path, None, source.hash)
    reason = source.skip_reason
    return Reading(path, reason) if reason else Reading(path, None, source.hash, _parse(source))


def entry(path: str, chunk: Chunk, text: str, embedded: str) -> Entry:
    names = " ".join(dict.fromkeys([*chunk.symbol.split("."), *chunk.names]))
    return Entry(chunk, embedded, (index_text(names), index_text(path), index_text(text)))


def _parse(source: Source) -> Parsed:
    path, role, whole = source.path, role_of(source.path), source.text
    nodes, chunks = split(source)
    texts = [source.between(chunk.start_line, chunk.end_line) for chunk in chunks]
    if find_secret(whole):
        whole, texts = redact(whole), list(map(redact, texts))
        for chunk in chunks:
            chunk.symbol, chunk.names = redact(chunk.symbol), list(map(redact, chunk.names))
        nodes = [each._replace(name=redact(each.name), qualified=redact(each.qualified)) for each in nodes]
    entries = [
        entry(path, chunk, text, gist(path, chunk.symbol, text, role))
        for chunk, text in zip(chunks, texts, strict=True)
    ]
    return Parsed(
        nodes, entries, references_in(path, whole) if role == "source" and is_program(path) else None
    )


def gist(path: str, symbol: str, text: str, role: str) -> str:
    """The file's and the symbol's names, then the text's first distinct words, with identifiers split.

    This is what is embedded. A sentence model would spend most of raw code's tokens on punctuation.
    """
    place = path.rpartition(".")[0].split("/")[-2:]
    title = list(dict.fromkeys(chain(_plain(" ".join(place)), _plain(symbol))))
    kept = dict.fromkeys(title)
    most = GIST_WORDS[role]
    for found in map(_meaningful, dict.fromkeys(words(text[:_READ_CHARACTERS]))):
        if len(kept) >= most:
            break
        kept |= found
    return f"{' '.join(title)}: {' '.join(list(kept)[len(title) :])}"


def _plain(text: str) -> list[str]:
    return [part for word in words(text) for part in _meaningful(word)]


@lru_cache(maxsize=50_000)
def _meaningful(word: str) -> dict[str, None]:
    return {
        part[:24]: None
        for part in parts(word)
        if len(part) > 1 and part not in _NOISE and (part.isalpha() or len(part) <= 6)
    }
