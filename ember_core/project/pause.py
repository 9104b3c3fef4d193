"""Switching the hooks off and on."""

from __future__ import annotations

import os

from ember_core.settings.paths import private_folder, remove, write_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.project import Project


def paused_everywhere(home: str) -> bool:
    return os.path.exists(os.path.join(home, "paused"))


def paused_everywhere_since(home: str) -> float | None:
    return os.path.getmtime(os.path.join(home, "paused")) if paused_everywhere(home) else None


def pause_everywhere(home: str, paused: bool) -> None:
    """This is a file, so that it also silences the hooks of a store that cannot be opened."""
    path = os.path.join(private_folder(home), "paused")
    if not paused:
        remove(path)
    elif not os.path.exists(path):
        write_text(path, "")


def pause_workspace(project: Project, paused: bool, *, every: bool = False) -> None:
    with project.db:
        project.db.execute(
            "UPDATE workspaces SET paused = ? WHERE id = ? OR ?", (paused, project.workspace.id, every)
        )
    project.workspace.paused = paused
