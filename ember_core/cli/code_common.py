"""What the `ember code` commands share."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ember_core.cli.common import Function, project_command
from ember_core.cli.output import print_json, say, warn

if TYPE_CHECKING:
    from ember_core.code.index import CodeIndex
    from ember_core.project.project import Project

View = TypeVar("View")

path_option = click.option("--path", metavar="PATH", help="Only this folder or file.")


def limit_option(default: int, things: str) -> Callable[[Function], Function]:
    return click.option(
        "--limit",
        "-n",
        type=click.IntRange(1),
        default=default,
        show_default=True,
        help=f"How many {things}.",
    )


def index_command(
    name: str, as_text: Callable[[View], str], **settings: Any
) -> Callable[[Callable[..., View]], click.Command]:
    """A project command with `--repo`, whose function is given the open index and returns what to print."""

    def decorate(function: Callable[..., View]) -> click.Command:
        @click.option(
            "--repo", metavar="NAME", help="Use a loaded GitHub repository instead of this checkout."
        )
        @functools.wraps(function)
        def run(project: Project, repo: str | None, as_json: bool, **arguments: Any) -> None:
            from ember_core.code.index import open_index

            with open_index(project, repo) as index:
                result = function(index, **arguments)
            if as_json:
                print_json(result)
            elif text := as_text(result):
                say(text)
            for note in index.notes:
                warn(note)

        return project_command(name, **settings)(run)

    return decorate


def wants_json() -> bool:
    return bool(click.get_current_context().params["as_json"])


def typed_path(index: CodeIndex, address: str | None) -> str | None:
    """A path or address typed from the working directory, or from the root, as the index knows it."""
    path, colons, name = (address or "").partition("::")
    return _absolute(path) + colons + name if not index.repo and os.path.lexists(path) else address


def _absolute(path: str) -> str:
    """Links are resolved above the last part only, so that a link is not taken for its target."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)
