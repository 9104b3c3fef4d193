"""The `ember archive` commands that add and destroy."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from ember_core.archive.filters import Filter
from ember_core.archive.read import find_session
from ember_core.archive.record import NOTE_TYPES, TYPES
from ember_core.archive.store import Archive
from ember_core.cli.archive_options import archive_command, embed_archive, turns_option
from ember_core.cli.common import confirm_destruction, person, yes_option
from ember_core.cli.output import print_json, say, warn
from ember_core.errors import EmberError
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.times import iso, parse_time

if TYPE_CHECKING:
    from ember_core.archive.remove import Removal

SHOWN_REFUSALS = SHOWN_MEMORIES = 20


@archive_command("import", embeds=True)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
def import_command(archive: Archive, files: tuple[Path, ...], as_json: bool) -> None:
    """Add transcripts to this workspace.

    FILE is a transcript of Claude Code, Codex or Gemini CLI, or JSON Lines of `session`, `turn`, `role`,
    `text` and `time`. Turns that are here already, or were deleted, are not added again.
    """
    from ember_core.archive.files import import_path

    totals = {"added": 0, "known": 0, "withheld": 0, "refused": 0}
    for path in files:
        tally = import_path(archive, path)
        for line, reason in tally.refused[:SHOWN_REFUSALS]:
            warn(f"{path}, line {line}: {reason}")
        if more := tally.refused[SHOWN_REFUSALS:]:
            warn(
                f"{path}: also refused were lines {listed([str(line) for line, _ in more], SHOWN_REFUSALS)}."
            )
        if not tally.finished:
            warn(f"{path} has too many bad lines, and was read only up to line {tally.refused[-1][0]}.")
        counts = {**vars(tally), "refused": len(tally.refused)}
        totals = {name: total + counts[name] for name, total in totals.items()}
    if 0 < totals["refused"] == sum(totals.values()):
        raise EmberError("Nothing was archived. For plain text or Markdown, use `ember archive add --file`.")
    embed_archive(archive)
    if as_json:
        print_json(totals)
        return
    others = {
        "known": "already archived",
        "withheld": "deleted earlier, expired or paused",
        "refused": "refused",
    }
    notes = "".join(f"; {totals[name]:,} {words}" for name, words in others.items() if totals[name])
    say(f"Archived {counted(totals['added'], 'new turn')}{notes}.")


@archive_command("add", embeds=True)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--content", metavar="TEXT", help="The same as TEXT.")
@click.option("--file", type=click.File("rb"), help="Take the text from this file.")
@click.option(
    "--type", "kind", type=click.Choice(NOTE_TYPES, case_sensitive=False), default="note", help="What it is."
)
@click.option("--title", help="A title, which is searched too.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag. Repeatable.")
def add_command(
    archive: Archive,
    words: tuple[str, ...],
    content: str | None,
    file: BinaryIO | None,
    kind: str,
    title: str | None,
    tags: tuple[str, ...],
    as_json: bool,
) -> None:
    """Keep a note, a log or a document, with its secrets redacted. The TEXT `-` is read from stdin."""
    from ember_core.archive.notes import add_note, read_note

    if sum(map(bool, (words, content, file))) != 1:
        raise click.UsageError("Give either TEXT or --file.")
    text = content or " ".join(words)
    if source := sys.stdin.buffer if text == "-" else file:
        text = read_note(source)
    note = add_note(archive, text, type=kind, title=title, tags=tags, agent=person().agent)
    if as_json:
        print_json(note.report())
    else:
        say(f"Archived as {note.id} ({counted(note.turns, 'passage')}).")


@archive_command("delete")
@click.argument("sessions", nargs=-1, required=True, metavar="SESSION...")
@turns_option
@yes_option
def delete_command(
    archive: Archive,
    sessions: tuple[str, ...],
    turns: tuple[int, int | None] | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Destroy sessions or notes, or some turns of one. They are not imported again.

    The client's own transcript is left as it is.
    """
    from ember_core.archive.remove import Removal

    if turns and len(sessions) > 1:
        raise click.UsageError("--turns takes one session.")
    named = listed([f"{s.id} ({s.title})" for s in (find_session(archive, name) for name in sessions)], 5)
    removal = (
        Removal.of_turns(archive, sessions[0], *turns) if turns else Removal.of_sessions(archive, sessions)
    )
    _destroy(removal, f"of {named}", yes, as_json)


@archive_command("prune")
@click.option(
    "--older-than", metavar="TIME", help="A span such as 90d, or a date. Default: archive.retention_days."
)
@click.option(
    "--type", "kind", type=click.Choice(TYPES, case_sensitive=False), help="Default: conversations and logs."
)
@click.option("--all", "everywhere", is_flag=True, help="Every workspace, not just this one.")
@click.option("--dry-run", is_flag=True, help="Only count.")
@yes_option
def prune_command(
    archive: Archive,
    older_than: str | None,
    kind: str | None,
    everywhere: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Destroy old turns. They are not imported again."""
    from ember_core.archive.remove import Removal, retention_cutoff

    before = parse_time(older_than, direction=-1) if older_than else retention_cutoff(archive)
    if not before:
        raise click.UsageError("Give --older-than, such as 90d, or set archive.retention_days.")
    removal = Removal.older_than(archive, before, Filter(everywhere=everywhere, type=kind))
    _destroy(removal, f"from before {iso(before)[:10]}", yes, as_json, dry_run=dry_run)


def _destroy(removal: Removal, which: str, yes: bool, as_json: bool, *, dry_run: bool = False) -> None:
    """Show what goes and what stays, ask, and do it."""
    from ember_core.store.backup import backups, leftovers
    from ember_core.sync.run import after_purge

    turns, home = removal.count(), removal.archive.project.home
    drafts, staying = removal.traces().memories()
    for heading, memories in (
        ("These drafts and proposals go with them:", drafts),
        ("These memories came from them, and stay. `ember forget ID --purge` destroys one:", staying),
    ):
        if memories:
            lines = [
                f"  {memory.short_id}: {one_line(memory.text, 80)}" for memory in memories[:SHOWN_MEMORIES]
            ]
            more = [f"  and {len(memories) - len(lines):,} more"] * (len(memories) > len(lines))
            warn("\n".join([heading, *lines, *more]))
    if turns and not dry_run:
        confirm_destruction(f"Destroy {counted(turns, 'turn')} {which} for good?", yes)
        turns = removal.carry_out()
        for note in after_purge(removal.archive.project):
            warn(f"If it was synced: {note}")
    kept = [str(path) for path in [*backups(home), *leftovers(home)]] if turns else []
    if kept:
        warn("\n  ".join(["Earlier backups may still hold some of it:", *kept]))
    if as_json:
        ids = {"drafts": [each.id for each in drafts], "memories": [each.id for each in staying]}
        print_json({"turns": turns, "dry_run": dry_run, "backups": kept, **ids})
    else:
        say(f"{'Would destroy' if dry_run else 'Destroyed'} {counted(turns, 'turn')}.")


COMMANDS = (import_command, add_command, delete_command, prune_command)
