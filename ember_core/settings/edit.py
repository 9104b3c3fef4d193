"""Listing and changing settings, keeping the comments in config.toml."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit
from pydantic import BaseModel
from tomlkit.exceptions import TOMLKitError

from ember_core.errors import EmberError, NotFoundError
from ember_core.settings.load import config_path, last_good_settings
from ember_core.settings.paths import private_folder, read_text, write_text
from ember_core.settings.schema import Settings
from ember_core.settings.validate import parse_settings


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    default: Any
    description: str


def all_settings(home: str | None) -> list[Setting]:
    """Every setting under its dotted key, with its value in `home`, or its default."""
    path = config_path(home or "")
    text = read_text(path) if home else None
    return list(_walk(parse_settings(text or "", path), Settings(), ""))


def _walk(current: BaseModel, default: BaseModel, prefix: str) -> Iterator[Setting]:
    for name, field in type(current).model_fields.items():
        value, usual = getattr(current, name), getattr(default, name)
        if isinstance(value, BaseModel):
            yield from _walk(value, usual, f"{prefix}{name}.")
        else:
            yield Setting(prefix + name, value, usual, " ".join((field.description or "").split()))


def find_setting(home: str | None, key: str) -> Setting:
    known = {setting.key: setting for setting in all_settings(home)}
    if found := known.get(key.lower().replace("-", "_")):
        return found
    near = difflib.get_close_matches(key, known, 1) or [name for name in known if name.endswith(f".{key}")]
    hint = f"Did you mean {near[0]}?" if near else "`ember config` lists them."
    raise NotFoundError(f"There is no setting {key!r}. {hint}")


def change_setting(home: str, key: str, typed: str | None) -> Setting:
    """Set a key to a value as typed on a command line, or with None put its default back."""
    known, path = find_setting(None, key), config_path(private_folder(home))
    text = read_text(path) or ""
    try:
        document = tomlkit.parse(text.replace("\r\n", "\n"))
        *sections, name = known.key.split(".")
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table())
        if typed is None:
            table.pop(name, None)
        else:
            table[name] = typed if isinstance(known.default, str) else _toml_value(typed)
    except (TOMLKitError, TypeError, AttributeError) as error:
        raise EmberError(f"{path} cannot be edited: {error}. Correct the file.") from None
    changed = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    parse_settings(changed, "Not changed")
    write_text(path, changed)
    last_good_settings(home)  # spare the next hook the validation
    return find_setting(home, key)


def _toml_value(typed: str) -> object:
    switches = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    try:
        return switches[typed.lower()] if typed.lower() in switches else tomlkit.value(typed)
    except TOMLKitError:
        return typed
