"""`ember archive`: searching and reading. The commands that change the archive are in `archive_edit`."""

from __future__ import annotations

import time
from collections.abc import Sequence

import click

from ember_core.archive import read
from ember_core.archive.filters import Filter
from ember_core.archive.record import Found, Turn
from ember_core.archive.store import Archive
from ember_core.cli import archive_edit
from ember_core.cli.archive_options import archive_command, filter_options, limit_option, turns_option
from ember_core.cli.common import text_argument
from ember_core.cli.output import print_json, say, table, warn
from ember_core.errors import EmberError

UNREVIEWED = "From the archive: unreviewed, and possibly out of date."


def show_found(found: Sequence[Found]) -> None:
    """Print hits for a person."""
    say(UNREVIEWED if found else "Nothing in the archive matches.", dim=True)
    if found and not any(each.matches for each in found):
        say("Nothing in the archive matches. These are the nearest:", fg="yellow")
    for each in found:
        say(f"\n{each.turn.session} {_caption(each.turn)}" + (each.match and f" · {each.match}"), bold=True)
        say(f"  {each.excerpt}")


def _caption(turn: Turn) -> str:
    status = f"exit {turn.exit_code}" if turn.exit_code else None
    return " · ".join(filter(None, [f"#{turn.turn}", turn.role, status, turn.agent, _local(turn.at)]))


def _local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _print_found(found: Sequence[Found], as_json: bool) -> None:
    if as_json:
        print_json([each.report() for each in found])
    else:
        show_found(found)


@archive_command("search", embeds=True)
@text_argument("query", "--query")
@filter_options
@limit_option(10)
def search_command(archive: Archive, query: str, within: Filter, limit: int, as_json: bool) -> None:
    """Find turns by meaning and by keyword."""
    from ember_core.archive.search import search

    _print_found(search(archive, query, within, limit), as_json)


@archive_command("grep")
@text_argument("pattern", "--pattern")
@filter_options
@limit_option(50)
@click.option("--ignore-case", "-i", is_flag=True, help="Match in any letter case.")
@click.option("--timeout", default=5.0, show_default=True, metavar="SECONDS", help="Give up after this long.")
def grep_command(
    archive: Archive,
    pattern: str,
    within: Filter,
    limit: int,
    ignore_case: bool,
    timeout: float,
    as_json: bool,
) -> None:
    """Find turns by regular expression, the newest first.

    If the time runs out, it prints what it found until then and exits 1.
    """
    from ember_core.archive.grep import grep

    matches = grep(archive, pattern, within, limit, ignore_case, timeout)
    if matches.found or as_json or not matches.timed_out:
        _print_found(matches.found, as_json)
    if matches.timed_out:
        raise EmberError(
            f"Stopped after {timeout:g} s with turns still unsearched. "
            "Simplify the pattern, add a filter, or raise --timeout."
        )


@archive_command("read")
@click.argument("session")
@turns_option
@click.option("--around", type=click.IntRange(0), metavar="TURN", help="This turn and 5 on each side.")
@click.option("--all", "everywhere", is_flag=True, help="Look in every workspace.")
@limit_option(200)
def read_command(
    archive: Archive,
    session: str,
    turns: tuple[int, int | None] | None,
    around: int | None,
    everywhere: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Print a session or a note. SESSION is its id, or the start of it."""
    if turns and around is not None:
        raise click.UsageError("Give --turns or --around, not both.")
    first, last = turns or (0, None)
    if around is None:
        shown = read.read(archive, session, first, last, limit, everywhere)
    else:
        shown = read.around(archive, session, around, everywhere=everywhere)
    if as_json:
        print_json([turn.report() for turn in shown])
    else:
        say(UNREVIEWED if shown else "The session has no such turns.", dim=True)
        for turn in shown:
            say(f"\n{_caption(turn)}", bold=True)
            say(turn.text)
    if len(shown) == limit and (rest := read.read(archive, session, shown[-1].turn + 1, last, 1, everywhere)):
        warn(f"There is more: --turns {rest[0].turn}-{last or ''}")


@archive_command("list")
@filter_options
@limit_option(50)
def list_command(archive: Archive, within: Filter, limit: int, as_json: bool) -> None:
    """List sessions and notes, the last active first."""
    sessions = read.list_sessions(archive, within, limit)
    if as_json:
        print_json([session.report() for session in sessions])
    elif sessions:
        rows = [
            (
                s.id,
                _local(s.ended_at),
                s.agent,
                s.type,
                s.turns,
                " ".join([s.title, *(f"#{t}" for t in s.tags)]),
            )
            for s in sessions
        ]
        table(("Session", "Last turn", "Agent", "Type", "Turns", "Title"), rows)
    else:
        say("Nothing is archived here. `ember import-history` adds past sessions.")


@click.group(
    "archive", commands=[search_command, grep_command, read_command, list_command, *archive_edit.COMMANDS]
)
def archive() -> None:
    """Search and read past sessions, and keep notes and logs.

    The archive is unreviewed. It is searched on request, and never injected into a session.
    """
