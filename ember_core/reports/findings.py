"""What Ember has found in each project: lessons, and outdated lines in the instruction files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ember_core.freshness.files import OutOfTimeError
from ember_core.freshness.instructions import check_instructions
from ember_core.freshness.outdated import keep_lines
from ember_core.git.checkout import find_checkout
from ember_core.learning.learned import Taught, list_learned
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_of

if TYPE_CHECKING:
    from ember_core.freshness.outdated import OutdatedLine

MAX_LESSONS = 500


@dataclass(frozen=True)
class Findings:
    workspace: str
    folder: str
    lessons: list[Taught]
    outdated: list[OutdatedLine] | None  # None if time ran out, in which case the worker checks later

    def report(self) -> dict[str, object]:
        return {**vars(self), "lessons": [lesson.report() for lesson in self.lessons]}


def findings(
    here: Project, folders: Sequence[str], deadline: float, progress: Callable[[int, int], None]
) -> list[Findings]:
    """This project, then those in `folders`, less any with nothing to show."""
    projects = {here.workspace.id: here}
    for folder in folders:
        workspace = workspace_of(here.db, find_checkout(folder))
        projects.setdefault(workspace.id, here.elsewhere(workspace, folder))
    found = []
    for done, project in enumerate(projects.values()):
        progress(done, len(projects))
        if project.workspace.paused:
            continue
        lessons = sorted(list_learned(project, MAX_LESSONS), key=lambda lesson: -lesson.said)
        outdated = _outdated(project, deadline)
        if lessons or outdated != []:
            found.append(Findings(project.workspace.name, project.checkout.root, lessons, outdated))
    return found


def _outdated(project: Project, deadline: float) -> list[OutdatedLine] | None:
    if not project.checkout.is_git or project.checkout.is_gone:
        return []
    try:
        lines = check_instructions(project.checkout, deadline=deadline).outdated
    except OutOfTimeError:
        return None
    keep_lines(project.db, project.checkout, lines)
    return list(lines)
