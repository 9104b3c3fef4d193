"""Settings as everything reads them: validated when config.toml changes, and cached for the hooks."""

from __future__ import annotations

import os
import sys

from ember_core import __version__, quickjson
from ember_core.errors import EmberError
from ember_core.settings.paths import is_upgraded, read_text, write_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ember_core.settings.schema import Settings

SimpleNamespace: Any = type(sys.implementation)  # as `types` defines it, without the cost of importing that


def config_path(home: str) -> str:
    return os.path.join(home, "config.toml")


def load_settings(home: str) -> Settings:
    """The settings, or an EmberError that says what is wrong with config.toml."""
    settings, problem = last_good_settings(home)
    if problem:
        raise EmberError(problem)
    return settings


def last_good_settings(home: str) -> tuple[Settings, str]:
    """The newest settings that were valid, and what is wrong with config.toml now, if anything."""
    text = read_text(config_path(home)) or ""
    build = f"{_build()}:{is_upgraded(home)}"
    cache_path = os.path.join(home, "settings.cache")
    cached = _read_cache(cache_path, build)
    if cached.get("text") != text:
        cached = {"build": build, "text": text, **_validate(text, config_path(home), cached.get("values"))}
        try:
            write_text(cache_path, quickjson.dumps(cached))
        except OSError:
            pass  # a missing or read-only folder only makes the next read slower
    return _namespace(cached["values"]), cached["problem"]


def _build() -> str:
    """Changes with any section's definition, also where Ember runs from a checkout that is pulled."""
    with os.scandir(os.path.dirname(__file__)) as files:
        return f"{__version__}:{max(file.stat().st_mtime_ns for file in files if file.is_file())}"


def _read_cache(path: str, build: str) -> dict[str, Any]:
    try:
        cached: dict[str, Any] = quickjson.loads(read_text(path) or "{}")
    except ValueError:
        return {}
    return cached if cached.get("build") == build else {}


def _validate(text: str, path: str, previous: dict[str, Any] | None) -> dict[str, Any]:
    from ember_core.settings.validate import parse_settings

    try:
        return {"values": parse_settings(text, path).model_dump(mode="json"), "problem": ""}
    except EmberError as error:
        return {"values": previous or parse_settings("", path).model_dump(mode="json"), "problem": str(error)}


def _namespace(values: dict[str, Any]) -> Any:
    return SimpleNamespace(**{k: _namespace(v) if isinstance(v, dict) else v for k, v in values.items()})
