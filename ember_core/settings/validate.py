"""Turning config.toml, or any other input that pydantic checks, into values or one clear message."""

import os
import tomllib

from pydantic import ValidationError

from ember_core.errors import EmberError
from ember_core.settings.paths import is_upgraded
from ember_core.settings.schema import Settings

MAX_CONFIG = 2**20


def parse_settings(text: str, path: str) -> Settings:
    """Validate the text of a config file."""
    if len(text) > MAX_CONFIG:
        raise EmberError(f"{path} is larger than 1 MiB, which no list of settings needs.")
    defaults = {"review_learned": is_upgraded(os.path.dirname(path))}
    try:
        return Settings.model_validate(defaults | tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EmberError(f"{path} is not valid TOML in UTF-8: {error}. Correct the file.") from None
    except ValidationError as error:
        raise EmberError(
            f"{path}: {describe_invalid(error)}. `ember config --help` shows how to change it."
        ) from None


def describe_invalid(error: ValidationError) -> str:
    """What pydantic refused, by field, without echoing values."""
    problems = []
    for problem in error.errors()[:3]:
        unknown = problem["type"] == "extra_forbidden"
        message = "unknown name" if unknown else problem["msg"].removeprefix("Value error, ")
        problems.append(": ".join(filter(None, [".".join(map(str, problem["loc"]))[:80], message])))
    return "; ".join(problems)
