"""`ember list` and `ember show`."""

import os

import click

from ember_core.cli.common import from_here, project_command, text_argument
from ember_core.cli.options import choice, kind_filter, limit_option, tag_filter
from ember_core.cli.output import fields, print_json, say
from ember_core.cli.present import card, memory_table, newest
from ember_core.memory.history import history
from ember_core.memory.links import links_of
from ember_core.memory.record import FRESHNESS, SOURCES, STATUSES
from ember_core.memory.review import note_shown
from ember_core.memory.verdicts import explain_changes, get_judged, list_memories
from ember_core.project.project import Project
from ember_core.text.clean import one_line


@project_command("list")
@click.option(
    "--status", type=choice((*STATUSES, "all")), default="active", help="Active ones unless told otherwise."
)
@click.option("--freshness", multiple=True, type=choice(FRESHNESS), help="Only with this verdict.")
@kind_filter
@tag_filter
@click.option(
    "--file", "files", multiple=True, metavar="PATH", help="Only about, or from, this file or folder."
)
@click.option("--source", "sources", multiple=True, type=choice(SOURCES), help="Only from this source.")
@limit_option(50)
def list_command(
    project: Project,
    status: str,
    freshness: tuple[str, ...],
    kinds: tuple[str, ...],
    tags: tuple[str, ...],
    files: tuple[str, ...],
    sources: tuple[str, ...],
    limit: int,
    as_json: bool,
) -> None:
    """List memories, newest first, stale ones included."""
    wanted = None if status == "all" else status
    paths = [_from_root(project, name) for name in from_here(project, files)]
    found = list_memories(
        project,
        status=wanted,
        freshness=freshness,
        kinds=kinds,
        tags=tags,
        sources=sources,
        files=paths,
        limit=limit + 1,
    )
    note_shown(project, found := newest(found, limit))
    if as_json:
        print_json([memory.report() for memory in found])
    elif found:
        memory_table(found, with_status=status == "all")
    elif status != "active" or freshness or kinds or tags or files or sources:
        say("No memory fits that.")
    else:
        say('No memories here yet. Save one with `ember remember "..."`.')


def _from_root(project: Project, name: str) -> str:
    path = project.checkout.relative(os.path.join(project.checkout.root, name))
    return name if path is None else path


@project_command("show")
@text_argument("memory_id", "--id")
def show(project: Project, memory_id: str, as_json: bool) -> None:
    """Show a memory with its links, its history, and what changed under it."""
    memory = get_judged(project, memory_id)
    if memory.shared and not memory.shared["commit"]:
        from ember_core.exchange.credit import credit

        credit(project)
        memory = get_judged(project, memory.id)
    links, steps = links_of(project, memory), history(project, memory)
    note_shown(project, [memory])
    if as_json:
        more = {"links": [link.report() for link in links], "history": steps}
        print_json({**memory.report(), **more, "changes": explain_changes(project, memory)})
        return
    card(project, memory)
    say()
    fields(
        [
            ("Id", memory.id),
            ("Weight", f"importance {memory.importance:g}, confidence {memory.confidence:g}"),
            (
                "Links",
                "\n".join(
                    f"{each.label} {each.other.short_id}: {one_line(each.other.text, 70)}" for each in links
                ),
            ),
            (
                "History",
                "\n".join(
                    f"{s['time'][:16]}Z {s['name']} by {s['actor']}{' (undone)' * s['undone']}"
                    for s in steps[-10:]
                ),
            ),
        ]
    )
    if memory.freshness in ("stale", "drifted") and memory.status == "active":
        say(
            f"\nIf it still holds: ember confirm {memory.short_id}. If not: ember supersede {memory.short_id} TEXT."
        )
