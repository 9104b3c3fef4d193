"""An export as a Markdown document that people can read, and that imports again with nothing lost.

Each memory is a comment with its fields, a heading, and its text. The title and text are read from what is shown.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from ember_core.errors import EmberError
from ember_core.exchange.jsonl import Numbered
from ember_core.memory.rows import parse_line
from ember_core.text.limits import MAX_IMPORT_LINE
from ember_core.text.lines import bounded_lines

OPENING = "<!-- ember:export -->"
_FIELDS = "<!-- ember:memory "
_LOOKS_LIKE_FIELDS = re.compile(r"^(?=\\*<!-- ember:)", re.M)
_ESCAPED = re.compile(r"^\\(?=\\*<!-- ember:)", re.M)


def write_document(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    """The opening, then a section for each row."""
    yield f"{OPENING}\n# Memories"
    for row in rows:
        hidden = {name: value for name, value in row.items() if name not in ("title", "content")}
        fields = json.dumps(hidden).replace(">", "\\u003e")
        heading = _label(row) + (f": {row['title']}" if row["title"] else "")
        text = _LOOKS_LIKE_FIELDS.sub(r"\\", row["content"])
        yield f"\n{_FIELDS}{fields} -->\n## {heading}\n\n{text}"


def _label(row: dict[str, Any]) -> str:
    status = "" if row.get("status") == "active" else f", {row.get('status')}"
    return f"{str(row.get('kind')).capitalize()}{status}"


def read_document(file: BinaryIO) -> Numbered:
    """The rows of a document, each by the line of its comment."""
    start, section = 0, list[bytes]()
    held = 0
    for number, line in enumerate(bounded_lines(file, MAX_IMPORT_LINE), 1):
        if number == 1 and line and b"\r" in line.strip():
            yield 1, EmberError("The lines end in a carriage return alone. Save the file with LF or CRLF.")
        if line is None or line.startswith(_FIELDS.encode()):
            yield from _read_section(start, section)
            start, section, held = number, [], 0
        if start and line and (held := held + len(line)) <= 2 * MAX_IMPORT_LINE:
            section.append(line)
    yield from _read_section(start, section)


def _read_section(start: int, lines: list[bytes]) -> Numbered:
    if not start:
        return
    try:
        row = parse_line(lines[0].strip()[len(_FIELDS) : -len("-->")] if lines else None) or {}
        body = b"".join(lines[1:]).decode().replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        yield start, EmberError("This is not UTF-8. Save the file as UTF-8.")
    except EmberError:
        yield start, EmberError("The `ember:memory` comment is damaged. Export the memories again.")
    else:
        heading, _, text = body.partition("\n") if body.startswith("## ") else ("", "", body)
        title = re.sub(rf"^{re.escape(_label(row))}(?:: |$)", "", heading[3:].strip())
        yield start, {**row, "title": title, "content": _ESCAPED.sub("", text)}
