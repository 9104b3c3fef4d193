"""Cutting Markdown into notes that each make sense alone.

A file whose front matter has a `name` is one note, as Claude Code keeps them. In any other, each list item or
paragraph is one, with the label that it stands under and whatever only continues it. Its headings are its title.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

from markdown_it import MarkdownIt

from ember_core.errors import EmberError
from ember_core.memory.record import KINDS
from ember_core.text.clean import one_line, size
from ember_core.text.front_matter import split_front_matter
from ember_core.text.limits import MAX_TITLE
from ember_core.text.markdown import roles
from ember_core.text.rules import is_rule

MAX_MARKDOWN = 2 * 2**20  # bytes
MAX_LINES = 30_000
MAX_GLOBS = 100
SHORT_LIST = 400  # characters up to which a list stays in one note with the words that introduce it
LONG_NOTE = 2000  # characters past which nothing is joined that can stand alone

_KINDS: dict[str, str] = {
    "user": "preference",
    "feedback": "preference",
    **{kind: kind for kind in KINDS if kind != "handoff"},
}
_MARKER = re.compile(r" {0,3}(?:[-*+•]|\d{1,9}[.)])(?:[ \t]{1,4}|$)")
# Labels of the parts of one record, such as a symptom, its cause and its fix.
_FIRST_PART = r"symptoms?|problem|issue|error|context|q|question"
_LATER_PART = (
    r"(?:root )?cause|fix|solution|workaround|resolution|remedy|prevention|a|answer|why|reason|rationale"
    r"|how to apply|examples?|usage|exceptions?|good|bad|wrong|right|correct|incorrect|before|after|instead"
    r"|decision|consequences?|results?|impact"
)
_OPENS = re.compile(rf"\W*(?:{_FIRST_PART})[*_]*\s*(?::|[-–—] |$)", re.I | re.M)
_CONTINUES = re.compile(rf"\W*(?:(?:{_LATER_PART})[*_]*\s*(?::|[-–—] |$)|why\b[^\n.]*[:?])", re.I | re.M)
_REFERS_BACK = re.compile(
    r"(?:This(?! (?:file|document|repo\w*|project)\b)|These|That|Those|Or|Otherwise|Then|Instead|However|But"
    r"|For example|See|Expected|Keeps|Ensures|Prevents|Allows)\b"
)
_LEANS_BACK = re.compile(
    r"[^.]*?\b(?:above|instead|these|this(?= (?:bug|behaviou?r|pattern|issue|rule)))\b(?! of|[^.]*:)"
)
_LEANS_FORWARD = re.compile(r"\b(?:below|the following|as follows)\b")
_HEADLINE = re.compile(r"\*\*[^*\n]+\*\*[^.\n]*\.?")
_ONLY_A_TAG = re.compile(r"\s*</?[a-zA-Z][^<>]*>\s*")
_BOLD_LABEL = re.compile(r"(\*\*|__)[^\n]*[^\n.!]\1 *(?:\([^\n]*\)|`[^`\n]*`)?:?")
_ENTRY = re.compile(r"(?:`[^`]+`|\*\*[^*]+\*\*|\[[^\]]+\]\([^)]*\)|[\w ./-]{1,24}) ?(?::|[-–—→] |\()")
_POINTER = r"(?:@[\w~.][\w./~-]*|\[[^\]]*\]\((?:[^):]*\.mdc?(?:#[^)]*)?|#[^)]*)\)|`?[\w./-]+\.md`?)"
_NO_NOTE = re.compile(
    rf"\[[^\]]*\]\((?:[^):]*\.md|#[^)]*)\)(?: *[-–—:].*)?"  # an entry of an index
    r"|(?:for more [\w ]*, )?(?:(?:please )?(?:see|read|refer to|follow|include|import)(?: also)?:? )?"
    rf"{_POINTER}(?:,?\s+(?:and )?{_POINTER})*(?: for [\w ,-]*)?\.?"
    r"|this (?:file|document) (?:provides|contains|gives|describes|exists|points)\b(?:[^.\n]|\.\S)*\.?"
    r"|(?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+",  # pictures and badges
    re.I,
)
_FORBIDS = re.compile(
    r"\b(?:never|not|no|don.?ts?|avoid|forbidden|banned|deprecated|anti-?patterns?)\b", re.I
)


@dataclass(frozen=True)
class Note:
    line: int
    content: str
    title: str = ""
    kind: str = "fact"
    tags: tuple[str, ...] = ()
    reach: tuple[str, ...] = ()


@dataclass
class _Block:
    kind: Literal["heading", "paragraph", "list", "exhibit"]  # an exhibit is code, a table or numbered steps
    line: int
    text: str
    gap: str = "\n"  # what parts it from the block before
    level: int = 0
    items: list["_Block"] = field(default_factory=list)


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


def split_notes(text: str, *, is_about_a_topic: bool = False) -> list[Note]:
    """The notes in a text whose lines end in a line feed.

    The document's own heading says nothing about a note, unless the file `is_about_a_topic`.
    """
    has_fields = re.match(r"\s*---[ \t]*\n(?:#.*\n|[ \t]*\n)*[\w-]+:", text)  # else it starts with a rule
    stated, body = split_front_matter(text) if has_fields else ({}, text)
    first_line = text.count("\n") - body.count("\n") + 1
    shared = _shared_fields(stated)
    if name := _text(stated, "name"):
        content = body.strip() or _text(stated, "description")
        return [Note(first_line, content, one_line(name, MAX_TITLE), **shared)] if content else []
    return [
        Note(
            first_line + block.line,
            block.text,
            title or one_line(_text(stated, "title"), MAX_TITLE),
            **shared,
        )
        for title, blocks in _sections(_blocks(body), is_about_a_topic)
        for block in _joined(blocks)
        if _says_something(block.text)
    ]


def _text(stated: dict[str, Any], key: str) -> str:
    """A field, which Claude Code may have put under `metadata`."""
    nested = stated.get("metadata")
    value = stated.get(key) or (nested.get(key) if isinstance(nested, dict) else None)
    return value.strip() if isinstance(value, str) else ""


def _list(value: object) -> list[str]:
    """A list, or text with commas outside braces."""
    items = re.findall(r"(?:\{[^{}]*\}|[^,])+", value) if isinstance(value, str) else value
    texts = [item for item in items if isinstance(item, str)] if isinstance(items, list) else []
    return [tidy for item in texts if (tidy := item.strip(" \t\n\"'"))]


def _shared_fields(stated: dict[str, Any]) -> dict[str, Any]:
    globs = [
        glob for key in ("paths", "globs", "applyto", "filematchpattern") for glob in _list(stated.get(key))
    ]
    reach = [each.removeprefix("./") for each in _without_braces(globs) if not each.startswith("!")]
    is_everywhere = _text(stated, "alwaysapply").lower() == "true" or {"*", "**", "**/*"} & set(reach)
    return {
        "kind": _KINDS.get((_text(stated, "kind") or _text(stated, "type")).lower(), "fact"),
        "tags": tuple(tag.lstrip("#") for tag in _list(stated.get("tags"))),
        "reach": () if is_everywhere else tuple(dict.fromkeys(reach)),
    }


def _without_braces(globs: list[str]) -> list[str]:
    """`*.{ts,tsx}` is two globs."""
    done: list[str] = []
    while globs:
        if len(globs) + len(done) > MAX_GLOBS:
            raise EmberError(f"The front matter names more than {MAX_GLOBS} patterns of files.")
        glob = globs.pop(0)
        if found := re.search(r"\{([^{}]*)\}", glob):
            globs[:0] = [glob[: found.start()] + part + glob[found.end() :] for part in found[1].split(",")]
        else:
            done.append(glob)
    return done


def _blocks(text: str) -> list[_Block]:
    # A tag such as <important> would make HTML of the lines after it.
    source_lines = roles(text.replace("\xa0", " ").split("\n"))
    lines = [
        "" if role == "prose" and _ONLY_A_TAG.fullmatch(line) else line.rstrip()
        for line, role in source_lines
    ]
    blocks: list[_Block] = []
    for token in MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines)):
        if not token.map or token.level > 1 or token.type in ("hr", "html_block"):
            continue
        start, source = token.map[0], lines[token.map[0] : token.map[1]]
        gap = "\n" if start and lines[start - 1] else "\n\n"
        if token.type == "list_item_open" and blocks[-1].kind == "list":
            blocks[-1].items.append(_Block("paragraph", start, "\n".join(source).strip("\n"), gap))
        elif token.level == 0:
            block = _Block(_BLOCK_KINDS.get(token.type, "exhibit"), start, "\n".join(source).strip("\n"), gap)
            block.level = int(token.tag[1]) if block.kind == "heading" else 0
            blocks.append(_as_list(block) if block.kind == "paragraph" else block)
    return blocks


def _as_list(paragraph: _Block) -> _Block:
    """Rules files often have a sentence on each line, with no bullets or with typeset ones."""
    lines = paragraph.text.split("\n")
    if len(lines) > 2 and all(line[0] == "•" or (line[0].isupper() and line[-1] == ".") for line in lines):
        items = [_Block("paragraph", paragraph.line + at, line) for at, line in enumerate(lines)]
        return _Block("list", paragraph.line, paragraph.text, paragraph.gap, items=items)
    return paragraph


_BLOCK_KINDS: dict[str, Literal["heading", "paragraph", "list"]] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "bullet_list_open": "list",
}


def _sections(blocks: list[_Block], is_about_a_topic: bool) -> Iterator[tuple[str, list[_Block]]]:
    """Each run of blocks, with the headings above it. A heading such as "Fix" starts no run of its own."""
    headings = [block for block in blocks if block.kind == "heading"]
    first_half = [heading.level for heading in headings[: len(headings) // 2 + 1]]
    is_named = first_half[:1] == [1] and 1 not in first_half[1:]
    idle = headings[0] if is_named and not is_about_a_topic else None
    above: list[_Block] = []
    run: list[_Block] = []
    in_record = False
    for block in blocks:
        if block.kind != "heading":
            run.append(_Block("exhibit", block.line, block.text, block.gap) if in_record else block)
            continue
        name, is_inside = _name(block), bool(above) and block.level > above[-1].level
        in_record = is_inside and bool(_OPENS.fullmatch(name) or _CONTINUES.fullmatch(name))
        if in_record:
            run.append(_Block("paragraph", block.line, f"{name.rstrip(':')}:", "\n\n"))
            continue
        yield _title(above, idle), run
        above, run = [*(each for each in above if each.level < block.level), block], []
    yield _title(above, idle), run


def _name(heading: _Block) -> str:
    """A heading's words. The file's own name, as in "AGENTS.md - Testing", would tie its notes to that file."""
    words = heading.text.partition("\n")[0].strip().strip("#").replace("**", "").strip()
    return re.sub(r"^[A-Z]+\.md\b[ :–—-]*", "", words)


def _title(above: list[_Block], idle: _Block | None) -> str:
    """The headings from the outermost in. One that forbids is never dropped: the note would say the opposite."""
    names = [
        _name(each) for each in above if each is not idle or len(above) == 1 or _FORBIDS.search(each.text)
    ]
    for name in names[:-1]:
        if size(" > ".join(names)) > MAX_TITLE and not _FORBIDS.search(name):
            names.remove(name)
    return one_line(" > ".join(filter(None, names)), MAX_TITLE)


def _joined(blocks: list[_Block]) -> list[_Block]:
    """A section's blocks, put together or taken apart into notes."""
    notes: list[_Block] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        is_introduced = before is not None and before.kind == "paragraph" and _introduces(before, block)
        if block.kind == "list" and not _stays_whole(block, is_introduced):
            label = notes.pop() if is_introduced else None
            notes += _items(block, label)
        elif notes and (is_introduced or _continues(notes[-1], block)):
            notes[-1].text += block.gap + block.text
        else:
            notes.append(_Block(block.kind, block.line, block.text))
    return notes


def _introduces(paragraph: _Block, block: _Block) -> bool:
    text = paragraph.text
    is_caption = len(text.split()) <= 6 and text[-1:] not in ".!?"
    leads_a_list = block.kind == "list" and (is_caption or block.gap == "\n" or text.startswith("**"))
    return leads_a_list or _is_label(text) or text.rstrip("*_").endswith(":")


def _is_label(text: str) -> bool:
    if "\n" in text or len(text) > MAX_TITLE or len(text.split()) > 8:
        return False
    is_bold = _BOLD_LABEL.fullmatch(text) and text.count("**") <= 2 and not is_rule(text, "fact")
    return bool(is_bold or text.rstrip("*_").endswith(":"))


def _continues(note: _Block, block: _Block) -> bool:
    if block.kind == "exhibit":
        return True
    first = _unmarked(block.items[0].text) if block.items else block.text
    if _CONTINUES.match(first) or len(note.text) > LONG_NOTE:
        return bool(_CONTINUES.match(first))
    is_explanation = _HEADLINE.fullmatch(note.text) and not first.startswith("**")
    leans = _REFERS_BACK.match(first) or (block.kind == "paragraph" and _LEANS_BACK.match(first[:SHORT_LIST]))
    return bool(
        is_explanation or leans or (note.kind == "paragraph" and _LEANS_FORWARD.search(note.text[-200:]))
    )


def _stays_whole(block: _Block, is_introduced: bool) -> bool:
    """A short list under its introduction does, and so does a catalogue, whose entries say little alone."""
    texts = [_unmarked(item.text) for item in block.items]
    if any(map(_OPENS.match, texts[1:])) or len(block.text) > LONG_NOTE:
        return False
    entries = sum(map(_is_entry, texts))
    is_catalogue = (len(texts) > 2 or is_introduced) and entries * 3 >= len(texts) * 2
    return (
        is_catalogue or (is_introduced and len(block.text) <= SHORT_LIST) or bool(_CONTINUES.match(texts[0]))
    )


def _is_entry(text: str) -> bool:
    is_sentence = text.endswith((".", "!")) or "\n" in text or len(text.split()) > 16
    if is_sentence or _NO_NOTE.fullmatch(text):
        return False
    return bool(_ENTRY.match(text)) or (len(text.split()) <= 2 and not is_rule(text, "fact"))


def _items(block: _Block, label: _Block | None) -> list[_Block]:
    """A note for each item of a list, or each record in it, under the label if there is one."""
    groups: list[list[_Block]] = []
    for item in block.items:
        text = _unmarked(item.text)
        if groups and (_CONTINUES.match(text) or _REFERS_BACK.match(text)):
            groups[-1].append(item)
        elif _says_something(text):
            groups.append([item])
    # What went before the label is said once, and only the label itself over each item.
    opening, _, heading = label.text.rpartition("\n\n") if label else ("", "", "")
    notes = [_Block("paragraph", label.line, opening)] if label and opening else []
    for group in groups:
        lines = [heading] * bool(heading) + [item.text for item in group]
        notes.append(
            _Block("paragraph", group[0].line, "\n".join(lines) if lines[1:] else _unmarked(lines[0]))
        )
    return notes


def _unmarked(item: str) -> str:
    """A list item without its bullet and the indentation that goes with it."""
    first, *rest = item.split("\n")
    marker = _MARKER.match(first)
    indent = re.compile(rf"\t| {{0,{marker.end() if marker else 0}}}")
    return "\n".join(
        [first[marker.end() if marker else 0 :], *(indent.sub("", line, count=1) for line in rest)]
    )


def _says_something(text: str) -> bool:
    """Not a line that only labels, includes or points to something."""
    return (
        any(map(str.isalnum, text))
        and not _is_label(text)
        and not (len(text) < 1000 and _NO_NOTE.fullmatch(text))
    )
