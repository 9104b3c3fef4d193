"""Import and export, as rows of JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from ember_core.errors import EmberError
from ember_core.exchange import versions
from ember_core.exchange.merge import IMPORT, Outcome, memory_from, take_imported, was_taken_back
from ember_core.freshness.anchorer import Anchorer
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.record import Memory
from ember_core.memory.rows import Row, parse_line, row_from
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_for_remote
from ember_core.text.limits import MAX_IMPORT_LINE
from ember_core.text.lines import bounded_lines


@dataclass
class Imported:
    added: int = 0
    updated: int = 0
    conflicts: int = 0  # edited here too, so the file's text waits for review
    pending: int = 0
    skipped: int = 0  # already here, or purged
    retired: int = 0  # notes that their file no longer has
    summaries: int = 0
    refused: list[tuple[int, str]] = field(default_factory=list)  # line, reason
    change: int | None = None  # in the journal; an import that `resumes` it is undone together with this one

    def count(self, outcome: Outcome, memory: Memory) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        self.pending += outcome == "conflicts" or (outcome == "added" and memory.status == "pending")


# Is given each line's object with the project that it belongs to, and says whether it has dealt with it.
OtherRows = Callable[[Project, dict[str, Any], Imported], bool]
Numbered = Iterable[
    tuple[int, dict[str, Any] | EmberError]
]  # each row, or why it cannot be read, by its line


class Origins:
    """The project here for each row's `exported_from`; for a row without one, the given project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found = {"null": (project, Anchorer(project.checkout))}

    def of(self, value: dict[str, Any]) -> tuple[Project, Anchorer]:
        if (origin := json.dumps(value.get("exported_from"))) not in self._found:
            there = self._project.elsewhere(workspace_for_remote(self._project.db, value["exported_from"]))
            self._found[origin] = (there, Anchorer(there.checkout))
        return self._found[origin]


def export_rows(project: Project, *, with_global: bool = True) -> Iterator[dict[str, Any]]:
    """This workspace's memories and the global ones, of every status, oldest first."""
    versions.count_changes(project.db)
    where, bindings = queries.belonging(project, None)
    own = "" if with_global else " AND scope != 'global'"
    for memory in queries.select(project.db, f"{where}{own} ORDER BY key", bindings):
        if not was_taken_back(project, memory):
            yield row_of(memory, versions.copy_of(project.db, memory))


def row_of(memory: Memory, copy: versions.Copy) -> dict[str, Any]:
    links = [{"kind": kind, "target": target} for kind, target in versions.links_in(copy.values)]
    return {**memory.portable(), "links": links, "versions": copy.portable()}


def read_rows(file: BinaryIO) -> Numbered:
    """The rows of a JSON Lines file."""
    for number, line in enumerate(bounded_lines(file, MAX_IMPORT_LINE), 1):
        try:
            if (value := parse_line(line)) is not None:
                yield number, value
        except EmberError as error:
            yield number, error
            if number == 1 and line and line.decode("utf-8-sig", "replace").strip() == "[":
                return  # of an array over many lines, only the last item would pass for a row


def import_rows(
    project: Project,
    author: Author,
    rows: Numbered,
    *,
    approve: bool,
    other_rows: OtherRows | None = None,
    resumes: int | None = None,
) -> Imported:
    """Add the rows' memories, without vectors. They wait for review unless `approve` is set."""
    result, active = Imported(change=resumes), set[str]()
    prepared = _prepare(project, rows, approve, result, other_rows)
    while batch := list(islice(prepared, versions.BATCH)):
        with Change(project, author, "import", resumes=result.change) as change:
            for memory, row in batch:
                active.update([memory.id] * (memory.status == "active"))
                result.count(take_imported(change, memory, row, approve, active), memory)
        result.change = change.id
    return result


def _prepare(
    project: Project, rows: Numbered, approve: bool, result: Imported, other_rows: OtherRows | None
) -> Iterator[tuple[Memory, Row]]:
    origins, commit = Origins(project), project.checkout.commit
    for number, value in rows:
        try:
            if isinstance(value, EmberError):
                raise value
            there, anchorer = origins.of(value)
            if not (other_rows and other_rows(there, value, result)):
                row = row_from(value)
                memory = memory_from(there, anchorer, row, IMPORT, approve=approve)
                memory.commit_sha = memory.commit_sha or (commit if there is project and not row.id else None)
                yield memory, row
        except EmberError as error:
            result.refused.append((number, str(error)))
