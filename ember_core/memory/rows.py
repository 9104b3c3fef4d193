"""One line of an import file, checked."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ember_core.errors import EmberError
from ember_core.memory.fields import checked, one_of
from ember_core.memory.record import SOURCES, STATUSES, TIME_FIELDS
from ember_core.settings.validate import describe_invalid
from ember_core.text.times import parse_time

_SPELLINGS = {"text": "content", "expires": "expires_at", "pin": "pinned", "tag": "tags", "file": "files"}


class LinkRow(BaseModel):
    kind: str
    target: UUID


class Row(BaseModel):
    """What `export` writes. Only `content` is needed, and keys that Ember does not know are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    content: str
    id: UUID | None = None
    title: str | None = None
    kind: str | None = None
    scope: str | None = None
    status: str | None = None
    tags: list[str] | None = None
    files: list[str] = []
    anchors: list[dict[str, Any] | str] | None = None
    links: list[LinkRow] = []
    details: dict[str, Any] | None = None
    importance: float | None = None
    confidence: float | None = None
    pinned: bool | None = None
    created_at: float | str | None = None
    updated_at: float | str | None = None
    expires_at: float | str | None = None
    reviewed_at: float | str | None = None
    source: str | None = None
    agent: str | None = None
    session: str | None = None
    branch: str | None = None
    commit: str | None = Field(None, pattern=r"^[0-9a-fA-F]{4,64}$")
    supersedes: UUID | None = None

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, value: object) -> object:
        if not isinstance(value, dict):
            return value
        keys = {key: key.strip().lower().replace(" ", "_").replace("-", "_") for key in value}
        return {
            _SPELLINGS.get(keys[key], keys[key]): each
            for key, each in value.items()
            if each not in (None, "")
        }

    @field_validator("tags", "files", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else value

    def memory_fields(self) -> dict[str, Any]:
        """The row as checked fields of a `Memory`, without anchors and links."""
        fields = self.model_dump(mode="json", exclude_none=True, exclude={"files", "anchors", "links"})
        fields |= {
            name: parse_time(fields[name], direction=-1)
            for name in TIME_FIELDS
            if name in fields and name != "expires_at"
        }
        for name, allowed in (("status", STATUSES), ("source", SOURCES)):
            if name in fields:
                fields[name] = one_of(name, fields[name], allowed)
        return checked(**{"branch": None, "commit_sha": fields.pop("commit", None), **fields})


def parse_row(line: bytes) -> Row:
    try:
        return Row.model_validate_json(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise EmberError("This is not UTF-8. Save the file as UTF-8.") from None
    except ValidationError as error:
        raise EmberError(
            f'{describe_invalid(error)}. Each line must be one JSON object with a "content".'
        ) from None
