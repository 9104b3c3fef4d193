"""`ember install-hooks` and `ember install-mcp`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ember_core.cli.common import Function, home, json_option
from ember_core.cli.output import print_json, say, table, warn
from ember_core.errors import EmberError
from ember_core.git.checkout import find_checkout
from ember_installers.clients import CLIENTS, HOOK_CLIENTS, Client
from ember_installers.commands import Setup

if TYPE_CHECKING:
    from ember_installers.install import Outcome

_PARTS = {"hooks": "hooks", "mcp": "MCP server", "permissions": "permissions", "status-line": "status line"}
_CHANGES = ("installed", "updated", "removed")


def _options(function: Function) -> Function:
    decorators: list[Callable[[Function], Function]] = [
        click.argument(
            "names", nargs=-1, metavar="[CLIENT]...", type=click.Choice(CLIENTS, case_sensitive=False)
        ),
        click.option("--remove", is_flag=True, help="Take Ember's entries out again, and nothing else."),
        click.option("--dry-run", is_flag=True, help="Show the changes without making them."),
        click.option("--project", is_flag=True, help="Use this repository's settings instead of your own."),
        json_option,
    ]
    for decorate in reversed(decorators):
        function = decorate(function)
    return function


@click.command("install-hooks")
@_options
@click.option("--no-mcp", is_flag=True, help="Leave the MCP server as it is.")
def install_hooks_command(names: tuple[str, ...], no_mcp: bool, **flags: bool) -> None:
    """Switch Ember on in your coding agents.

    CLIENT is claude, codex, gemini, copilot, opencode or cursor; the default is each one found here. Adds
    Ember's hooks and its MCP server to the client's settings, after a backup, and downloads the embedding model.
    """
    if hookless := [name for name in names if name not in HOOK_CLIENTS]:
        raise click.UsageError(f"Ember reaches {hookless[0]} through MCP: `ember install-mcp {hookless[0]}`.")
    _run(HOOK_CLIENTS, names, hooks=True, mcp=not no_mcp, **flags)


@click.command("install-mcp")
@_options
def install_mcp_command(names: tuple[str, ...], **flags: bool) -> None:
    """Add Ember's MCP server to agents and editors.

    CLIENT is claude, codex, gemini, copilot, opencode, claude-desktop, cursor, vscode or windsurf; the
    default is each one found here.
    """
    _run(CLIENTS, names, hooks=False, mcp=True, **flags)


def _run(
    offered: Mapping[str, Client],
    names: tuple[str, ...],
    *,
    hooks: bool,
    mcp: bool,
    remove: bool,
    dry_run: bool,
    project: bool,
    as_json: bool,
) -> None:
    from ember_core.doctor.ready import get_ready
    from ember_installers.install import install_hooks, install_mcp

    setup = Setup(Path(home()), project=Path(find_checkout(".").root) if project else None)
    clients = [offered[name] for name in dict.fromkeys(names)] or _found(setup, offered, remove)
    if not (remove or dry_run):
        get_ready(home(), warn)
    outcomes: list[Outcome] = []
    for client in clients:
        outcomes += [install_hooks(setup, client, remove=remove, dry_run=dry_run)] if hooks else []
        outcomes += install_mcp(setup, client, remove=remove, dry_run=dry_run) if mcp else []
    if not names:
        outcomes = [outcome for outcome in outcomes if outcome.action != "absent"]
    if as_json:
        print_json([report_of(outcome) for outcome in outcomes])
    else:
        show_outcomes(outcomes, dry_run)
    for line in [] if dry_run else advice_on(setup, outcomes, remove, hint=hooks and not names):
        warn(line) if as_json else say(f"\n{line}")
    raise_failures(outcomes)


def raise_failures(outcomes: list[Outcome]) -> None:
    if errors := dict.fromkeys(outcome.error for outcome in outcomes if outcome.error):
        raise EmberError("\n".join(errors))


def _found(setup: Setup, offered: Mapping[str, Client], remove: bool) -> list[Client]:
    """The clients meant when none is named. Removal looks everywhere, since a client may be gone."""
    usable = [client for client in offered.values() if client.mcp_project_file or not setup.project]
    if found := [client for client in usable if remove or client.is_present(setup.machine)]:
        return found
    command = click.get_current_context().info_name
    raise EmberError(f"No client was found. Install one, or name it: `ember {command} {'|'.join(offered)}`.")


def report_of(outcome: Outcome) -> dict[str, str | None]:
    return {name: str(value) if value else None for name, value in asdict(outcome).items()}


def show_outcomes(outcomes: list[Outcome], dry_run: bool) -> None:
    if not outcomes:
        say("There was nothing of Ember's to remove.")
        return
    rows = []
    for outcome in outcomes:
        result = f"would be {outcome.action}" if dry_run and outcome.action in _CHANGES else outcome.action
        rows.append((CLIENTS[outcome.client].title, _PARTS[outcome.part], result, outcome.path))
    table(("Client", "Part", "Result", "File"), rows)
    for outcome in outcomes:
        if outcome.diff:
            say(f"\n{outcome.path}", bold=True)
            say(outcome.diff)
    if backup := next((outcome.backup for outcome in outcomes if outcome.backup), None):
        say(f"\nThe earlier files are kept under {backup.parents[1]}.")


def advice_on(setup: Setup, outcomes: list[Outcome], remove: bool, *, hint: bool) -> list[str]:
    from ember_installers.advice import after_install, after_removal

    lines = list(after_removal(outcomes) if remove else after_install(setup, outcomes))
    others = [each.title for each in CLIENTS.values() if not each.hooks and each.is_present(setup.machine)]
    if hint and others:
        lines.append(f"For {', '.join(others)}, run `ember install-mcp{' --remove' if remove else ''}`.")
    if remove and any(outcome.action == "removed" for outcome in outcomes):
        lines.append(f"Your memories are still in {setup.ember_home}.")
    return lines
