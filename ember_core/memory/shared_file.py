"""A shared memory's file: front matter, the text, and the anchors' fingerprints in a closing comment."""

import json
import re
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from ember_core.errors import EmberError
from ember_core.freshness.anchors import spec_of
from ember_core.git.checkout import Checkout
from ember_core.memory.record import Memory
from ember_core.memory.rows import Row, row_from
from ember_core.memory.shared_folder import FOLDER
from ember_core.text.digest import digest
from ember_core.text.terms import words
from ember_core.text.times import iso

MAX_BYTES = 2**20
_OPENING = "<!-- ember:anchors "
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
# Status, scope and provenance are for the reader's store to decide, whatever a file says.
_KEYS = (
    "id", "kind", "title", "tags", "files", "importance", "confidence", "pinned", "created_at", "expires_at",
    "commit", "supersedes",
)  # fmt: skip


def path_for(memory: Memory) -> str:
    slug = "-".join(words((memory.title or memory.content)[:200].lower())[:6])[:48].strip("-")
    return f"{FOLDER}/{slug or 'memory'}-{memory.short_id}.md"


def render(memory: Memory) -> str:
    """The same text for the same memory, so that a diff shows only what changed."""
    front: dict[str, Any] = {
        "id": memory.id, "kind": memory.kind, "title": memory.title, "tags": memory.tags,
        "files": [spec_of(anchor) for anchor in memory.anchors], "importance": memory.importance,
        "confidence": memory.confidence if memory.confidence < 1 else None, "pinned": memory.pinned or None,
        "created_at": iso(memory.created_at), "expires_at": memory.expires_at and iso(memory.expires_at),
        "commit": memory.commit_sha if memory.anchors else None, "supersedes": memory.supersedes,
    }  # fmt: skip
    lines = [
        f"{key}: {value if key in ('id', 'kind', 'supersedes') else json.dumps(value, ensure_ascii=False)}"
        for key, value in front.items()
        if value not in (None, [])
    ]
    anchors = json.dumps(memory.anchors, ensure_ascii=False, sort_keys=True).replace(">", "\\u003e")
    return "\n".join(["---", *lines, "---", "", memory.content, "", f"{_OPENING}{anchors} -->", ""])


def place(checkout: Checkout, path: str) -> Path:
    """Where a shared file is on disk. Links are not followed: a repository could point them anywhere."""
    if checkout.relative(path) != path:
        raise EmberError(f"{path} is, or lies behind, a link. Shared memories must be plain files.")
    return Path(checkout.root, path)


def read(checkout: Checkout, path: str) -> Row:
    """The memory in a file, which may have been written or edited by hand."""
    file = place(checkout, path)
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        raise EmberError(f"A shared memory must be a file of at most {MAX_BYTES:,} bytes.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EmberError("This is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise EmberError("This is not UTF-8 text. Save the file as UTF-8.")
    return parse(text, path)


def statement(row: Row) -> dict[str, str]:
    """A hash of what a file says for each of a memory's fields, by which to tell what a later reading changes."""
    fields = {
        name: getattr(row, name)
        for name in ("kind", "tags", "importance", "confidence", "pinned", "expires_at")
    }
    fields |= {"text": [row.title, row.content.strip()], "anchors": [row.files, row.anchors]}
    return {name: digest(json.dumps(value, sort_keys=True))[:12] for name, value in fields.items()}


def parse(text: str, path: str) -> Row:
    if re.search(r"^<{7} ", text, re.M) and re.search(r"^>{7} ", text, re.M):
        raise EmberError("The text holds an unresolved merge conflict.")
    front = _FRONT_MATTER.match(text)
    if not front and text.lstrip().startswith("---"):
        raise EmberError("The front matter has no closing `---` line.")
    body, found, rest = text[front.end() if front else 0 :].rpartition(_OPENING)
    comment, _, after = rest.partition("-->")
    row = row_from({**_front_matter(front[1] if front else ""), "content": body + after if found else rest})
    kept = {key: getattr(row, key) for key in (*_KEYS, "content") if getattr(row, key) is not None}
    stored = _anchors(comment) if found else None
    return Row(**{"id": uuid5(NAMESPACE_URL, path), **kept}, anchors=stored)


def _anchors(comment: str) -> list[Any]:
    try:
        anchors = json.loads(comment)
    except (ValueError, RecursionError):
        anchors = None
    if not isinstance(anchors, list) or not all(isinstance(anchor, dict) for anchor in anchors):
        raise EmberError("The `ember:anchors` comment is damaged. Delete it, or share the memory again.")
    return anchors


def _front_matter(text: str) -> dict[str, Any]:
    """The part of YAML that people use here: `key: value`, `[a, b]`, and lists of `- item` lines."""
    fields: dict[str, Any] = {}
    key = ""
    for line in filter(None, map(str.strip, text.split("\n"))):
        if line.startswith("- ") and isinstance(fields.get(key), list):
            fields[key].append(_value(line[2:].strip()))
        elif ":" in line and not line.startswith("#"):
            key, _, value = map(str.strip, line.partition(":"))
            fields[key] = _value(value) if value else []
        elif not line.startswith("#"):
            raise EmberError(f"The front matter's line {line[:40]!r} is not `key: value`.")
    return {key: value for key, value in fields.items() if value not in ([], "null")}


def _value(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(('"', "[")) else text.strip("'")
    except (ValueError, RecursionError):
        return [item.strip().strip("'\"") for item in text.strip("[]").split(",")] if text[0] == "[" else text
