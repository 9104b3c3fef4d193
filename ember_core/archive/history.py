"""Importing the transcripts that the clients kept before Ember was installed."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ember_core.archive.ingest import ingest, started_by_ember, unread_bytes
from ember_core.archive.places import Place, Places
from ember_core.archive.store import Archive
from ember_core.archive.transcript import READERS, Transcript, recognise, status

Folders = dict[str, Path]  # each client's own folder, by its name


@dataclass(frozen=True)
class Past:
    """A transcript, and the folder in which its session ran; empty if that is unknown."""

    transcript: Transcript
    folder: str
    unread: int


@dataclass
class Gain:
    """What one workspace gained, or would gain."""

    workspace: str
    folder: str
    transcripts: int = 0
    bytes: int = 0
    turns: int = 0
    proposals: int = 0


@dataclass
class History:
    gains: dict[str, Gain] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # path, reason
    learned: int = 0  # new lessons, once the transcripts have been learned from

    def gain(self, place: Place) -> Gain:
        return self.gains.setdefault(place.id, Gain(place.name, place.root))

    @property
    def gained(self) -> list[Gain]:
        return [gain for gain in self.gains.values() if gain.transcripts or gain.proposals]

    def total(self) -> Gain:
        """The sums over all workspaces."""
        rows = [(gain.transcripts, gain.bytes, gain.turns, gain.proposals) for gain in self.gained]
        return Gain("", "", *map(sum, zip(*rows, strict=True)))

    def skipped_report(self) -> list[dict[str, str]]:
        return [{"path": path, "reason": reason} for path, reason in self.skipped]

    def report(self) -> dict[str, object]:
        total = self.total()
        return {
            "transcripts": total.transcripts,
            "turns": total.turns,
            "proposals": total.proposals,
            "workspaces": [vars(gain) for gain in self.gained],
            "skipped": self.skipped_report(),
        }


def find_transcripts(archive: Archive, folders: Folders, history: History) -> list[Past]:
    """The transcripts of sessions that a person ran, the newest first."""
    found = []
    for path in _paths(folders):
        try:
            if (transcript := recognise(path)) and _is_a_persons(archive, transcript):
                found.append((status(path)[1], transcript, unread_bytes(archive, path)))
        except OSError as error:
            history.skipped.append((path, f"It cannot be read: {error.strerror}."))
    found.sort(key=lambda each: -each[0])
    known = known_folders(archive, folders, [transcript.origin.folder for _, transcript, _ in found])
    return [Past(t, t.origin.folder or t.reader.find_folder(t.path, known), unread) for _, t, unread in found]


def known_folders(archive: Archive, folders: Folders, recorded: Sequence[str]) -> set[str]:
    """Every project folder that is on record, for the files that only hint at theirs."""
    known = {
        root for (root,) in archive.project.db.execute("SELECT root FROM repositories WHERE root NOT NULL")
    }
    for reader in READERS:
        known.update(reader.projects(folders[reader.agent]) if reader.agent in folders else ())
    return {folder for folder in (*known, *recorded) if os.path.isabs(folder) and "\0" not in folder}


def import_transcripts(
    places: Places, pasts: Sequence[Past], history: History, progress: Callable[[int, int], None]
) -> None:
    """File each transcript under the workspace of its folder, without vectors. An interrupted run resumes."""
    waiting = [past for past in pasts if past.unread]
    for done, past in enumerate(waiting, 1):
        if place := places.admit(past.folder, past.transcript.path, history.skipped):
            try:
                _import(places, past, place, history.gain(place))
            except OSError as error:
                history.skipped.append((past.transcript.path, f"It cannot be read: {error.strerror}."))
        progress(done, len(waiting))


def _import(places: Places, past: Past, place: Place, gain: Gain) -> None:
    turns = 0 if places.dry_run else ingest(places.archive, past.transcript, place.id).added
    if turns or places.dry_run:
        gain.transcripts += 1
        gain.bytes += past.unread
        gain.turns += turns


def _paths(folders: Folders) -> list[str]:
    return [
        path
        for reader in READERS
        if reader.agent in folders
        for path in reader.transcripts(folders[reader.agent])
    ]


def _is_a_persons(archive: Archive, transcript: Transcript) -> bool:
    return not (transcript.origin.by_machine or started_by_ember(archive, transcript))
