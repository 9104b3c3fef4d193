"""`ember import` and `ember export`."""

from pathlib import Path

import click

from ember_core.cli.common import person, project_command
from ember_core.cli.output import as_json_text, print_json, progress, say, warn
from ember_core.errors import EmberError
from ember_core.project.project import Project
from ember_core.settings.paths import private_opener
from ember_core.text.clean import counted

LISTED_REFUSALS = 200


@project_command("import", embeds=True)
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--approve", is_flag=True, help="Make them active at once. Otherwise they wait for review.")
def import_command(project: Project, file: str, approve: bool, as_json: bool) -> None:
    """Add memories from JSON Lines, an export, or Markdown notes.

    Each JSON line has "content" and any other field of a memory. Importing a file again adds nothing.
    """
    from ember_core.admin.transfer import import_all

    with click.open_file(file, "rb") as stream, progress("Embedding") as advance:
        result = import_all(project, person(), stream, Path(file).suffix, approve=approve, progress=advance)  # type: ignore[arg-type]
    for line, reason in result.refused[:LISTED_REFUSALS]:
        warn(f"{file}:{line}: {reason}")
    if len(result.refused) > LISTED_REFUSALS:
        warn(
            f"… and {len(result.refused) - LISTED_REFUSALS:,} more rows were refused; --json lists them all."
        )
    if as_json:
        print_json(
            {**vars(result), "refused": [{"line": line, "reason": reason} for line, reason in result.refused]}
        )
    else:
        others = {
            "updated": result.updated,
            "conflicting": result.conflicts,
            "code summaries": result.summaries,
        }
        others |= {"here already or purged": result.skipped, "refused": len(result.refused)}
        more = "".join(f", {number:,} {what}" for what, number in others.items() if number)
        say(f"Imported {counted(result.added, 'memory', 'memories')}{more}.")
        if result.pending:
            say(f"{counted(result.pending, 'waits', 'wait')} for `ember review`.")
    if result.refused and not (
        result.added or result.updated or result.conflicts or result.summaries or result.skipped
    ):
        raise EmberError("No row could be imported.")


@project_command("export")
@click.argument("file", type=click.Path(allow_dash=True, dir_okay=False), default="-")
@click.option(
    "--all", "everywhere", is_flag=True, help="Every workspace, not only this one and the global memories."
)
def export(project: Project, file: str, everywhere: bool, as_json: bool) -> None:
    """Write memories and code summaries as JSON Lines, to FILE or stdout.

    Ids, statuses, anchors and links are kept, so `ember import --approve` on another machine gives the same.
    """
    from ember_core.admin.transfer import export_all

    lines = map(as_json_text, export_all(project, everywhere=everywhere))
    if file == "-":
        for line in lines:
            click.echo(line)
        return
    with open(file, "w", encoding="utf-8", newline="\n", opener=private_opener) as stream:
        rows = sum(bool(stream.write(line + "\n")) for line in lines)
    print_json({"path": file, "rows": rows}) if as_json else say(f"Wrote {counted(rows, 'row')} to {file}.")
