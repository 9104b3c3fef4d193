"""`ember setup`: install Ember in every agent, ask three questions, and show what it found."""

from __future__ import annotations

import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ember_core.cli.common import home, json_option, opened_project
from ember_core.cli.install import advice_on, raise_failures, report_of, show_outcomes
from ember_core.cli.output import print_json, progress, say, warn
from ember_core.errors import EmberError
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.limits import BYTES_PER_TOKEN
from ember_installers.clients import CLIENTS, Client
from ember_installers.commands import Setup

if TYPE_CHECKING:
    from ember_core.archive.history import History
    from ember_core.project.project import Project
    from ember_core.reports.findings import Findings

MODELS = ("claude", "codex")
CHECK_SECONDS = 20.0  # for the instruction files of all projects together
PROJECTS, SHOWN, LINE_BYTES = 5, 4, 160

READ_HISTORY = "Read your agents' past sessions, to learn from them? They stay on this machine."
ALLOW_TOOLS = "Let agents read and save memories without a permission prompt? Forgetting still asks."


@dataclass(frozen=True)
class _Found:
    may_read_history: bool
    read: History
    projects: list[Findings]

    def report(self) -> dict[str, object]:
        return {
            "history": self.may_read_history,
            "sessions": self.read.total().transcripts,
            "skipped": self.read.skipped_report(),
            "projects": [each.report() for each in self.projects],
        }


@click.command("setup")
@click.option("--history/--no-history", default=None, help="Learn from your agents' past sessions.")
@click.option(
    "--allow-tools/--no-allow-tools", default=None, help="Let agents read and save memories without asking."
)
@click.option(
    "--model",
    type=click.Choice((*MODELS, "none"), case_sensitive=False),
    help="The signed-in agent that Ember may call to learn more.",
)
@click.option("--status-line/--no-status-line", default=None, help="Show Ember in Claude Code's status line.")
@click.option("--remove", is_flag=True, help="Take Ember out of every agent's settings. Your memories stay.")
@json_option
def setup_command(
    history: bool | None,
    allow_tools: bool | None,
    model: str | None,
    status_line: bool | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Switch Ember on in every agent found here.

    It asks up to three questions, once. A flag answers one, or changes your earlier answer. Without a terminal,
    the answer is no.
    """
    from ember_core.doctor.ready import get_ready
    from ember_installers.advice import about_status_line
    from ember_installers.install import install_everything, remove_everything

    setup, found = Setup(Path(home())), None
    if remove:
        outcomes = [outcome for client in CLIENTS.values() for outcome in remove_everything(setup, client)]
    else:
        clients = _present(setup)
        get_ready(home(), warn)
        with opened_project() as project:
            history = _answer(project, "history", history, READ_HISTORY)
            can_allow = any(client.permissions for client in clients)
            allow_tools = _answer(project, "allow_tools", allow_tools, ALLOW_TOOLS if can_allow else "")
            _choose_model(project, model)
            outcomes = [
                outcome
                for client in clients
                for outcome in install_everything(setup, client, allow=allow_tools, status_line=status_line)
            ]
            found = _look_around(project, history=bool(history))
    outcomes = [outcome for outcome in outcomes if outcome.action != "absent"]
    if as_json:
        print_json({"installed": list(map(report_of, outcomes)), **(found.report() if found else {})})
    else:
        if outcomes or remove:
            show_outcomes(outcomes, dry_run=False)
        if found:
            _show(found)
    offers = [] if remove else about_status_line(setup, asked=status_line)
    for line in [*offers, *advice_on(setup, outcomes, remove, hint=False)]:
        warn(line) if as_json else say(f"\n{line}")
    raise_failures(outcomes)


def _present(setup: Setup) -> list[Client]:
    if clients := [client for client in CLIENTS.values() if client.is_present(setup.machine)]:
        return clients
    raise EmberError("No agent was found. Install one, such as Claude Code or Codex, and run this again.")


def _answer(
    project: Project, name: str, flag: bool | None, question: str, *, default: bool = True
) -> bool | None:
    """The flag, else the earlier answer, else one asked for now. None if nobody has ever given one."""
    from ember_core.store.connection import read_meta, write_meta

    earlier = read_meta(project.db, f"setup:{name}")
    if flag is None and earlier is not None:
        return bool(earlier)
    if flag is None and question and sys.stdin.isatty():
        flag = click.confirm(question, default=default, err=True)
    if flag is not None and flag != earlier:
        write_meta(project.db, f"setup:{name}", int(flag))
    return flag


def _choose_model(project: Project, named: str | None) -> None:
    """A model that was switched on or off some other way is left as it is."""
    from ember_core.settings.edit import change_setting
    from ember_core.store.connection import read_meta

    llm = project.settings.llm
    if named in MODELS and not (llm.program and llm.provider == named) and not shutil.which(named):
        raise EmberError(f"`{named}` is not on your PATH, so Ember could not call it.")
    if named:
        _answer(project, "model", named != "none", "")
    elif llm.provider == "none" and read_meta(project.db, "setup:model") is None:
        offered = next(filter(shutil.which, MODELS), None)
        question = (
            f"Use your signed-in `{offered}` to learn more? It is sent parts of your sessions, and uses your plan's "
            f"allowance or your API key:\nat most {llm.calls_per_day} calls a day, each of up to "
            f"{llm.max_input_bytes // BYTES_PER_TOKEN:,} tokens. `ember usage` shows the cost."
        )
        named = offered if offered and _answer(project, "model", None, question, default=False) else None
    if named and named != llm.provider:
        change_setting(project.home, "llm.provider", named)


def _look_around(project: Project, *, history: bool) -> _Found:
    """Read the history if that is allowed, and report on this project and the most recent others."""
    from ember_core.archive.history import History
    from ember_core.archive.store import open_archive
    from ember_core.cli.history import read_history
    from ember_core.process import start_worker
    from ember_core.reports.findings import findings

    read = History()
    if history:
        with open_archive(project) as archive:
            read = read_history(archive)
    folders = [each.folder for each in read.gained]
    with progress("Checking instruction files") as advance:
        projects = findings(project, folders, time.monotonic() + CHECK_SECONDS, advance)
    if read.gained:
        start_worker(project.home)  # to embed
    return _Found(history, read, projects)


def _show(found: _Found) -> None:
    if sessions := found.read.total().transcripts:
        say(f"\nRead {counted(sessions, 'past session')}. Search by meaning catches up in the background.")
    if found.read.skipped:
        say(f"Skipped {counted(len(found.read.skipped), 'file')}; `ember import-history` says why.")
    for each in found.projects[:PROJECTS]:
        say(f"\n{each.workspace}", bold=True)
        lessons = [f"[{lesson.memory.short_id}] {lesson.memory.content}" for lesson in each.lessons]
        _section(counted(len(lessons), "lesson"), lessons, "ember learned")
        lines = [f"{line['file']}:{line['line']}: {line['reason']}" for line in each.outdated or ()]
        _section(f"{counted(len(lines), 'outdated line')} in the instruction files", lines, "ember check")
        if each.outdated is None:
            say("  There was no time for its instruction files. Run `ember check` there.")
    if others := [each.workspace for each in found.projects[PROJECTS:]]:
        say(f"\nThere is more in {listed(others, 8)}.")
    if not found.projects:
        say(
            "\nNo lessons or outdated instructions yet. Ember learns as you work; `ember learned` shows what."
        )
    if not found.may_read_history:
        say("Past sessions were not read. To learn from them: `ember setup --history`.")


def _section(title: str, lines: list[str], command: str) -> None:
    if lines:
        say(f"  {title}{f' (`{command}` there lists all)' * (len(lines) > SHOWN)}:")
    for line in lines[:SHOWN]:
        say(f"    {one_line(line, LINE_BYTES)}")
