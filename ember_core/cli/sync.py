"""`ember sync`."""

import os
import sys

import click

from ember_core.cli.common import project_command
from ember_core.cli.output import print_json, progress, say, warn
from ember_core.errors import EmberError
from ember_core.project.project import Project
from ember_core.settings.load import load_settings
from ember_core.sync.state import SyncState
from ember_core.text.clean import counted, one_line

_COUNTS = {
    "added": "{} new here",
    "updated": "{} updated",
    "conflicts": "{} changed on two machines",
    "forgotten": "{} forgotten",
    "sent": "{} sent",
    "turns": "{} archived turns received",
    "turns_sent": "{} archived turns sent",
}


@project_command("sync")
@click.argument("remote", required=False)
@click.option("--archive/--no-archive", default=None, help="Whether archived conversations are synced too.")
@click.option("--off", is_flag=True, help="Stop syncing. The memories stay, here and in the remote.")
def sync_command(
    project: Project, remote: str | None, archive: bool | None, off: bool, as_json: bool
) -> None:
    """Keep your machines alike, through a private git repository.

    Name it as REMOTE once on each machine. After that Ember syncs in the background, and this syncs now.
    """
    from ember_core.sync.run import sync

    if off and remote:
        raise click.UsageError("Give a REMOTE or --off.")
    if archive is not None:
        _set(project, "sync.archive", str(archive))
    if off:
        _switch_off(project, as_json)
        return
    address = _address(remote) if remote else project.settings.sync.remote
    if not address:
        raise EmberError(
            "No remote is named yet. Make an empty, private git repository, then: `ember sync REMOTE`."
        )
    result = sync(project, address, may_prompt=sys.stdin.isatty() and sys.stderr.isatty())
    if address != project.settings.sync.remote:  # only now, so that a mistyped one is not kept
        _set(project, "sync.remote", address)
    counts, state = {name: result.counts[name] for name in _COUNTS}, SyncState(project.db, address)
    if counts["added"] or counts["updated"] or counts["conflicts"] or counts["turns"]:
        _embed(project, turns=bool(counts["turns"]))
    print_json({**counts, **state.report()}) if as_json else _tell(project, counts, state)


def _address(typed: str) -> str:
    from pydantic import ValidationError

    from ember_core.settings.sync import SyncSettings

    try:
        return SyncSettings(remote=os.path.abspath(typed) if os.path.exists(typed) else typed).remote
    except ValidationError as error:
        raise EmberError(f"REMOTE cannot be used: {error.errors()[0]['ctx']['error']}.") from None


def _set(project: Project, key: str, value: str | None) -> None:
    from ember_core.settings.edit import change_setting

    change_setting(project.home, key, value)
    project.settings = load_settings(project.home)


def _switch_off(project: Project, as_json: bool) -> None:
    from ember_core.sync.remote import drop_copy

    _set(project, "sync.remote", None)
    drop_copy(project.home)
    print_json({"remote": None}) if as_json else say("This machine no longer syncs.")


def _embed(project: Project, *, turns: bool) -> None:
    from ember_core.admin.transfer import finish_import
    from ember_core.process import start_worker

    project.prepare_embedder(download=True)
    with progress("Embedding") as advance:
        finish_import(project, advance)
    if turns and project.embedder:
        start_worker(project.home)


def _tell(project: Project, counts: dict[str, int], state: SyncState) -> None:
    from ember_core.memory import queries

    for reason in state.refused:
        warn(reason)
    done = ", ".join(form.format(f"{counts[name]:,}") for name, form in _COUNTS.items() if counts[name])
    say(f"Synced with {state.remote}: {done or 'nothing new'}.")
    if counts["conflicts"]:
        say("Both texts were kept. `ember review` in their project shows the other.")
    if purged := [queries.get(project.db, memory_id) for memory_id in state.purges]:
        say(f"\nAnother machine purged {counted(len(purged), 'memory', 'memories')}, now forgotten here:")
        for memory in purged:
            say(f"  {memory.short_id}  {one_line(memory.text, 80)}")
        say(f"To destroy that here too: ember forget --purge {' '.join(each.short_id for each in purged)}")
