"""One line of an import file, checked."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import from_json

from ember_core.errors import EmberError
from ember_core.memory.fields import checked, one_of
from ember_core.memory.record import SOURCES, STATUSES, TIME_FIELDS
from ember_core.settings.validate import describe_invalid
from ember_core.text.limits import MAX_IMPORT_LINE
from ember_core.text.times import parse_time

_EXPECTED = 'Each line must be one JSON object with a "content".'
_SPELLINGS = {"text": "content", "expires": "expires_at", "pin": "pinned", "tag": "tags", "file": "files"}


def field_name(key: str) -> str:
    """The field that a key stands for, however it is spelt."""
    tidy = key.strip().lower().replace(" ", "_").replace("-", "_")
    return _SPELLINGS.get(tidy, tidy)


class LinkRow(BaseModel):
    kind: str
    target: UUID


class VersionsRow(BaseModel):
    """See `exchange.versions.Copy`."""

    counts: dict[str, Annotated[int, Field(ge=0, lt=2**53)]]
    texts: list[str]


class NoteRow(BaseModel):
    """See `notes.Origin`."""

    model_config = ConfigDict(strict=True)

    file: str = Field(pattern=r"^[^\x00]+$")
    line: int
    reach: list[str]
    revision: str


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
    versions: VersionsRow | None = None

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {field_name(key): each for key, each in value.items() if each not in (None, "")}

    @field_validator("tags", "files", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else value

    @field_validator("details")
    @classmethod
    def _known_details(cls, details: dict[str, Any] | None) -> object:
        if details and not isinstance(details.get("earlier", []), list):
            raise ValueError("earlier must be a list")
        if details and isinstance(details.get("note"), dict) and "revision" in details["note"]:
            NoteRow.model_validate(details["note"])
        return details

    def memory_fields(self) -> dict[str, Any]:
        """The row as checked fields of a `Memory`, without anchors and links."""
        fields = self.model_dump(
            mode="json", exclude_none=True, exclude={"files", "anchors", "links", "versions"}
        )
        fields |= {
            name: parse_time(fields[name], direction=-1)
            for name in TIME_FIELDS
            if name in fields and name != "expires_at"
        }
        for name, allowed in (("status", STATUSES), ("source", SOURCES)):
            if name in fields:
                fields[name] = one_of(name, fields[name], allowed)
        return checked(**{"branch": None, "commit_sha": fields.pop("commit", None), **fields})


def parse_line(line: bytes | None) -> dict[str, Any] | None:
    """One line's JSON object; None for a blank line. `line` is None where it was too long to read."""
    if line is None:
        raise EmberError(f"The line is longer than {MAX_IMPORT_LINE:,} bytes.")
    try:
        text = line.decode("utf-8-sig").strip()
        if "\0" in text:
            raise UnicodeError
        if text.startswith("["):
            raise EmberError(f"This is a JSON array. {_EXPECTED} `jq -c '.[]'` converts it.")
        value = from_json(text, allow_inf_nan=False) if text else None
    except UnicodeError:
        raise EmberError("This is not UTF-8. Save the file as UTF-8.") from None
    except ValueError as error:
        raise EmberError(f"This is not JSON ({str(error).replace('line 1 ', '')}). {_EXPECTED}") from None
    if text and not isinstance(value, dict):
        raise EmberError(_EXPECTED)
    return value


def row_from(value: dict[str, Any]) -> Row:
    try:
        return Row.model_validate(value)
    except ValidationError as error:
        raise EmberError(f"{describe_invalid(error)}.") from None
