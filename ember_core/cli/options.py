"""The options that describe or pick memories."""

from collections.abc import Sequence
from typing import Any

import click

from ember_core.cli.common import Function, from_here
from ember_core.memory.record import KINDS
from ember_core.project.project import Project


def choice(values: Sequence[str]) -> "click.Choice[str]":
    return click.Choice(values, case_sensitive=False)


def limit_option(default: int) -> Function:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(1, 10**9),
        default=default,
        metavar="N",
        help=f"At most this many (default {default}).",
    )


kind_filter = click.option("--kind", "kinds", multiple=True, type=choice(KINDS), help="Only this kind.")
tag_filter = click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag.")

_FIELDS = (
    click.option(
        "--kind", type=choice(KINDS), help="What it is. A new memory is a fact unless told otherwise."
    ),
    click.option("--title", help="A short heading."),
    click.option(
        "--file",
        "files",
        multiple=True,
        metavar="PATH",
        help="Anchor it to PATH, PATH::Class.method or PATH:10-20. May be repeated.",
    ),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="May be repeated."),
    click.option(
        "--importance",
        type=click.FloatRange(0, 1),
        metavar="0..1",
        help="How far it is preferred in recall (at first 0.5).",
    ),
    click.option(
        "--confidence", type=click.FloatRange(0, 1), metavar="0..1", help="How sure you are (at first 1)."
    ),
    click.option("--pin/--unpin", "pinned", default=None, help="Whether every session starts with it."),
    click.option("--global", "is_global", is_flag=True, help="For every project."),
    click.option("--branch", "is_branch", is_flag=True, help="For the current branch only."),
    click.option("--expires", "expires_at", metavar="WHEN", help="A date, a span such as 30d, or never."),
)


def field_options(function: Function) -> Function:
    for option in reversed(_FIELDS):
        option(function)
    return function


def given_fields(project: Project, options: dict[str, Any]) -> dict[str, Any]:
    """Those `field_options` that were given, as the memory layer takes them."""
    scopes = [scope for scope in ("global", "branch", "workspace") if options.pop(f"is_{scope}", False)]
    if len(scopes) > 1:
        raise click.UsageError("A memory has one scope: give only one of those options.")
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "files" in given:
        given["files"] = from_here(project, given["files"])
    return given | ({"scope": scopes[0]} if scopes else {})
