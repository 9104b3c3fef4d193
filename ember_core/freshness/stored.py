"""The stored form of an anchor, for checking those that come from an import or a teammate."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ember_core.errors import EmberError
from ember_core.freshness.anchors import MAX_ANCHORS, Anchor
from ember_core.freshness.claims import EVIDENCE_KINDS, MAX_EVIDENCE
from ember_core.freshness.facts import MAX_QUOTE
from ember_core.freshness.files import has_controls, is_git_data
from ember_core.settings.validate import describe_invalid
from ember_core.text.limits import check_limit

_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
_Count = Annotated[int, Field(ge=0, lt=2**62)]
_Quote = Annotated[str, Field(max_length=MAX_QUOTE)]


class StoredAnchor(BaseModel):
    """A default stands for a key that is left out, so `null` is refused where it would mean nothing."""

    model_config = ConfigDict(extra="forbid", strict=True)

    path: str = Field(max_length=4096)
    hash: _Digest | None  # of the whole file; None if the file was deleted, which a handoff may record
    origin: Literal["exact", "file", "text", "related"] = "file"
    symbol: str = Field("", min_length=1, max_length=2000)
    any_owner: bool = False  # the memory does not say which class the symbol is in
    fingerprint: _Digest = ""
    evidence: list[Annotated[list[_Quote], Field(min_length=3, max_length=3)]] = Field(
        [], max_length=MAX_EVIDENCE
    )
    lines: list[_Count] = Field([], min_length=2, max_length=2)  # as given; `run` finds them again
    run: list[_Count] = Field([], min_length=3, max_length=3)
    sketch: str = Field("", pattern=r"^(?:[0-9a-f]{6}){1,64}$")
    commit: str = Field("", pattern=r"^[0-9a-f]{40,64}$")

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        parts = path.replace("\\", "/").split("/")
        if {"", ".", ".."}.intersection(parts) or path[1:2] == ":" or is_git_data("/".join(parts)):
            raise ValueError("must be a plain path from the project's root, to a file inside it")
        return path

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if has_controls(self.path + self.symbol):
            raise ValueError("a path or symbol may not hold control characters")
        if not all(
            kind in EVIDENCE_KINDS and text and f"{text}{of}".isprintable()
            for kind, text, of in self.evidence
        ):
            raise ValueError(f"evidence is a kind ({', '.join(EVIDENCE_KINDS)}), a line of text and a holder")
        if (self.symbol or self.evidence or self.run) and not (self.fingerprint and self.hash):
            raise ValueError("a symbol, evidence or lines need a fingerprint and a hash")
        if bool(self.run) != bool(self.lines) or 0 in (*self.lines, *self.run[::2]):
            raise ValueError("lines and run go together, and count from 1")
        return self


def validate(anchors: Sequence[object]) -> list[Anchor]:
    """The anchors, provided that they are as Ember writes them, and to files inside the project."""
    check_limit("The memory", len(anchors), MAX_ANCHORS, "anchors")
    for anchor in anchors:
        try:
            StoredAnchor.model_validate(anchor)
        except ValidationError as error:
            raise EmberError(
                f'An anchor is not as Ember writes it ({describe_invalid(error)}). Give paths in "files" instead.'
            ) from None
    return cast("list[Anchor]", list(anchors))
