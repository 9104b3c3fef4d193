"""The routes behind the outdated lines of instruction files."""

import secrets
from dataclasses import asdict

from ember_core.admin.instructions import Edit, Remedy, mend, outdated_lines, undo_edit
from ember_core.errors import NotFoundError
from ember_core.memory.refresh import check_instruction_files
from ember_core.project.project import Project
from ember_core.web.endpoints import Endpoints, Json


class Instructions:
    """It keeps each edit for its undo, so that no request can name a file and a text to write there."""

    def __init__(self) -> None:
        self._edits: dict[str, Edit] = {}

    @property
    def endpoints(self) -> Endpoints:
        return {
            "POST /api/instructions/check": self.check,
            "POST /api/instructions/mend": self.mend,
            "POST /api/instructions/undo": self.undo,
        }

    def check(self, project: Project) -> Json:
        check_instruction_files(project)
        return {"lines": lines(project)}

    def mend(
        self, project: Project, path: str, number: int, shown: str, remedy: Remedy, text: str = ""
    ) -> Json:
        name = secrets.token_hex(8)
        self._edits[name] = mend(project, path, number, shown, remedy, text)
        return {"lines": lines(project), "edit": name}

    def undo(self, project: Project, edit: str) -> Json:
        if edit not in self._edits:
            raise NotFoundError("That edit was made before `ember serve` was started again.")
        undo_edit(project, self._edits[edit])
        del self._edits[edit]
        return {"lines": lines(project)}


def lines(project: Project) -> list[Json]:
    return [asdict(line) for line in outdated_lines(project)]
