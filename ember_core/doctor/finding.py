"""One thing that the doctor found."""

from dataclasses import asdict, dataclass
from typing import Literal

Level = Literal["ok", "note", "fault"]


@dataclass(frozen=True)
class Finding:
    """A fault stops Ember from doing its job; a note is worth knowing. Some messages hold their own fix."""

    area: str
    level: Level
    message: str
    fix: str | None = None

    def report(self) -> dict[str, str | None]:
        return asdict(self)
