"""Import and export, as JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from ember_core.errors import EmberError
from ember_core.freshness.anchors import Anchorer, validate
from ember_core.memory import queries
from ember_core.memory.fields import new_memory, one_of
from ember_core.memory.journal import Change
from ember_core.memory.links import LINK_KINDS, add_link
from ember_core.memory.project import Project
from ember_core.memory.purge import was_purged
from ember_core.memory.record import STATUSES, Author, Memory
from ember_core.memory.review import activate
from ember_core.memory.rows import Row, parse_row
from ember_core.memory.save import anchors_for, find_repeat
from ember_core.text.limits import MAX_IMPORT_LINE
from ember_core.text.lines import bounded_lines
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now

BATCH = 200  # rows in a transaction: short enough that a hook need not spool


@dataclass
class Imported:
    added: int = 0
    pending: int = 0
    skipped: int = 0  # already here, or purged
    refused: list[tuple[int, str]] = field(default_factory=list)  # line, reason


def export_rows(project: Project) -> Iterator[dict[str, Any]]:
    """This workspace's and the global memories, of every status, oldest first."""
    where, bindings = queries.belonging(project, None)
    for memory in queries.select(project.db, f"{where} ORDER BY key", bindings):
        links = project.db.execute("SELECT kind, target FROM links WHERE source = ?", (memory.id,))
        yield {**memory.portable(), "links": [{"kind": kind, "target": target} for kind, target in links]}


def import_file(project: Project, author: Author, file: BinaryIO, *, approve: bool = False) -> Imported:
    """Add a file's memories, without vectors. They wait for review unless `approve` is set."""
    result, change_id = Imported(), None
    prepared = _prepare(project, file, approve, result)
    while batch := list(islice(prepared, BATCH)):
        with Change(project, author, "import", resumes=change_id) as change:
            for memory, row in batch:
                _store(change, memory, row, result)
        change_id = change.id
    return result


def _prepare(
    project: Project, file: BinaryIO, approve: bool, result: Imported
) -> Iterator[tuple[Memory, Row]]:
    anchorer, commit = Anchorer(project.checkout), project.checkout.commit
    for number, line in enumerate(bounded_lines(file, MAX_IMPORT_LINE), 1):
        try:
            if line is None:
                raise EmberError(f"The line is longer than {MAX_IMPORT_LINE:,} bytes.")
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                row = parse_row(line)
                memory = _memory_from(project, anchorer, row, approve)
                memory.commit_sha = memory.commit_sha or (None if row.id else commit)
                yield memory, row
        except EmberError as error:
            result.refused.append((number, str(error)))


def _memory_from(project: Project, anchorer: Anchorer, row: Row, approve: bool) -> Memory:
    fields = row.memory_fields()
    if fields.get("scope") == "branch":
        fields["branch"] = fields["branch"] or project.checkout.branch
    status = fields.get("status", "active")
    if status == "active" and not approve:
        status, fields["reviewed_at"] = "pending", None
    elif status == "active" and not row.id:
        fields.setdefault("reviewed_at", now())
    memory = new_memory(project, Author("import"), **{**fields, "status": status})
    stored = [anchor for anchor in row.anchors or () if isinstance(anchor, dict)]
    if stored or (row.id and row.anchors == []):
        validate(stored)
        memory.anchors = stored
    else:
        memory.anchors = anchors_for(anchorer, memory, [str(spec) for spec in row.anchors or row.files])
    refuse_secrets(json.dumps(memory.details, ensure_ascii=False))
    for link in row.links:
        link.kind = one_of("kind of link", link.kind, LINK_KINDS)
    return memory


def _store(change: Change, memory: Memory, row: Row, result: Imported) -> None:
    project = change.project
    known = queries.by_id(change.db, memory.id) if row.id else find_repeat(project, memory, STATUSES)
    if (
        known
        and known.status == "pending"
        and memory.status == "active"
        and known.revision == memory.revision
    ):
        activate(change, known)
        result.added += 1
    elif known or was_purged(project, memory):
        result.skipped += 1
    else:
        change.insert(memory)
        for link in row.links:
            add_link(change, memory.id, str(link.target), link.kind)
        result.added += 1
        result.pending += memory.status == "pending"
