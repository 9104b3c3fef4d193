"""What passes between Ember and a provider."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from ember_core.errors import EmberError
from ember_core.text.clean import one_line
from ember_core.text.prompts import captured

MAX_REPLY_BYTES = 2**20
MAX_OUTPUT_TOKENS = 4096


class ModelError(EmberError):
    """The model is off, cannot be reached, or failed."""


class AnswerError(ModelError):
    """The model worked on this text and gave no usable answer, so it may well do the same again."""


class CapError(ModelError):
    """The call was not made, because it would pass a cap."""


class Answer(BaseModel):
    """The base of an answer's shape. Strict JSON schemas allow no defaults and no extra keys."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


@dataclass(frozen=True)
class Request:
    instructions: str
    text: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """What a provider returned, not yet validated, with the usage that it reported."""

    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    error: str = ""
    unusable: str = ""  # why what it said cannot be the answer, though the call worked


def excerpt(text: str) -> str:
    """A provider's words, fit for an error message and a log."""
    return one_line(captured(text, 2000), 200) or "nothing"
