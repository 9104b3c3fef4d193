"""Edits one table of a TOML file. An edit counts only if tomllib then reads exactly the intended data."""

import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ember_installers.errors import InstallError
from ember_installers.jsonc import newline_of

Route = tuple[str, ...]


def parse(text: str) -> dict[str, Any]:
    """The data in `text`. Floats stay text, since `nan` would not compare equal to itself."""
    try:
        return tomllib.loads(text, parse_float=str)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InstallError(f"it is not valid TOML ({error})") from error


def set_values(text: str, route: Route, values: Mapping[str, object]) -> str:
    """Set `values` in the table at `route`, keeping its other keys."""
    wanted = table = parse(text)
    for key in route:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise InstallError(f'"{key}" should be a table')
    table.update(values)

    def append() -> str:
        newline, nested = newline_of(text), dict(values)
        for key in reversed(route):
            nested = {key: nested}
        return text + (newline if text else "") + tomlkit.dumps(nested).replace("\n", newline)

    def assign() -> str:
        document: Any = tomlkit.parse(text)
        # A plain dict here would pull the keys below a dotted `section.x = ...` into our table.
        for depth, key in enumerate(route):
            _at(document, route[:depth]).setdefault(key, tomlkit.inline_table())
        _at(document, route).update(values)
        return tomlkit.dumps(document)

    return _first_correct([lambda: text, append, assign], wanted, route)


def remove_table(text: str, route: Route) -> str:
    """Take out the table at `route` and the tables inside it."""
    wanted = parse(text)
    del _at(wanted, route[:-1])[route[-1]]

    def delete() -> str:
        document: Any = tomlkit.parse(text)
        del _at(document, route[:-1])[route[-1]]
        return tomlkit.dumps(document)

    # tomlkit takes the comment above the next table along with ours, so cutting lines is tried first.
    return _first_correct([lambda: _cut_tables(text, route), delete], wanted, route)


def _at(data: Any, route: Route) -> Any:
    for key in route:
        data = data[key]
    return data


def _cut_tables(text: str, route: Route) -> str:
    name = r"\.".join(rf"""[ \t]*["']?{key}["']?[ \t]*""" for key in route)
    header = rf"^[ \t]*\[{name}[.\]].*\n?"
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*+[^\s#\[].*\n?)*"
    return re.sub(rf"(?:^\r?\n)?{header}{body}", "", text, flags=re.MULTILINE)


def _first_correct(edits: list[Callable[[], str]], wanted: dict[str, Any], route: Route) -> str:
    for edit in edits:
        try:
            data = parse(text := edit())
            _at(data, route[:-2]).setdefault(route[-2], {})  # a table that held nothing else may have gone
            if data == wanted:
                return text
        except (InstallError, TOMLKitError, LookupError, ValueError):
            continue
    raise InstallError(f"[{'.'.join(route)}] cannot be changed without altering other settings")
