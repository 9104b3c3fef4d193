"""The workspace of a folder that a past session recorded."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ember_core.archive.store import Archive
from ember_core.project.project import Project
from ember_core.project.workspaces import Workspace, locate


@dataclass(frozen=True)
class Place:
    workspace: Workspace
    root: str

    @property
    def id(self) -> str:
        return self.workspace.id

    @property
    def name(self) -> str:
        return self.workspace.name


class _DryRunError(Exception):
    """Rolls a transaction back."""


class Places:
    """Finds each folder's workspace once. A dry run registers none; `only_here` passes over all others."""

    def __init__(self, archive: Archive, *, dry_run: bool = False, only_here: bool = False) -> None:
        self.archive, self.dry_run, self.only_here = archive, dry_run, only_here
        self._found: dict[str, Place] = {}

    def admit(self, folder: str, path: str, skipped: list[tuple[str, str]]) -> Place | None:
        """Where the file at `path` is to be filed. If it cannot be, the reason is added to `skipped`."""
        if not os.path.isabs(folder) or "\0" in folder:
            if not self.only_here:
                is_foreign = PureWindowsPath(folder).is_absolute() or folder.startswith("/")
                where = "is on another operating system" if is_foreign else "is not on record"
                skipped.append((path, f"Its project folder {where}. `ember archive import` files it here."))
            return None
        place = self._found[folder] = self._found.get(folder) or self._find(folder)
        if self.only_here and place.id != self.archive.project.workspace.id:
            return None
        if place.workspace.paused:
            skipped.append((path, f"The workspace {place.name} is paused."))
            return None
        return place

    def project(self, place: Place) -> Project:
        return self.archive.project.elsewhere(place.workspace, place.root)

    def _find(self, folder: str) -> Place:
        db = self.archive.project.db
        if not (self.dry_run or self.only_here):
            workspace, checkout = locate(db, folder)
        else:
            with suppress(_DryRunError), db:
                workspace, checkout = locate(db, folder)
                raise _DryRunError
        return Place(workspace, checkout.root)
