"""A shared memory's file: front matter, the text, and the anchors' fingerprints in a closing comment."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ember_core.errors import EmberError
from ember_core.freshness.anchors import spec_of
from ember_core.git.checkout import Checkout
from ember_core.memory.record import Memory
from ember_core.memory.rows import Row, field_name, row_from
from ember_core.memory.shared_folder import FOLDER
from ember_core.text.clean import clean
from ember_core.text.digest import digest
from ember_core.text.front_matter import split_front_matter
from ember_core.text.terms import words
from ember_core.text.times import iso

MAX_BYTES = 2**20
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_OPENING = "<!-- ember:anchors "
FIELDS = ("kind", "tags", "importance", "confidence", "pinned", "expires_at", "anchors", "commit_sha")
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
        "commit": memory.commit_sha, "supersedes": memory.supersedes,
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
    return parse(text)


def says(checkout: Checkout, path: str, row: Row) -> bool:
    """Whether a file gives the same memory as a row."""
    try:
        found = read(checkout, path)
    except (EmberError, OSError):
        return False
    return found.id == row.id and {**statement(found), "text": ""} == {**statement(row), "text": ""}


def statement(row: Row) -> dict[str, str]:
    """A hash of what a file says for each of a memory's fields, by which to tell what a later reading changes."""
    fields = {name: getattr(row, name, None) for name in FIELDS}
    fields |= {
        "text": [row.title, row.content.strip()],
        "anchors": [row.files, row.anchors],
        "commit_sha": row.commit,
    }
    hashes = {name: digest(json.dumps(value, sort_keys=True))[:12] for name, value in fields.items()}
    return {**hashes, "form": form_of(row.title, row.content)}


@lru_cache(maxsize=64)
def form_of(title: str | None, content: str) -> str:
    """A hash of a text that is the same however a formatter wraps it, escapes it or marks its lists."""
    parts: list[object] = [(title or "").split()]
    for token in _MARKDOWN.parse(clean(content).strip()):
        if token.type == "inline":
            parts.append("".join(map(_inline_form, token.children or ())).split())
        elif token.type in ("fence", "code_block"):
            parts.append([token.info.strip(), _code_form(token.info.strip(), token.content)])
        else:
            parts.append([token.tag, token.nesting, token.attrs.get("start"), token.content.split()])
    return digest(json.dumps(parts))[:12]


def _inline_form(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    return token.content if token.type == "text" else f"\0{token.type}{token.attrs}{token.content}\0"


def _code_form(language: str, code: str) -> object:
    """Prettier also formats code in these languages, where layout and the kind of quotes mean nothing."""
    if language.lower() in ("js", "jsx", "javascript", "ts", "tsx", "typescript", "json", "css"):
        bare = re.sub(r"[\s;]|,(?=\s*[)\]}])", "", code.replace("'", '"'))
        return re.sub(r"\((\w+)\)=>", r"\1=>", bare)
    return [line.rstrip() for line in code.splitlines()]


def parse(text: str) -> Row:
    if re.search(r"^<{7} ", text, re.M) and re.search(r"^>{7} ", text, re.M):
        raise EmberError("The text holds an unresolved merge conflict.")
    front, after_front = split_front_matter(text)
    if after_front == text and text.lstrip().startswith("---"):
        raise EmberError("The front matter has no closing `---` line.")
    body, found, rest = after_front.rpartition(_OPENING)
    comment, _, after = rest.partition("-->")
    given = {key: value for key, value in front.items() if field_name(key) in _KEYS}
    if not (content := body + after if found else rest):
        raise EmberError("The file has no text.")
    row = row_from({**given, "content": content})
    row.anchors = _anchors(comment) if found else None
    return row


def _anchors(comment: str) -> list[Any]:
    try:
        anchors = json.loads(comment)
    except (ValueError, RecursionError):
        anchors = None
    if not isinstance(anchors, list) or not all(isinstance(anchor, dict) for anchor in anchors):
        raise EmberError("The `ember:anchors` comment is damaged. Delete it, or share the memory again.")
    return anchors
