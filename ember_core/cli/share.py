"""`ember share`."""

import click

from ember_core.cli.common import id_arguments, person, project_command
from ember_core.cli.output import print_json, say
from ember_core.exchange import team
from ember_core.memory import publish
from ember_core.project.project import Project


@project_command("share")
@id_arguments(required=False)
@click.option("--remove", is_flag=True, help="Delete the file instead. The memory stays yours.")
@click.option(
    "--trust/--no-trust", default=None, help="Whether this repository's shared memories skip review."
)
def share(project: Project, ids: list[str], remove: bool, trust: bool | None, as_json: bool) -> None:
    """Write memories into .ember/memories/, to commit for your teammates.

    In their clones the files arrive as proposals. Your later edits rewrite the file.
    """
    if bool(ids) == (trust is not None):
        raise click.UsageError("Give the ids to share, or --trust or --no-trust.")
    if trust is not None:
        team.set_trust(project, person(), trust)
        outcome = "are recalled without review" if trust else "wait for review"
        print_json({"trusted": trust}) if as_json else say(
            f"This repository's shared memories now {outcome}."
        )
        return
    done = []
    for memory_id in ids:  # each is told at once, since the next may be refused
        done.append((publish.unshare if remove else publish.share)(project, person(), memory_id))
        if not as_json:
            say(f"{'Deleted' if remove else 'Wrote'} {done[-1][1]}")
    if as_json:
        print_json([{**memory.report(), "path": path} for memory, path in done])
    else:
        say("Commit that for your teammates to get it.")
