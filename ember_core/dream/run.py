"""What a phase is given: the store, its time limit, and where to note what it did."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from ember_core.archive.store import Archive
from ember_core.learning.marks import read_mark
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import Workspace

Item = TypeVar("Item")


@dataclass
class Cycle:
    """What the phases of one cycle share. `store` belongs to no workspace."""

    id: str
    store: Project
    archive: Archive | Exception  # a damaged archive fails only the phases that need it
    proposed: int = 0
    model_problem: str = ""  # after one failed call, the cycle makes no other

    @cached_property
    def projects(self) -> list[Project]:
        """Every workspace, the last used first."""
        rows: list[Any] = self.store.db.execute(
            "SELECT w.id, name, paused FROM workspaces w LEFT JOIN"
            " (SELECT workspace, max(seen_at) AS seen FROM sessions GROUP BY workspace) ON workspace = w.id"
            " WHERE merged_into IS NULL ORDER BY seen DESC, w.id"
        ).fetchall()
        return [self.store.elsewhere(Workspace(*row)) for row in rows]


@dataclass
class Run:
    """One phase's turn. A phase saves its progress as it goes, so the next cycle goes on from there."""

    cycle: Cycle
    phase: str
    deadline: float  # on time.monotonic()
    counts: Counter[str] = field(default_factory=Counter)
    unfinished: bool = False
    note: str = ""

    @property
    def store(self) -> Project:
        return self.cycle.store

    @property
    def author(self) -> Author:
        """The journal files this author's changes under the cycle, which is how it is undone."""
        return Author("dream", self.phase, self.cycle.id)

    def archive(self, project: Project | None = None) -> Archive:
        if isinstance(self.cycle.archive, Exception):
            raise self.cycle.archive
        return Archive(project or self.store, self.cycle.archive.db)

    def cursor(self, project: Project, subject: str = "") -> int:
        """The key up to which this phase has read the archive. It starts again if that is another archive."""
        newest = self.archive().db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'turns'").get or 0
        cursor = read_mark(project, self.phase, subject)
        return cursor if cursor <= newest else 0

    def out_of_time(self) -> bool:
        self.unfinished = self.unfinished or time.monotonic() >= self.deadline
        return self.unfinished

    def in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, until the phase's time is up."""
        for item in items:
            if self.out_of_time():
                return
            yield item

    def projects(self) -> Iterator[Project]:
        """The workspaces that are not paused, while there is time."""
        return self.in_time(project for project in self.cycle.projects if not project.workspace.paused)
