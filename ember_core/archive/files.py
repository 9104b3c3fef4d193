"""Importing one file that a person names."""

from pathlib import Path

from ember_core.archive.ingest import ingest
from ember_core.archive.store import Archive
from ember_core.archive.transcript import recognise
from ember_core.archive.write import Tally
from ember_core.errors import EmberError
from ember_core.text.clean import clean, one_line
from ember_core.text.limits import MAX_NAME


def import_path(archive: Archive, path: Path) -> Tally:
    """Add a client's transcript, or JSON Lines of turns, to this workspace. No vectors are made."""
    try:
        transcript = recognise(str(path)) if path.is_file() else None  # a pipe can be read only once
        if transcript and transcript.origin.by_machine:
            raise EmberError(
                f"{path} is a subagent's transcript. Import that of the session that started it."
            )
        if transcript:
            return ingest(archive, transcript, archive.project.workspace.id)
        from ember_core.archive.rows import import_rows  # pydantic is slow to load

        with path.open("rb") as file:
            return import_rows(archive, file, one_line(clean(path.stem), MAX_NAME) or "imported")
    except OSError as error:
        raise EmberError(f"Cannot read {path}: {error.strerror}.") from None
