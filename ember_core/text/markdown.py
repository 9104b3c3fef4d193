"""Markdown line by line: what is code, what is prose, and what is a list item. Hooks can afford it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Literal

    Role = Literal["prose", "fence", "code"]


def roles(lines: Iterable[str]) -> Iterator[tuple[str, Role]]:
    """Each line with its role. As in CommonMark, only as many of the same marks close a block."""
    opened = ""
    for line in lines:
        text = line.strip()
        rest = text.lstrip(text[:1]) if text.startswith(("```", "~~~")) else text
        marks = text[: len(text) - len(rest)]
        if opened:
            closes = marks.startswith(opened) and not rest
            opened = "" if closes else opened
            yield line, "fence" if closes else "code"
        elif marks and not (marks[0] == "`" and "`" in rest):  # ```this``` is inline code
            opened = marks
            yield line, "fence"
        else:
            yield line, "prose"


def prose_lines(text: str) -> list[str]:
    """The lines outside code blocks."""
    return [line for line, role in roles(text.splitlines()) if role == "prose"]


def open_fence(text: str) -> str:
    """The marks of the code block in which a text ends; empty if it ends in prose."""
    fences = [line.strip() for line, role in roles(text.splitlines()) if role == "fence"]
    last = fences[-1] if len(fences) % 2 else ""
    return last[: len(last) - len(last.lstrip(last[:1]))]


def list_item(line: str) -> str | None:
    """The text after a bullet or a number, or None if the line is no list item."""
    first, _, rest = line.strip().partition(" ")
    is_number = len(first) <= 4 and first[:-1].isdecimal() and first[-1] in ".)"
    return rest.strip() if is_number or first in ("-", "*", "•", "+") else None
