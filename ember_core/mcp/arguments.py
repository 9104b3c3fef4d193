"""A tool's arguments as clients and models really send them. What is unambiguous is mended, and the rest refused."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from ember_core.errors import EmberError
from ember_core.text.markdown import roles

CLIENTS_OWN = ("wait_for_previous",)  # Gemini CLI adds this to every tool, and passes it on
MAX_SPELLED_LIST = 2**17  # characters
_PARAMETER = r"""<(?:\w+:)?parameter name=["']?(\w+)["']?>"""
_END_OF_CALL = re.compile(r"</(?:\w+:)?(?:invoke|function_calls|function|tool_call)>")

Schemas = Mapping[str, Mapping[str, Any]]  # each argument's, by its name


def as_meant(given: Mapping[str, Any], schemas: Schemas) -> dict[str, Any]:
    arguments = {name: value for name, value in given.items() if name not in CLIENTS_OWN}
    for name, value in list(arguments.items()):
        if isinstance(value, str) and name in schemas:
            arguments[name], swallowed = _without_markup(name, value, schemas)
            for other, text in swallowed.items():
                also = arguments.get(other)
                if also not in (None, "") and str(_value(other, also, schemas)) != str(
                    _value(other, text, schemas)
                ):
                    raise _markup_error(name)
                arguments[other] = text
    return {name: _value(name, value, schemas) for name, value in arguments.items()}


def _without_markup(name: str, text: str, schemas: Schemas) -> tuple[str, dict[str, str]]:
    """A model that closes an argument wrongly leaves the later ones at its end, as markup."""
    names = "|".join(schemas)
    closer = rf"</(?:{name}|(?:\w+:)?parameter)>"
    found = re.search(rf"""{closer}(?=\s*(?:<|\Z))|<(?:\w+:)?parameter name=["']?(?:{names})\b""", text)
    if not found or _is_quoted(name, text[: found.start()]):
        return text, {}
    rest = _END_OF_CALL.sub("", re.sub(rf"\A{closer}", "", text[found.start() :]))
    before, *parts = re.split(rf"{_PARAMETER}|<({names})>", rest)
    swallowed: dict[str, str] = {}
    for named, tagged, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        other = named or tagged
        value, *after = re.split(rf"</(?:{other}|(?:\w+:)?parameter)>", value)
        if other not in schemas or other in (name, *swallowed) or "".join(after).strip():
            raise _markup_error(name)
        swallowed[other] = value.strip()
    if before.strip():
        raise _markup_error(name)
    return text[: found.start()].rstrip(), swallowed


def _is_quoted(name: str, before: str) -> bool:
    """Whether the markup after this text is its subject: it is in code, or closes what the text has opened."""
    *_, (line, role) = roles(before.split("\n"))
    is_code = role == "code" or line.count("`") % 2 == 1
    return is_code or bool(re.search(rf"<(?:{name}|(?:\w+:)?(?:parameter|invoke))[\s>]", before))


def _markup_error(name: str) -> EmberError:
    return EmberError(
        f"`{name}` ends in the markup of other arguments, so nothing was done. Call again with each argument "
        "given by itself. If that markup is part of the text, put it in backticks."
    )


def _value(name: str, value: object, schemas: Schemas) -> object:
    schema = schemas.get(name, {})
    if isinstance(value, str) and "enum" in schema:
        return value.strip().strip("\"'").lower()
    if schema.get("type") != "array":
        return value
    match value:
        case str(text) if text.strip():
            return _list(name, text.strip())
        case [str(text)] if re.fullmatch(r"""\[\s*["'].*\]""", text.strip(), re.S):
            return _list(name, text.strip())
        case dict():
            return [value]
    return value


def _list(name: str, text: str) -> list[Any]:
    """A list that is spelled as JSON, as Python, as tags or lines or with commas, or as its only item."""
    if len(text) > MAX_SPELLED_LIST or re.match(r"""[\[({]?\s*["']|\[?\s*\{""", text):
        if isinstance(parsed := _literal(text), list | tuple | set | str | dict):
            return [parsed] if isinstance(parsed, str | dict) else list(parsed)
        raise EmberError(f'`{name}` is not a whole list. Give it as a JSON array, such as ["a", "b"].')
    if re.fullmatch(r"(?:<(\w+)>[^<]*</\1>\s*)+", text):
        return [item.strip() for item in re.findall(r"<\w+>([^<]*)", text)]
    inside = bracketed[1] if (bracketed := re.fullmatch(r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]", text)) else text
    # A comma inside brackets belongs to a symbol, as in `cache.rs::Cache<K, V>`.
    items = re.findall(r"(?:<[^<>\n]*>|\([^()\n]*\)|[^,\n])+", inside)
    return [tidy for item in items if (tidy := re.sub(r"^[-*] ", "", item.strip()).strip("` "))]


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > MAX_SPELLED_LIST:
            return None
    try:
        # A backslash is part of a Windows path there, and no escape.
        return ast.literal_eval(re.sub(r"""\\\\|\\(?!["'])""", r"\\\\", text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
