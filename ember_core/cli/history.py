"""`ember import-history`."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ember_core.archive.store import Archive
from ember_core.archive.transcript import READERS
from ember_core.cli.archive_options import archive_command, embed_archive
from ember_core.cli.output import print_json, progress, say, table, warn
from ember_core.text.clean import counted, listed

if TYPE_CHECKING:
    from ember_core.archive.history import History

CLIENTS = tuple(reader.agent for reader in READERS)


@archive_command("import-history")
@click.argument("clients", nargs=-1, metavar="[CLIENT]...", type=click.Choice(CLIENTS, case_sensitive=False))
@click.option("--here", is_flag=True, help="Only what belongs to this workspace.")
@click.option("--dry-run", is_flag=True, help="Show what would be read, and change nothing.")
@click.option("--no-wait", is_flag=True, help="Leave the embedding to the background worker.")
def import_history(
    archive: Archive, clients: tuple[str, ...], here: bool, dry_run: bool, no_wait: bool, as_json: bool
) -> None:
    """Archive past sessions of your agents, and learn from them.

    Each goes to the workspace of the folder that it ran in. The agents' own memories are taken in too. It is
    safe to interrupt: the next run goes on from there.
    """
    history = read_history(archive, clients, here=here, dry_run=dry_run)
    if as_json:
        print_json({**history.report(), "dry_run": dry_run, "learned": history.learned})
    else:
        _show(history, [str(folder) for folder in _folders(clients).values()], dry_run=dry_run)
    if not dry_run:
        _embed(archive, in_background=no_wait)


def read_history(
    archive: Archive, clients: tuple[str, ...] = (), *, here: bool = False, dry_run: bool = False
) -> History:
    """Archive past sessions and learn from them, behind progress bars. No vectors are made for the archive."""
    from ember_core.archive.history import History, find_transcripts, import_transcripts
    from ember_core.archive.native import import_native
    from ember_core.archive.places import Places

    folders, history = _folders(clients), History()
    places = Places(archive, dry_run=dry_run, only_here=here)
    with progress("Reading transcripts") as advance:
        pasts = find_transcripts(archive, folders, history)
        import_transcripts(places, pasts, history, advance)
    import_native(places, folders, pasts, history)
    with progress("Learning from them"):
        history.learned = 0 if dry_run else _learn(archive.project.home)
    return history


def _folders(clients: tuple[str, ...]) -> dict[str, Path]:
    from ember_installers.clients import CLIENTS as KNOWN
    from ember_installers.clients import Machine

    return {name: KNOWN[name].folders(Machine())[0] for name in clients or CLIENTS}


def _learn(home: str) -> int:
    """Learn from the archived sessions as the hooks would have. Returns how many lessons are new."""
    from ember_core.dream.cycle import dream, has_backlog

    learned, is_behind = 0, True
    while is_behind:
        entry = dream(home, only=("instructions", "fixes"), announce=warn)
        learned += sum(p["counts"].get(name, 0) for p in entry["phases"] for name in ("learned", "proposed"))
        is_behind = has_backlog(entry)
    return learned


def _show(history: History, searched: list[str], *, dry_run: bool) -> None:
    paths = defaultdict(list)
    for path, reason in history.skipped:
        paths[reason].append(path)
    for reason, names in paths.items():
        warn(f"Skipped {listed(names, 2)}: {reason}")
    if not history.gained:
        say(f"Nothing new in {', '.join(searched)}.")
        return
    rows = [
        (g.workspace, g.transcripts, f"{g.bytes / 1e6:.1f}", g.proposals, g.folder) for g in history.gained
    ]
    table(("Workspace", "Sessions", "MB", "Proposals", "Folder"), rows)
    total = history.total()
    sessions, proposals = (
        counted(total.transcripts, "session"),
        counted(total.proposals, "memory", "memories"),
    )
    if dry_run:
        say(f"Would read {sessions} and propose {proposals}. Nothing was changed.")
        return
    say(f"Archived {counted(total.turns, 'turn')} of {sessions}. `ember archive search` finds them now.")
    if history.learned:
        say(f"Learned {counted(history.learned, 'lesson')}. `ember learned` in each project lists them.")
    if total.proposals:
        say(f"Took in {proposals} that the agents wrote. `ember review` in each project shows them.")


def _embed(archive: Archive, *, in_background: bool) -> None:
    from ember_core.memory.vectors import embed_missing
    from ember_core.process import start_worker

    project = archive.project
    project.prepare_embedder(download=True)
    if not project.embedder:
        warn(f"Search is by keyword only. {project.keyword_only}")
    elif in_background:
        start_worker(project.home)
    else:
        embed_missing(project)
        embed_archive(archive)
