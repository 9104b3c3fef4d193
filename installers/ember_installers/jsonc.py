"""Edits JSON, with or without comments, by splicing text, so that all else keeps its bytes."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from ember_installers.errors import InstallError

Route = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Item:
    """An object's member or an array's element. It begins at `start`, and its value at `value`."""

    key: str | int
    start: int
    value: int
    end: int


class Document:
    """Parsed JSON text. An edit returns a new document, so every result is parsed again."""

    def __init__(self, text: str) -> None:
        self.text = self._uncommented = self._plain = text
        self._listed: dict[_Item, list[_Item]] = {}
        try:
            self.data: Any = _decode(text)  # the big files are plain JSON, and skip the slower search below
        except InstallError:
            # Blanking keeps every offset, so the standard decoder can find spans in the original.
            self._uncommented = _COMMENTS.sub(_blank, text)
            self._plain = _TRAILING_COMMAS.sub(_blank, self._uncommented)
            self.data = _decode(self._plain)

    @classmethod
    def of_settings(cls, text: str) -> "Document":
        """Parse a settings file, where nothing but blanks and comments means an empty object."""
        if not text.startswith("{") and not _COMMENTS.sub(_blank, text).strip(_SPACE):
            newline = newline_of(text)
            text += ("" if text.endswith("\n") or not text else newline) + "{}" + newline
        document = cls(text)
        if not isinstance(document.data, dict):
            raise InstallError("it does not hold a JSON object")
        return document

    @property
    def has_comments(self) -> bool:
        """Whether the text has a `//` or `/* */` comment."""
        return self._uncommented != self.text

    @property
    def has_trailing_commas(self) -> bool:
        """Whether a comma follows the last item of an object or array."""
        return self._plain != self._uncommented

    def get(self, route: Route) -> Any:
        """The value at `route`, or None."""
        value = self.data
        try:
            for key in route:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def set(self, route: Route, value: object) -> "Document":
        """Put `value` at `route`, adding the objects that lead there. An index past the end appends."""
        parent = self._find(route[:-1])
        if parent is None:
            return self.set(route[:-1], [value] if isinstance(route[-1], int) else {route[-1]: value})
        item = self._child(parent, route)
        if item is None:
            return self._append(parent, route[-1], value)
        if self.get(route) == value:
            return self
        rendered = self._render(value, self._indent_at(item.start) if self._spans_lines(item) else None)
        return Document(self.text[: item.value] + rendered + self.text[item.end :])

    def remove(self, route: Route) -> "Document":
        """Take out the item at `route` with one comma. Comments around it stay."""
        parent = self._find(route[:-1])
        item = self._child(parent, route) if parent else None
        if parent is None or item is None:
            return self
        text = self.text
        after = self._uncommented[item.end : parent.end]
        before = self._uncommented[: item.start].rstrip()
        if after.lstrip().startswith(","):
            comma = item.end + after.index(",")
            head, tail = text[: item.start], text[item.end : comma] + text[comma + 1 :]
        elif before.endswith(","):
            head, tail = text[: len(before) - 1] + text[len(before) : item.start], text[item.end :]
        else:
            head, tail = text[: item.start], text[item.end :]
        return Document(_close_gap(head, tail))

    def prune(self, route: Route) -> "Document":
        """Take out the object or array at `route` if it holds nothing, not even a comment."""
        item = self._find(route)
        if (
            item is None
            or self.get(route) not in ({}, [])
            or self.text[item.value + 1 : item.end - 1].strip()
        ):
            return self
        return self.remove(route)

    def _find(self, route: Route) -> _Item | None:
        if not route:
            start = len(self._plain) - len(self._plain.lstrip())
            return _Item("", start, start, len(self._plain.rstrip()))
        parent = self._find(route[:-1])
        return self._child(parent, route) if parent else None

    def _child(self, parent: _Item, route: Route) -> _Item | None:
        bracket, kind = ("[", "a list") if isinstance(route[-1], int) else ("{", "an object")
        if self._plain[parent.value] != bracket:
            raise InstallError(f'"{_dotted(route[:-1])}" should be {kind}')
        found = [item for item in self._items(parent) if item.key == route[-1]]
        if len(found) > 1:
            raise InstallError(f'it has "{_dotted(route)}" twice')
        return found[0] if found else None

    def _items(self, parent: _Item) -> list[_Item]:
        if parent in self._listed:
            return self._listed[parent]
        items = self._listed[parent] = []
        start = self._skip(parent.value + 1)
        while start < parent.end - 1:
            key, value = len(items), start
            if self._plain[parent.value] == "{":
                key, key_end = _DECODER.raw_decode(self._plain, start)
                value = self._skip(key_end)
            items.append(_Item(key, start, value, _DECODER.raw_decode(self._plain, value)[1]))
            start = self._skip(items[-1].end)
        return items

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self._plain, position)
        return gap.end() if gap else position

    def _append(self, parent: _Item, key: str | int, value: object) -> "Document":
        text, items, newline = self.text, self._items(parent), newline_of(self.text)
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        at = len(text[: parent.end - 1].rstrip(_SPACE))
        outer = self._indent_at(parent.value)
        if items and not self._spans_lines(parent):
            added = f" {label}{self._render(value, None)}"
        else:
            own_line = items and "\n" in text[parent.value : items[-1].start]
            indent = self._indent_at(items[-1].start) if own_line else outer + self._indent_unit
            added = f"{newline}{indent}{label}{self._render(value, indent)}"
        if not items:
            closing = "" if "\n" in text[at : parent.end] else newline + outer
            return Document(text[:at] + added + closing + text[at:])
        last = items[-1].end
        if "," in self._uncommented[last:at]:
            return Document(f"{text[:at]}{added},{text[at:]}")
        return Document(f"{text[:last]},{text[last:at]}{added}{text[at:]}")

    def _render(self, value: object, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        rendered = json.dumps(value, ensure_ascii=False, indent=self._indent_unit)
        return rendered.replace("\n", newline_of(self.text) + indent)

    def _spans_lines(self, item: _Item) -> bool:
        return "\n" in self.text[item.value : item.end]

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @cached_property
    def _indent_unit(self) -> str:
        first = re.search(r'^[ \t]+(?=")', self.text, re.MULTILINE)
        return first.group() if first else "  "


def newline_of(text: str) -> str:
    """The line end that `text` uses."""
    return "\r\n" if "\r\n" in text else "\n"


def _decode(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise InstallError(f"it is not valid JSON ({error})") from error


def _blank(match: re.Match[str]) -> str:
    found = match.group(1)
    if found is None or (found.startswith("/*") and not found[2:].endswith("*/")):
        return match.group()  # a string, or an unclosed comment for the decoder to refuse
    return re.sub(r"[^\n]", " ", found)


def _close_gap(head: str, tail: str) -> str:
    """Join what stood around a removed item, dropping the blanks that led up to it."""
    trimmed = head.rstrip(_SPACE)
    # That line break may end a `//` comment, which must not swallow what follows.
    if "\n" in head[len(trimmed) :] and not tail.lstrip(" \t").startswith(("\n", "\r")):
        return head + tail.lstrip(" \t")
    return trimmed + tail


def _dotted(route: Route) -> str:
    return ".".join(map(str, route))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
