"""`ember edit`, `supersede`, `forget`, `link` and `undo`."""

import os
import re
import sys
from typing import Any

import click

from ember_core.cli.common import (
    id_arguments,
    person,
    project_command,
    read_stdin,
    text_arguments,
    yes_option,
)
from ember_core.cli.options import choice, field_options, given_fields
from ember_core.cli.output import print_json, say, warn
from ember_core.cli.present import report, report_saved
from ember_core.errors import EmberError
from ember_core.freshness.anchors import split_spec
from ember_core.memory import links, queries, revise
from ember_core.memory.record import Memory
from ember_core.memory.undo import undo
from ember_core.memory.verdicts import home_project, judged
from ember_core.project.project import Project
from ember_core.text.clean import counted, one_line
from ember_core.text.times import age


@project_command("edit", embeds=True)
@click.argument("words", nargs=-1, metavar="ID [TEXT]")
@click.option("--id", "memory_id", metavar="ID", help="The same as ID.")
@click.option("--content", metavar="TEXT", help="The same as TEXT.")
@field_options
@click.option(
    "--local", "is_workspace", is_flag=True, help="For this whole project: undoes --global and --branch."
)
@click.option("--no-files", is_flag=True, help="Take its anchors away.")
@click.option("--no-tags", is_flag=True, help="Take its tags away.")
def edit(
    project: Project,
    words: tuple[str, ...],
    memory_id: str | None,
    no_files: bool,
    no_tags: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Change a memory in place.

    With nothing but an ID, its text opens in your editor. `--file` and `--tag` replace the old ones.
    """
    if not memory_id and not words:
        raise click.UsageError("Missing ID.")
    memory_id, *text = (memory_id, *words) if memory_id else words
    if text:
        _require_text(text, options)
        options["content"] = " ".join(text)
    if options["content"] == "-":
        options["content"] = read_stdin()
    changes: dict[str, Any] = {
        name: [] for name, cleared in (("files", no_files), ("tags", no_tags)) if cleared
    }
    old, changes = queries.get(project.db, memory_id), changes | given_fields(project, options)
    if changes.get("scope") == "branch" and (branch := home_project(project, old).checkout.branch):
        changes["branch"] = branch
    memory = revise.edit(project, person(), old.id, **changes) if changes else edit_in_editor(project, old)
    if as_json:
        print_json(memory.report())
        return
    report([memory], False, "Edited")
    if memory.content != old.content:
        say(f"It said: {one_line(old.content, 80)}", dim=True)


def _require_text(words: list[str], options: dict[str, Any]) -> None:
    """Refuse words that were meant for an option, which takes one value: they would replace the memory's text."""
    if options["content"] is not None:
        raise click.UsageError("Give the text once: as TEXT, or with --content.")
    are_files = options["files"] and all(os.path.exists(split_spec(word)[0]) for word in words)
    is_tag = options["tags"] and re.fullmatch(r"[a-z][a-z0-9_-]*", " ".join(words))
    if are_files or is_tag:
        flag = "--file" if are_files else "--tag"
        raise click.UsageError(
            f"Repeat {flag} for each value. If {words[0][:40]!r} is the new text, use --content."
        )


def edit_in_editor(project: Project, memory: Memory) -> Memory:
    """Let the user rewrite a memory's text. If that cannot be saved, their words are printed, not lost."""
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise EmberError(
            f"There is no terminal for an editor. Give the text: `ember edit {memory.short_id} TEXT`."
        )
    try:
        text = click.edit(memory.content + "\n", extension=".md")
    except click.ClickException as error:
        raise EmberError(f"{error.message}. Nothing was changed.") from None
    if text is None or text.strip() == memory.content:
        raise EmberError("The text is as it was, so nothing was changed.")
    try:
        return revise.edit(project, person(), memory.id, content=text, revision=memory.revision)
    except EmberError:
        from ember_core.text.secrets import redact

        warn(f"Your text:\n{redact(text)}")
        raise


@project_command("supersede", embeds=True)
@text_arguments(memory_id="--id", content="--content")
@field_options
def supersede(project: Project, memory_id: str, content: str, as_json: bool, **options: Any) -> None:
    """Replace a memory with a new one. The old one stays in the history."""
    report_saved(
        revise.supersede(project, person(), memory_id, content, **given_fields(project, options)), as_json
    )


@project_command("forget")
@id_arguments()
@click.option("--purge", is_flag=True, help="Destroy it, with its history and every copy that Ember holds.")
@click.option("--dry-run", is_flag=True, help="With --purge: only show what would be destroyed.")
@yes_option
def forget(project: Project, ids: list[str], purge: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Stop recalling memories. `ember undo` brings them back, unless purged."""
    if purge:
        from ember_core.cli.purge import purge_memories

        purge_memories(project, ids, dry_run=dry_run, yes=yes, as_json=as_json)
    elif dry_run:
        raise click.UsageError("--dry-run goes with --purge.")
    else:
        report(revise.forget(project, person(), ids), as_json, "Forgot")


@project_command("link")
@id_arguments()
@click.option(
    "--kind", type=choice(links.LINK_KINDS), default="related", help="How the first relates to the second."
)
@click.option("--remove", is_flag=True, help="Take the link away.")
def link(project: Project, ids: list[str], kind: str, remove: bool, as_json: bool) -> None:
    """Link two memories. With `--kind supersedes`, the second is retired."""
    if len(ids) != 2:
        raise click.UsageError("Give two different ids.")
    first, second = links.link(project, person(), ids[0], ids[1], kind, remove=remove)
    if as_json:
        print_json({"source": first.id, "target": second.id, "kind": kind, "linked": not remove})
    else:
        say(f"{'Unlinked' if remove else 'Linked'} {first.short_id} and {second.short_id} ({kind}).")


@project_command("undo")
@click.argument("argument", metavar="[ID]", required=False)
@click.option("--id", "flagged", metavar="ID", help="The same as ID.")
def undo_command(project: Project, argument: str | None, flagged: str | None, as_json: bool) -> None:
    """Take back the last change in this workspace, or the last change to a memory."""
    if argument and flagged:
        raise click.UsageError("Give one ID.")
    undone = undo(project, person(), flagged or argument)
    if as_json:
        print_json([memory.report() for memory in judged(project, undone.memories)])
        return
    say(
        f"Undid {undone.action} ({counted(len(undone.memories), 'memory', 'memories')}), from {age(undone.at)}."
    )
    if undone.trusted is not None:
        say(f"  This repository is {'trusted again' if undone.trusted else 'no longer trusted'}.")
    for memory in undone.memories[:10]:
        say(f"  {memory.short_id} is {memory.status}: {one_line(memory.text, 80)}")
