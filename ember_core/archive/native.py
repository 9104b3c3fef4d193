"""The memories that the clients wrote themselves, in files of their own."""

from collections.abc import Sequence
from dataclasses import replace

from ember_core.archive.history import Folders, Gain, History, Past, known_folders
from ember_core.archive.places import Places
from ember_core.archive.readers.base import MemoryFile, Notes
from ember_core.archive.transcript import READERS
from ember_core.errors import EmberError
from ember_core.exchange.markdown import Note, read_markdown
from ember_core.exchange.notes import count_new, import_notes, notes_file
from ember_core.project.author import Author
from ember_core.project.project import Project


def import_native(places: Places, folders: Folders, pasts: Sequence[Past], history: History) -> None:
    """Take each memory file's notes into their workspace. Those that have left the file since are retired."""
    known = known_folders(places.archive, folders, [past.folder for past in pasts])
    sessions = {past.transcript.path: past.folder for past in pasts if past.folder in known}
    for reader in (each for each in READERS if each.agent in folders):
        for native in reader.memory_files(folders[reader.agent], known, sessions, history.skipped):
            try:
                with native.path.open("rb") as file:
                    notes = reader.notes(native, read_markdown(file))
            except (OSError, EmberError) as error:
                history.skipped.append((str(native.path), str(error)))
                continue
            _take(places, reader.agent, native, notes, history)


def _take(places: Places, agent: str, native: MemoryFile, notes: Notes, history: History) -> None:
    # Several folders may be one workspace, which must be given the file's notes all at once.
    parts: dict[str, tuple[Project, Gain, list[Note]]] = {}
    for folder, found in notes.items():
        if folder is None and not places.only_here:
            parts[""] = (places.archive.project, history.gains.setdefault("", Gain("(global)", "")), found)
        elif place := places.admit(folder or "", str(native.path), history.skipped if found else []):
            parts.setdefault(place.id, (places.project(place), history.gain(place), []))[2].extend(found)
    for workspace, (project, gain, found) in parts.items():
        file = replace(
            notes_file(project, native.path),
            scope="workspace" if workspace else "global",
            agent=agent,
            is_followed=native.is_followed,
        )
        if places.dry_run:
            gain.proposals += count_new(project, file, found)
            continue
        imported = import_notes(project, Author("import", agent), file, found)
        gain.proposals += imported.added
        history.skipped += [(f"{native.path}:{line}", reason) for line, reason in imported.refused]
