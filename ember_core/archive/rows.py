"""Importing conversations from anywhere, as JSON Lines of `session`, `turn`, `role`, `text` and `time`."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ember_core.archive.read import MAX_TURN_NUMBER
from ember_core.archive.record import MAX_TURN, ROLES, Draft, Heading, mark_of
from ember_core.archive.store import Archive
from ember_core.archive.write import BATCH_CHARACTERS, BATCH_TURNS, Tally, add_turns
from ember_core.errors import EmberError
from ember_core.memory.fields import checked, one_of
from ember_core.settings.validate import describe_invalid
from ember_core.text.clean import size
from ember_core.text.fence import without_blocks
from ember_core.text.limits import MAX_IMPORT_LINE, check_limit
from ember_core.text.lines import bounded_lines
from ember_core.text.prompts import captured
from ember_core.text.times import LATEST, now, parse_time

MAX_REFUSED = 1000  # lines, after which a file is taken to be something else
_KEYS = {"content": "text", "timestamp": "time", "session_id": "session", "speaker": "role"}
_ROLES = {"human": "user", "agent": "assistant", "ai": "assistant", "model": "assistant"}

Line = tuple[int, Heading, Draft]


class Row(BaseModel):
    """Only `text` is needed. Keys that Ember does not know are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    text: str
    session: str | None = None
    turn: int | None = Field(None, ge=0, le=MAX_TURN_NUMBER)
    role: str = "user"
    time: float | str | None = None
    agent: str | None = None
    exit_code: int | None = Field(None, gt=-(2**32), lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, value: object) -> object:
        if not isinstance(value, dict):
            return value
        given = {key.strip().lower(): each for key, each in value.items() if each not in (None, "")}
        return {_KEYS[key]: each for key, each in given.items() if key in _KEYS} | given


def import_rows(archive: Archive, file: BinaryIO, default_session: str) -> Tally:
    """Add a file's turns to this workspace, without vectors. A bad line is refused and the rest go in."""
    tally = Tally()
    batch: list[Line] = []
    held = 0
    for line in _lines(archive.project.workspace.id, file, default_session, tally):
        batch.append(line)
        held += len(line[2].text)
        if len(batch) >= BATCH_TURNS or held >= BATCH_CHARACTERS:
            _store(archive, batch, tally)
            batch, held = [], 0
    _store(archive, batch, tally)
    tally.refused.sort()
    return tally


def _lines(workspace: str, file: BinaryIO, default_session: str, tally: Tally) -> Iterator[Line]:
    seen: Counter[bytes] = Counter()
    for number, data in enumerate(bounded_lines(file, MAX_IMPORT_LINE), 1):
        try:
            if row := _parse(data):
                names = checked(session=row.session or default_session, agent=row.agent)
                heading = Heading(workspace, names["session"] or default_session, names["agent"])
                yield number, heading, _draft(heading, row, seen)
        except EmberError as error:
            tally.refused.append((number, str(error)))
            if len(tally.refused) >= MAX_REFUSED:
                tally.finished = False
                return


def _parse(data: bytes | None) -> Row | None:
    if data is None:
        raise EmberError(f"The line is longer than {MAX_IMPORT_LINE:,} bytes.")
    try:
        text = data.decode("utf-8-sig").strip()
        return Row.model_validate_json(text) if text else None
    except UnicodeDecodeError:
        raise EmberError("This is not UTF-8. Save the file as UTF-8.") from None
    except ValidationError as error:
        raise EmberError(
            f'{describe_invalid(error)}. Each line must be one JSON object with a "text".'
        ) from None


def _draft(heading: Heading, row: Row, seen: Counter[bytes]) -> Draft:
    check_limit("The turn", size(row.text), MAX_TURN, "bytes")
    if not (text := captured(without_blocks(row.text), MAX_TURN)):
        raise EmberError("The turn has no text.")
    role = one_of("role", _ROLES.get(row.role.strip().lower(), row.role), ROLES)
    at = _time(row.time)
    mark = mark_of(heading.workspace, heading.id, row.turn, role, text)
    if row.turn is None:  # a second "yes" is another turn
        seen[mark] += 1
        mark = mark_of(mark, seen[mark], at)
    return Draft(mark, role, text, now() if at is None else at, row.exit_code, row.turn)


def _time(value: float | str | None) -> float | None:
    if (
        isinstance(value, str)
        and len(value) > 8
        and value.isascii()
        and value.replace(".", "", 1).isdecimal()
    ):
        value = float(value)
    if isinstance(value, float) and value > LATEST:
        value /= 1000  # JavaScript counts milliseconds
    return None if value is None else parse_time(value, direction=-1)


def _store(archive: Archive, batch: list[Line], tally: Tally) -> None:
    numbers = {draft.mark: number for number, _, draft in batch}
    with archive.db:
        for heading, lines in groupby(batch, key=lambda line: line[1]):
            for draft in add_turns(archive, heading, [line[2] for line in lines], tally):
                reason = f"Session {heading.id} already has another turn {draft.turn}. Name a new session."
                tally.refused.append((numbers[draft.mark], reason))
