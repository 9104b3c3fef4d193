"""The record of every call to a model, and the daily cap that it enforces."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

import apsw

from ember_core.llm.request import CapError, Reply
from ember_core.text.clean import counted, size
from ember_core.text.limits import BYTES_PER_TOKEN
from ember_core.text.times import DAY, iso, now

if TYPE_CHECKING:
    from ember_core.settings.schema import Settings

KEPT_DAYS = 400


class DayOfCalls(TypedDict):
    """The calls of one UTC day for one purpose to one model."""

    day: str
    purpose: str
    provider: str
    model: str
    calls: int
    failed: int
    input_tokens: int
    output_tokens: int
    tokens_estimated: bool
    estimated_cost_usd: float | None


class Usage(TypedDict):
    provider: str
    calls_today: int
    calls_per_day: int
    max_input_bytes: int
    since: str
    calls: list[DayOfCalls]


def calls_today(db: apsw.Connection) -> int:
    """The calls of the last 24 hours, which is what the cap counts."""
    return int(db.execute("SELECT count(*) FROM model_calls WHERE at > ?", (now() - DAY,)).get)


def last_call_at(db: apsw.Connection, caller: str) -> float:
    """When the last call was made whose purpose starts with `caller`; 0 if none was."""
    return float(
        db.execute("SELECT max(at) FROM model_calls WHERE instr(purpose, ?) = 1", (caller,)).get or 0
    )


def begin_call(db: apsw.Connection, settings: Settings, purpose: str, input_bytes: int) -> int:
    """Enter a call before it is made, or raise CapError. Two processes cannot both take the last one."""
    llm = settings.llm
    with db:
        if calls_today(db) >= llm.calls_per_day:
            raise CapError(
                f"The cap of {counted(llm.calls_per_day, 'model call')} in 24 hours is reached. "
                "`ember usage` shows them, and llm.calls_per_day sets the cap."
            )
        db.execute("DELETE FROM model_calls WHERE at < ?", (now() - KEPT_DAYS * DAY,))
        db.execute(
            "INSERT INTO model_calls (at, purpose, provider, model, outcome, input_tokens)"
            " VALUES (?, ?, ?, ?, 'started', ?)",
            (now(), purpose, llm.provider, llm.name, input_bytes // BYTES_PER_TOKEN),
        )
    return db.last_insert_rowid()


def end_call(db: apsw.Connection, call: int, reply: Reply, *, answered: bool) -> None:
    """Complete a call's entry. Where the provider reported no tokens, the estimate stands."""
    estimated = reply.input_tokens is None or reply.output_tokens is None
    received = size(reply.text) // BYTES_PER_TOKEN if reply.output_tokens is None else reply.output_tokens
    with db:
        db.execute(
            "UPDATE model_calls SET outcome = ?, input_tokens = coalesce(?, input_tokens), output_tokens = ?,"
            " estimated = ?, cost_usd = ? WHERE id = ?",
            (
                "answered" if answered else "failed",
                reply.input_tokens,
                received,
                estimated,
                reply.cost_usd,
                call,
            ),
        )


def usage(db: apsw.Connection, settings: Settings, days: int = 30) -> Usage:
    """The caps, and the calls of the last `days` by UTC day, purpose and model, newest first."""
    rows = db.execute(
        "SELECT date(at, 'unixepoch') AS day, purpose, provider, model, count(*), sum(outcome != 'answered'),"
        " sum(input_tokens), sum(output_tokens), max(estimated), round(sum(cost_usd), 6) FROM model_calls"
        " WHERE at > ? GROUP BY day, purpose, provider, model ORDER BY max(at) DESC",
        (now() - days * DAY,),
    )
    calls = [
        DayOfCalls(
            day=day, purpose=purpose, provider=provider, model=model, calls=made, failed=failed, input_tokens=sent,
            output_tokens=received, tokens_estimated=bool(estimated), estimated_cost_usd=cost,
        )
        for day, purpose, provider, model, made, failed, sent, received, estimated, cost in rows
    ]  # fmt: skip
    return {
        "provider": settings.llm.provider,
        "calls_today": calls_today(db),
        "calls_per_day": settings.llm.calls_per_day,
        "max_input_bytes": settings.llm.max_input_bytes,
        "since": iso(now() - days * DAY),
        "calls": calls,
    }
