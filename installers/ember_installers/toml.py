"""Edits one table of a TOML file. An edit counts only if tomllib then reads exactly the intended data."""

import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ember_installers.errors import InstallError
from ember_installers.jsonc import newline_of


def parse(text: str) -> dict[str, Any]:
    """The data in `text`. Floats stay text, since `nan` would not compare equal to itself."""
    try:
        return tomllib.loads(text, parse_float=str)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InstallError(f"it is not valid TOML ({error})") from error


def set_values(text: str, section: str, name: str, values: Mapping[str, object]) -> str:
    """Set `values` in the table `section.name`, keeping its other keys."""
    wanted = parse(text)
    tables = wanted.setdefault(section, {})
    if not isinstance(tables, dict):
        raise InstallError(f'"{section}" should be a table')
    tables[name] = {**tables.get(name, {}), **values}

    def append() -> str:
        newline = newline_of(text)
        table = tomlkit.dumps({section: {name: dict(values)}}).replace("\n", newline)
        return text + (newline if text else "") + table

    def assign() -> str:
        document: Any = tomlkit.parse(text)
        # A plain dict here would pull the keys below a dotted `section.x = ...` into our table.
        document[section].setdefault(name, tomlkit.inline_table())
        document[section][name].update(values)
        return tomlkit.dumps(document)

    return _first_correct([lambda: text, append, assign], wanted, section, name)


def remove_table(text: str, section: str, name: str) -> str:
    """Take out the table `section.name` and the tables inside it."""
    wanted = parse(text)
    del wanted[section][name]

    def delete() -> str:
        document: Any = tomlkit.parse(text)
        del document[section][name]
        return tomlkit.dumps(document)

    # tomlkit takes the comment above the next table along with ours, so cutting lines is tried first.
    return _first_correct([lambda: _cut_tables(text, section, name), delete], wanted, section, name)


def _cut_tables(text: str, section: str, name: str) -> str:
    header = rf"""^[ \t]*\[[ \t]*["']?{section}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[.\]].*\n?"""
    body = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*+[^\s#\[].*\n?)*"
    return re.sub(rf"(?:^\r?\n)?{header}{body}", "", text, flags=re.MULTILINE)


def _first_correct(edits: list[Callable[[], str]], wanted: dict[str, Any], section: str, name: str) -> str:
    for edit in edits:
        try:
            text = edit()
            if {section: {}, **parse(text)} == wanted:
                return text
        except (InstallError, TOMLKitError, LookupError, ValueError):
            continue
    raise InstallError(f"[{section}.{name}] cannot be changed without altering other settings")
