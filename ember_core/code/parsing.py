"""Turning a file into all that the index stores of it. It needs no database, so any process can do it."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from ember_core.code.chunking import Chunk, Node, split
from ember_core.code.gist import gist
from ember_core.code.references import References, references_in
from ember_core.code.source import ContentReason, Source, open_source
from ember_core.git.checkout import Checkout
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.secrets import find_secret, redact
from ember_core.text.terms import index_text

PARSER = 2  # raise it when a file would be stored differently, and reset the files' stamps in a migration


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
