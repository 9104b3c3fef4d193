"""Regular-expression search. A match cannot be interrupted, so it runs in a process that can be ended."""

import json
import subprocess
import sys
from dataclasses import dataclass

from ember_core.archive.excerpts import excerpt_at
from ember_core.archive.filters import WORKSPACE, Filter, turns_clause
from ember_core.archive.read import checked_count, turns_by_key
from ember_core.archive.record import Found
from ember_core.archive.store import Archive
from ember_core.errors import EmberError
from ember_core.process import creation_flags
from ember_core.text.clean import one_line
from ember_core.text.limits import check_limit

MAX_PATTERN = 2000
SECONDS, MAX_SECONDS = 5.0, 600.0


@dataclass(frozen=True)
class Matches:
    found: list[Found]
    timed_out: bool  # then older turns were not searched


def grep(
    archive: Archive,
    pattern: str,
    within: Filter = WORKSPACE,
    limit: int = 50,
    ignore_case: bool = False,
    seconds: float = SECONDS,
) -> Matches:
    """The turns that match a Python regular expression, newest first, as far as the time allows."""
    check_limit("The pattern", len(pattern), MAX_PATTERN)
    if not 0 < seconds <= MAX_SECONDS:
        raise EmberError(f"The time limit must be above 0 and at most {MAX_SECONDS:g} seconds.")
    where, bindings = turns_clause(archive, within)
    job = {
        "path": archive.db.filename, "where": where, "bindings": bindings, "pattern": pattern,
        "ignore_case": ignore_case, "limit": checked_count(limit), "seconds": seconds,
    }  # fmt: skip
    output, timed_out = _scan(json.dumps(job).encode(), seconds)
    positions = dict(json.loads(line) for line in output.split(b"\n")[:-1])
    turns = turns_by_key(archive, positions)
    found = [Found(t, excerpt_at(t.text, at)) for key, at in positions.items() if (t := turns.get(key))]
    return Matches(found, timed_out)


def _scan(job: bytes, seconds: float) -> tuple[bytes, bool]:
    command = [sys.executable, "-I", "-X", "utf8", "-W", "ignore", "-m", "ember_core.archive.scan"]
    try:
        done = subprocess.run(
            command, input=job, capture_output=True, timeout=seconds, creationflags=creation_flags()
        )
    except subprocess.TimeoutExpired as expired:
        return expired.stdout or b"", True
    if done.returncode and not done.stderr.startswith(b"Timeout"):  # the scan's own watchdog says that
        raise EmberError(one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 300))
    return done.stdout, bool(done.returncode)
