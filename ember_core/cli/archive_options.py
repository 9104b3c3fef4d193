"""What the `ember archive` commands share."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from ember_core.archive.filters import Filter
from ember_core.archive.read import MAX_RESULTS
from ember_core.archive.record import ROLES, TYPES
from ember_core.archive.store import Archive, open_archive
from ember_core.cli.common import Function, project_command
from ember_core.cli.output import progress

if TYPE_CHECKING:
    from ember_core.project.project import Project

_FILTERS = (
    click.option("--all", "everywhere", is_flag=True, help="Every workspace, not just this one."),
    click.option("--agent", metavar="NAME", help="Only this agent's: claude, codex, gemini…"),
    click.option("--type", type=click.Choice(TYPES, case_sensitive=False), help="Only this type."),
    click.option("--role", type=click.Choice(ROLES, case_sensitive=False), help="Only turns of this role."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag. Repeatable."),
    click.option("--session", metavar="ID", help="Only this session."),
    click.option("--since", metavar="TIME", help="From this date (UTC), or a span such as 30d."),
    click.option("--until", metavar="TIME", help="Up to and including this date."),
)


def archive_command(name: str, *, embeds: bool = False) -> Callable[[Function], click.Command]:
    """A project command whose function is given the open archive first."""

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def run(project: Project, **arguments: Any) -> None:
            with open_archive(project) as archive:
                function(archive, **arguments)

        return project_command(name, embeds=embeds)(run)

    return decorate


def filter_options(function: Function) -> Function:
    """The options of a `Filter`, given to the function as `within`."""

    @functools.wraps(function)
    def run(*first: Any, **arguments: Any) -> Any:
        within = Filter(**{field.name: arguments.pop(field.name) for field in fields(Filter)})
        return function(*first, within=within, **arguments)

    for option in reversed(_FILTERS):
        option(run)
    return run


def limit_option(default: int) -> Callable[[Function], Function]:
    kind = click.IntRange(1, MAX_RESULTS)
    return click.option(
        "--limit", "-n", type=kind, default=default, show_default=True, help="The most to show."
    )


def _turn_range(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int | None] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"#?(\d{1,10})(?:(-|–|:|\.\.)(\d{0,10}))?", text.replace(" ", "")):
        first, last = int(match[1]), match[3] if match[2] else match[1]
        if not last or int(last) >= first:
            return first, int(last) if last else None
    raise click.BadParameter("Write one turn as 7, a range as 7-12, or 7- for the rest.")


turns_option = click.option(
    "--turns", metavar="RANGE", callback=_turn_range, help="Only these: 7, 7-12 or 7-."
)


def embed_archive(archive: Archive) -> None:
    """Give every turn its vector, with a progress bar."""
    from ember_core.archive.upkeep import embed_missing

    with progress("Embedding") as advance:
        embed_missing(archive, progress=advance)
