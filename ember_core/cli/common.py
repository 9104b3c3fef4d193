"""What the commands share: options, and opening the project."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ember_core.cli.output import warn
from ember_core.errors import EmberError
from ember_core.project.author import Author, agent_name
from ember_core.project.project import open_project
from ember_core.settings.paths import find_home

if TYPE_CHECKING:
    from ember_core.project.project import Project

Function = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


class Options(NamedTuple):
    """What was given before the subcommand."""

    home: str | None = None
    workspace: str | None = None


def _options() -> Options:
    context = click.get_current_context(silent=True)
    return (context and context.find_object(Options)) or Options()


def home() -> str:
    """The data folder."""
    return find_home(_options().home)


def person() -> Author:
    """Whoever is at the terminal."""
    return Author("user", agent_name("cli"))


def opened_project(workspace: str | None = None) -> Project:
    """The project of the working directory, or of the workspace that was named."""
    project = open_project(home(), ".", workspace or _options().workspace)
    project.starts_encoder = True
    if project.workspace.is_new:
        warn(
            f"There was no workspace {project.workspace.name!r}, so this starts one. See `ember workspaces`."
        )
    return project


def project_command(
    name: str, *, group: click.Group | None = None, embeds: bool = False, **settings: Any
) -> Callable[[Function], click.Command]:
    """A command with `--json` and `--workspace`, whose function is given the open project first.

    One that `embeds` downloads the model if need be, and says so when it had to do without.
    """

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def run(workspace: str | None, **arguments: Any) -> None:
            with opened_project(workspace) as project:
                if embeds:
                    project.prepare_embedder(download=True)
                function(project, **arguments)
                for remark in project.remarks:
                    warn(remark)
                if embeds and project.keyword_only:
                    warn(f"Search is by keyword only. {project.keyword_only}")

        command: click.Command = click.command(name, **settings)(run)
        json_option(command)
        click.option("--workspace", metavar="NAME", help="Use this workspace.")(command)
        if group:
            group.add_command(command)
        return command

    return decorate


_METAVARS = {"--content": "TEXT"}


def text_arguments(**flags: str) -> Callable[[Function], Function]:
    """Required arguments, by parameter name, that may also be given by a flag.

    The last takes all remaining words, so a query needs no quotes. The TEXT `-` is read from stdin.
    """
    names = {name: _METAVARS.get(flag, flag[2:].upper()) for name, flag in flags.items()}

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def run(*first: Any, words: tuple[str, ...], **arguments: Any) -> Any:
            missing, left = [name for name in flags if arguments[name] is None], list(words)
            for name in missing:
                if not left:
                    raise click.UsageError(f"Missing {names[name]}.")
                taken = len(left) if name == missing[-1] and names[name] != "ID" else 1
                arguments[name], left = " ".join(left[:taken]), left[taken:]
            if left:
                raise click.UsageError(f"Got an extra argument: {left[0][:40]!r}.")
            arguments |= {
                name: read_stdin() for name in flags if (names[name], arguments[name]) == ("TEXT", "-")
            }
            return function(*first, **arguments)

        for name, flag in reversed(flags.items()):
            click.option(flag, name, metavar=names[name], help=f"The same as {names[name]}.")(run)
        return click.argument("words", nargs=-1, metavar=" ".join(names.values()))(run)

    return decorate


def text_argument(name: str, flag: str) -> Callable[[Function], Function]:
    """`text_arguments` for just one."""
    return text_arguments(**{name: flag})


def id_arguments(*, required: bool = True) -> Callable[[Function], Function]:
    """Any number of ids, as arguments or by `--id`, given to the function as `ids`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def run(*first: Any, ids: tuple[str, ...], flagged: tuple[str, ...], **arguments: Any) -> Any:
            if required and not ids + flagged:
                raise click.UsageError("Missing ID.")
            return function(*first, ids=list(dict.fromkeys([*flagged, *ids])), **arguments)

        click.option("--id", "flagged", multiple=True, metavar="ID", help="The same as ID.")(run)
        return click.argument("ids", nargs=-1, metavar="ID..." if required else "[ID]...")(run)

    return decorate


def read_stdin(most: int = 2**20) -> str:
    """Piped text. More than `most` bytes is refused unread."""
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise EmberError(f"The piped text is longer than {most:,} bytes. Shorten or split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EmberError("The piped text is not UTF-8.") from None


def from_here(project: Project, specs: tuple[str, ...]) -> list[str]:
    """`--file` values, typed from the working directory or from the root, as paths from the root."""
    from ember_core.freshness.anchors import split_spec

    folder = project.checkout.relative(os.getcwd())

    def place(spec: str) -> str:
        is_here = folder and not os.path.isabs(spec) and os.path.lexists(split_spec(spec)[0])
        return f"{folder}/{spec}" if is_here else spec

    return [place(spec) for spec in specs]


def confirm_destruction(question: str, yes: bool) -> None:
    """Go on only with `--yes`, or a yes in answer to the question."""
    try:
        agreed = yes or click.confirm(question, err=True)
    except click.Abort:
        warn("")
        agreed = False
    if not agreed:
        raise EmberError("Nothing was changed. Answer y, or pass --yes.")
