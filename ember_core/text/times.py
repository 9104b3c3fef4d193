"""Times are seconds since the epoch inside Ember, and ISO 8601 in UTC outside it."""

import time

from ember_core.errors import EmberError

MINUTE, HOUR, DAY = 60, 3600, 86400
LATEST = 253402214400  # the last day that ISO 8601 can write
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_AGES = ((365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"))
_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def now() -> float:
    """The time to the millisecond, so that it survives a trip through `iso`."""
    return round(time.time(), 3)


def iso(moment: float) -> str:
    """`2026-03-01T09:30:00.000Z`."""
    seconds, milliseconds = divmod(round(moment * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def age(moment: float) -> str:
    """`3 days ago`."""
    elapsed = time.time() - moment
    for length, unit in _AGES:
        if (number := int(elapsed // length)) >= 1:
            return f"{number} {unit}{'s' * (number > 1)} ago"
    return "just now"


def parse_time(value: str | float, *, direction: int = 1) -> float:
    """Read a date, a time (UTC unless it says otherwise), epoch seconds, or a span such as `30d`.

    A span counts forward from now, or back if `direction` is -1.
    """
    if isinstance(value, str):
        text = value.strip()
        count, unit = text[:-1].strip(), _UNITS.get(text[-1:].lower())
        is_span = unit and count.isdecimal() and len(count) < 9
        value = now() + direction * int(count) * unit if unit and is_span else _parse_date(text)
    if not 0 <= value <= LATEST:
        raise EmberError(
            "A time must lie between the years 1970 and 9999; a number counts seconds since 1970."
        )
    return round(value, 3)


def _parse_date(text: str) -> float:
    import re
    from datetime import UTC, datetime

    if year_last := re.match(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)", text):
        month, day = sorted(map(int, year_last.group(1, 2)))
        if day > 12 or day == month:  # only one reading is possible
            text = f"{year_last[3]}-{month}-{day}{text[year_last.end() :]}"
    year_first = re.sub(
        r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text.upper()
    )
    for form in (None, *_NAMED_MONTHS):
        try:
            if form is None:
                moment = datetime.fromisoformat(year_first.replace(" UTC", "Z"))
            else:
                moment = datetime.strptime(" ".join(re.split(r"[\s,-]+", text)), form)
        except ValueError:
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    unclear = re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", text)
    cause = "does not say which number is the month" if unclear else "is not a date"
    raise EmberError(
        f"{text[:40]!r} {cause}. Write it as 2027-03-31, 2027-03-31T09:30Z, or a span such as 30d."
    )
