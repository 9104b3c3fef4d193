"""`ember status`, `detect`, `config`, `pause` and `resume`."""

import json
from contextlib import suppress
from pathlib import Path

import click

from ember_core.cli.common import home, json_option, opened_project, project_command
from ember_core.cli.output import fields, print_json, say, table, warn
from ember_core.errors import EmberError
from ember_core.process import start_worker
from ember_core.project.project import Project
from ember_core.reports import overview
from ember_core.text.clean import counted
from ember_core.text.times import age, parse_time


@project_command("status")
def status(project: Project, as_json: bool) -> None:
    """Show this workspace's memories and the store's health."""
    from ember_core.archive.read import counts, waiting_turns
    from ember_core.archive.store import open_archive
    from ember_core.code.index import open_index
    from ember_core.code.status import waiting_chunks
    from ember_core.dream.health import health

    project.prepare_embedder(download=False)
    with open_archive(project) as archive:
        state, archived = overview.status(project), counts(archive)
        found, turns = health(project), waiting_turns(archive)
    with open_index(project) as index:
        chunks = waiting_chunks(index)
    if as_json:
        without = {"turns_without_vector": turns, "code_without_vector": chunks}
        print_json({**state, "archive": archived, "health": found, **without})
        return
    sizes = (state["store_bytes"] / 1e6, archived["bytes"] / 1e6)
    lacking = [
        (state["without_vector"], "memory", "memories"),
        (turns, "turn", "turns"),
        (chunks, "piece of code", "pieces of code"),
    ]
    waiting = ", ".join(counted(*each) for each in lacking if each[0])
    flagged = {"possible duplicate": found["duplicates"], "possible contradiction": found["contradictions"]}
    fields(
        [
            ("Workspace", f"{state['name']} ({state['workspace']}){', paused' * state['paused']}"),
            ("Checkout", state["root"] + (f" on {state['branch']}" if state["branch"] else "")),
            ("Memories", _numbers(state["memories"]) or "none yet"),
            ("Freshness", _numbers(state["freshness"])),
            ("Flagged", ", ".join(counted(number, noun) for noun, number in flagged.items() if number)),
            ("Archive", f"{counted(archived['sessions'], 'session')}, {counted(archived['turns'], 'turn')}"),
            ("Search", state["embedder"] or f"by keyword only. {state['keyword_only']}"),
            (
                "Embedding",
                waiting and f"Without a vector so far: {waiting}",
            ),
            ("Last dream", _ago(state["last_dream"])),
            ("Failed phases", ", ".join(found["failed_phases"])),
            ("Sync", state["sync"] and state["sync"]["summary"]),
            ("Last backup", _ago(found["last_backup"])),
            (
                "Data",
                f"{state['home']} (store {sizes[0]:.1f} MB, archive {sizes[1]:.1f} MB)",
            ),
            ("Version", state["version"]),
        ]
    )
    if any(flagged.values()):
        say("\n`ember dream conflicts` lists what is flagged.")
    if state["memories"]["pending"] or state["freshness"]["stale"]:
        say("\n`ember review` goes through what is pending or stale.")


def _ago(time: str | None) -> str:
    return age(parse_time(time)) if time else "never"


def _numbers(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


@project_command("detect")
def detect(project: Project, as_json: bool) -> None:
    """Show the workspace, branch and commit that Ember finds here."""
    found = overview.detect(project)
    print_json(found) if as_json else fields((name.capitalize(), value) for name, value in found.items())


@click.command("config")
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]]")
@click.option("--unset", is_flag=True, help="Put KEY's default back.")
@json_option
def config(words: tuple[str, ...], unset: bool, as_json: bool) -> None:
    """Show or change settings.

    Alone it lists them all; `ember config KEY` explains one, and `ember config KEY VALUE` changes it.
    They are kept in config.toml in the data folder, which you may also edit.
    """
    import apsw

    from ember_core.settings.edit import all_settings, change_setting, find_setting
    from ember_core.store.connection import STORE_FILE, open_store

    if words[:1] in (("get",), ("set",), ("list",), ("unset",)):
        unset, words = unset or words[0] == "unset", words[1:]
    if len(words) > 2 or (unset and len(words) != 1):
        raise click.UsageError("Give a KEY and at most one VALUE, or a KEY and --unset.")
    if Path(home(), STORE_FILE).exists():  # an upgrade changes a setting, and must do so before the user does
        with suppress(EmberError, apsw.Error):
            open_store(home()).close()
    if not words:
        known = all_settings(home())
        rows = (
            [each.key, _toml(each.value), "" if each.value == each.default else _toml(each.default)]
            for each in known
        )
        print_json([vars(each) for each in known]) if as_json else table(
            ["setting", "value", "changed from"], rows
        )
        return
    changing = unset or len(words) == 2
    setting = (
        change_setting(home(), words[0], None if unset else words[1])
        if changing
        else find_setting(home(), words[0])
    )
    print_json(vars(setting)) if as_json else say(
        f"{setting.key} = {_toml(setting.value)}\n# {setting.description}"
    )
    if changing and setting.key.startswith("embed"):
        _switch_embedder()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _switch_embedder() -> None:
    from ember_core.memory.vectors import missing_vectors

    with opened_project() as project:
        project.prepare_embedder(download=True, insist=True)
        if not project.embedder:
            warn(f"Search is by keyword only. {project.keyword_only}")
        elif waiting := len(missing_vectors(project)):
            start_worker(project.home)
            warn(
                f"Embedding {counted(waiting, 'memory', 'memories')} in the background. Keyword search works meanwhile."
            )


every_option = click.option(
    "--all", "--global", "everywhere", is_flag=True, help="In every project, not only this one."
)


@click.command("pause")
@every_option
@json_option
def pause(everywhere: bool, as_json: bool) -> None:
    """Switch the hooks off: nothing is recalled, drafted or archived."""
    _switch(True, everywhere, as_json)


@click.command("resume")
@every_option
@json_option
def resume(everywhere: bool, as_json: bool) -> None:
    """Switch the hooks on again."""
    _switch(False, everywhere, as_json)


def _switch(paused: bool, everywhere: bool, as_json: bool) -> None:
    from ember_core.admin.pausing import set_paused

    still_paused = set_paused(home(), opened_project, paused, everywhere=everywhere)
    where = "everywhere" if everywhere else "in this project"
    if as_json:
        print_json({"paused": still_paused, "everywhere": everywhere})
    elif paused:
        say(f"Paused {where}. `ember resume{' --all' * everywhere}` switches the hooks on again.")
    else:
        say(
            "Ember is still paused everywhere: `ember resume --all`." if still_paused else f"Resumed {where}."
        )
