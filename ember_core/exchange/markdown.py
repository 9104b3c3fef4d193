"""Markdown notes as memories.

A file whose front matter has a `name` is one memory, as Claude Code keeps them. In any other, each top-level
list item or paragraph is one, together with the code or list that it introduces. Its heading is its title.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, BinaryIO

from markdown_it import MarkdownIt

from ember_core.errors import EmberError
from ember_core.exchange.jsonl import Imported, import_file
from ember_core.memory.fields import checked, new_memory
from ember_core.memory.purge import was_purged
from ember_core.memory.record import KINDS, STATUSES
from ember_core.memory.save import find_repeat
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.clean import one_line
from ember_core.text.limits import MAX_TITLE

SUFFIXES = (".md", ".markdown", ".mdc")
MAX_MARKDOWN = 2 * 2**20  # bytes
MAX_LINES = 30_000
_KINDS: dict[str, str] = {
    "user": "preference",
    "feedback": "preference",
    **{kind: kind for kind in KINDS if kind != "handoff"},
}
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(
    r"^[ \t]*(name|title|description|type|kind|tags):[ \t]*(.*(?:\n[ \t]*- .*)*)", re.M | re.I
)
_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?:[ \t]{1,4}|$)")
_INDEX_ENTRY = re.compile(r"\[[^\]]*\]\((?:[^):]*\.md|#[^)]*)\)(?: *[-–—:].*)?")  # points to a note elsewhere
_ATTACHED = ("fence", "code_block")


@dataclass(frozen=True)
class Note:
    line: int
    fields: dict[str, Any]  # as in a row of an import file


def import_markdown(project: Project, author: Author, file: BinaryIO, *, approve: bool = False) -> Imported:
    """Add a file's notes, without vectors. They wait for review unless `approve` is set."""
    return import_notes(project, author, split_notes(read_markdown(file)), approve=approve)


def read_markdown(file: BinaryIO) -> str:
    data = file.read(MAX_MARKDOWN + 1)
    if len(data) > MAX_MARKDOWN or max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise EmberError(
            f"The notes are longer than 2 MiB or {MAX_LINES:,} lines. "
            "Split them, or use `ember archive add --file`."
        )
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise EmberError("The notes are not UTF-8. Save the file as UTF-8.") from None


def import_notes(
    project: Project, author: Author, notes: Sequence[Note], *, approve: bool = False
) -> Imported:
    """Import notes by the rules for any rows. Refusals name the notes' own lines."""
    rows = BytesIO("\n".join(json.dumps(note.fields) for note in notes).encode())
    imported = import_file(project, author, rows, approve=approve)
    imported.refused = [(notes[number - 1].line, reason) for number, reason in imported.refused]
    return imported


def count_new(project: Project, notes: Sequence[Note]) -> int:
    """How many of the notes `import_notes` would add."""
    new = set()
    for note in notes:
        try:
            memory = new_memory(project, Author("import"), **checked(**note.fields))
        except EmberError:
            continue
        if not find_repeat(project, memory, STATUSES) and not was_purged(project, memory):
            new.add(memory.content_hash)
    return len(new)


def split_notes(text: str) -> list[Note]:
    """The memories in a Markdown text whose lines end in a line feed."""
    front = _FRONT_MATTER.match(text)
    body, skipped = (text[front.end() :], front[0].count("\n")) if front else (text, 0)
    stated = {key.lower(): value.strip() for key, value in _FIELD.findall(front[1] if front else "")}
    shared = _shared_fields(stated)
    if "name" in stated:
        content = body.strip() or _unquoted(stated.get("description", ""))
        title = one_line(_unquoted(stated["name"]), MAX_TITLE)
        return [Note(skipped + 1, {"content": content, "title": title, **shared})] if content else []
    return [
        Note(skipped + line + 1, {"content": content, "title": one_line(title, MAX_TITLE), **shared})
        for line, title, content in _passages(body, _unquoted(stated.get("title", "")))
        if any(map(str.isalnum, content)) and not _INDEX_ENTRY.fullmatch(content)
    ]


def _shared_fields(stated: dict[str, str]) -> dict[str, Any]:
    kind = _KINDS.get(_unquoted(stated.get("kind") or stated.get("type", "")).lower(), "fact")
    tags = [_unquoted(tag.strip(" \t[]-#")) for tag in re.split(r"[,\n]", stated.get("tags", ""))]
    return {"kind": kind, "tags": list(filter(None, tags))}


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _passages(text: str, title: str) -> Iterator[tuple[int, str, str]]:
    """Each note's first line, title and text."""
    lines = text.split("\n")
    for kind, start, end in _spans(text, lines):
        source = lines[start:end]
        if kind == "heading_open":
            title = source[0].strip().strip("#").strip()
            continue
        if kind == "list_item_open" and (marker := _MARKER.match(source[0])):
            indent = re.compile(rf"\t| {{0,{marker.end()}}}")
            source = [source[0][marker.end() :], *(indent.sub("", line, count=1) for line in source[1:])]
        yield start, title, "\n".join(line.rstrip() for line in source).strip()


def _spans(text: str, lines: list[str]) -> list[tuple[str, int, int]]:
    """The kind and line range of each heading and note."""
    spans: list[tuple[str, int, int]] = []
    for token in MarkdownIt("commonmark").enable("table").disable("inline").parse(text):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or token.level == 0) or token.type in ("hr", "html_block"):
            continue
        (start, end), (kind, first, last) = token.map, spans[-1] if spans else ("", 0, 0)
        if start < last:
            continue  # an item of a list that is part of a note
        introduced = kind == "paragraph_open" and lines[last - 1].rstrip(" \t*_").endswith(":")
        if (
            token.type != "heading_open"
            and kind == "paragraph_open"
            and (introduced or token.type in _ATTACHED)
        ):
            spans[-1] = (kind, first, end)
        elif token.type != "bullet_list_open":  # the steps of a numbered list belong together
            spans.append((token.type, start, end))
    return spans
