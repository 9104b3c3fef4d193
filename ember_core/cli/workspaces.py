"""`ember workspaces`."""

import click

from ember_core.cli.common import (
    confirm_destruction,
    json_option,
    opened_project,
    project_command,
    yes_option,
)
from ember_core.cli.output import print_json, say, table
from ember_core.project.project import Project
from ember_core.project.workspaces import find_workspace
from ember_core.reports.overview import list_workspaces


@click.group("workspaces", invoke_without_command=True)
@json_option
@click.pass_context
def workspaces(ctx: click.Context, as_json: bool) -> None:
    """List the workspaces, or merge two."""
    if ctx.invoked_subcommand:
        return
    with opened_project() as project:
        found = list_workspaces(project)
    if as_json:
        print_json(found)
        return
    table(
        ["id", "name", "active", "pending", "folder"],
        (
            [
                w["id"],
                w["name"] + " (here)" * w["current"] + " (paused)" * w["paused"],
                w["active"],
                w["pending"],
                next(iter(w["roots"] or [f"{root} (gone)" for root in w["gone"]]), ""),
            ]
            for w in found
        ),
    )


@project_command("merge", group=workspaces)
@click.argument("source")
@click.argument("target", required=False)
@yes_option
def merge(project: Project, source: str, target: str | None, yes: bool, as_json: bool) -> None:
    """Move everything of workspace SOURCE into TARGET, by default the current one."""
    from ember_core.admin.merge import check_merge, merge_workspaces

    old = find_workspace(project.db, source)
    new = find_workspace(project.db, target) if target else project.workspace
    check_merge(old, new)
    confirm_destruction(f"Merge {old.name} ({old.id}) into {new.name} ({new.id}) for good?", yes)
    merge_workspaces(project, old, new)
    if as_json:
        print_json({"merged": old.id, "into": new.id})
    else:
        say(f"Merged {old.name} ({old.id}) into {new.name} ({new.id}).")
