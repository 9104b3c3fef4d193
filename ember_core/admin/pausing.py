"""Pausing and resuming, for the hooks and for the archive, which reads transcripts after the fact."""

from collections.abc import Callable

from ember_core.archive.pauses import note_pause
from ember_core.archive.store import open_archive
from ember_core.errors import EmberError
from ember_core.project.pause import pause_everywhere, pause_workspace, paused_everywhere
from ember_core.project.project import Project
from ember_core.store.safeguards import keep_safeguards


def set_paused(home: str, opened: Callable[[], Project], paused: bool, *, everywhere: bool) -> bool:
    """Pause or resume one project or all. Returns whether the hooks are now off here."""
    if silences_all := everywhere and paused:
        pause_everywhere(home, True)
    try:
        with opened() as project, open_archive(project) as archive:
            if not silences_all:
                pause_workspace(project, paused, every=everywhere)
            note_pause(archive, paused, everywhere=everywhere)
        keep_safeguards(home)
    except EmberError:
        if not silences_all:  # a broken store must not keep a person from silencing its hooks
            raise
    if everywhere and not paused:  # last, since the file's time says when the pause began
        pause_everywhere(home, False)
    return paused or paused_everywhere(home)
