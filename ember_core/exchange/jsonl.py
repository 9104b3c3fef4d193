"""Import and export, as JSON Lines."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO
from uuid import NAMESPACE_URL, uuid5

from ember_core.errors import EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.stored import validate
from ember_core.memory import queries
from ember_core.memory.fields import new_memory, one_of
from ember_core.memory.journal import Change
from ember_core.memory.links import LINK_KINDS, add_link
from ember_core.memory.purge import was_purged
from ember_core.memory.record import STATUSES, Memory
from ember_core.memory.review import activate
from ember_core.memory.rows import Row, parse_line, row_from
from ember_core.memory.save import anchors_for, find_repeat
from ember_core.memory.vectors import LIVE
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_for_remote
from ember_core.text.limits import MAX_IMPORT_LINE
from ember_core.text.lines import bounded_lines
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now

BATCH = 200  # rows in a transaction: short enough that a hook need not spool
IMPORT = Author("import")
_CARRIED = (
    "content", "title", "kind", "scope", "status", "tags", "anchors", "details", "importance", "confidence", "pinned",
    "created_at", "updated_at", "expires_at", "reviewed_at", "branch", "commit_sha", "supersedes",
)  # fmt: skip
_RETIRED = ("forgotten", "rejected", "archived")


@dataclass
class Imported:
    added: int = 0
    updated: int = 0
    conflicts: int = 0  # edited here too, so the file's text waits for review
    pending: int = 0
    skipped: int = 0  # already here, or purged
    summaries: int = 0
    refused: list[tuple[int, str]] = field(default_factory=list)  # line, reason

    def count(self, outcome: str, memory: Memory) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        self.pending += outcome in ("added", "conflicts") and memory.status == "pending"


# Is given each line's object with the project that it belongs to, and says whether it has dealt with it.
OtherRows = Callable[[Project, dict[str, Any], Imported], bool]


def export_rows(project: Project, *, with_global: bool = True) -> Iterator[dict[str, Any]]:
    """This workspace's memories and the global ones, of every status, oldest first."""
    where, bindings = queries.belonging(project, None)
    own = "" if with_global else " AND scope != 'global'"
    for memory in queries.select(project.db, f"{where}{own} ORDER BY key", bindings):
        if _was_taken_back(project, memory):
            continue
        links = project.db.execute("SELECT kind, target FROM links WHERE source = ?", (memory.id,))
        yield {**memory.portable(), "links": [{"kind": kind, "target": target} for kind, target in links]}


def import_file(
    project: Project,
    author: Author,
    file: BinaryIO,
    *,
    approve: bool = False,
    other_rows: OtherRows | None = None,
) -> Imported:
    """Add a file's memories, without vectors. They wait for review unless `approve` is set."""
    result, change_id, active = Imported(), None, set[str]()
    prepared = _prepare(project, file, approve, result, other_rows)
    while batch := list(islice(prepared, BATCH)):
        with Change(project, author, "import", resumes=change_id) as change:
            for memory, row in batch:
                active.update([memory.id] * (memory.status == "active"))
                result.count(_store(change, memory, row, approve, active), memory)
        change_id = change.id
    return result


def _prepare(
    project: Project, file: BinaryIO, approve: bool, result: Imported, other_rows: OtherRows | None
) -> Iterator[tuple[Memory, Row]]:
    places = {"null": (project, Anchorer(project.checkout), project.checkout.commit)}
    for number, line in enumerate(bounded_lines(file, MAX_IMPORT_LINE), 1):
        try:
            if (value := parse_line(line)) is None:
                continue
            if (origin := json.dumps(value.get("exported_from"))) not in places:
                other = project.elsewhere(workspace_for_remote(project.db, value["exported_from"]))
                places[origin] = (other, Anchorer(other.checkout), None)
            there, anchorer, commit = places[origin]
            if not (other_rows and other_rows(there, value, result)):
                row = row_from(value)
                memory = memory_from(there, anchorer, row, IMPORT, approve=approve)
                memory.commit_sha = memory.commit_sha or (None if row.id else commit)
                yield memory, row
        except EmberError as error:
            result.refused.append((number, str(error)))
            if number == 1 and line and line.decode("utf-8-sig", "replace").strip() == "[":
                return  # of an array over many lines, only the last item would pass for a row


def memory_from(
    project: Project, anchorer: Anchorer, row: Row, author: Author, *, approve: bool = False
) -> Memory:
    """An unsaved memory from an outside row. What would be active waits for review, unless approved."""
    fields = row.memory_fields()
    if fields.get("scope") == "branch":
        fields["branch"] = fields["branch"] or project.checkout.branch
    status = fields.get("status", "active")
    if status == "active" and not approve:
        status, fields["reviewed_at"] = "pending", None
    elif status == "active" and not (row.id and row.status):
        fields.setdefault("reviewed_at", now())
    memory = new_memory(project, author, **{**fields, "status": status})
    stored = [anchor for anchor in row.anchors or () if isinstance(anchor, dict)]
    if stored or (row.id and row.anchors == [] and not row.files):
        validate(stored)
        memory.anchors = stored
    else:
        memory.anchors = anchors_for(anchorer, memory, [str(spec) for spec in row.anchors or row.files])
    refuse_secrets(json.dumps(memory.details, ensure_ascii=False))
    for link in row.links:
        link.kind = one_of("kind of link", link.kind, LINK_KINDS)
    return memory


def version_id(name: str, memory: Memory) -> str:
    """The id for another text of a memory: the same each time, so that it is proposed only once."""
    return str(uuid5(NAMESPACE_URL, f"{name}:{memory.revision}"))


def _store(change: Change, memory: Memory, row: Row, approve: bool, active: set[str]) -> str:
    """Take in one row. `active` has the ids that the file has given as active. Returns what counts the row."""
    project = change.project
    known = queries.by_id(change.db, memory.id) if row.id else find_repeat(project, memory, STATUSES)
    if not known and was_purged(project, memory):
        return "skipped"
    if not known:
        outcome = _add(change, memory, active)
    elif _was_taken_back(project, known):
        change.update(known, **_carried(memory))
        outcome = "added"
    else:
        outcome = _merge(change, known, memory, row, approve)
    if approve or not known or outcome == "added":
        for link in row.links:
            add_link(change, (known or memory).id, str(link.target), link.kind)
    return outcome


def _add(change: Change, memory: Memory, active: set[str]) -> str:
    """A successor waits for review if what it replaced there has been changed here, and so is still active."""
    old = queries.by_id(change.db, memory.supersedes or "")
    conflicts = memory.status == "active" and old and old.status == "active" and old.id not in active
    if conflicts:
        memory.status, memory.reviewed_at = "pending", None
    change.insert(memory)
    return "conflicts" if conflicts else "added"


def _was_taken_back(project: Project, memory: Memory) -> bool:
    """Whether a memory is forgotten only because its import was undone, which is no verdict on it."""
    if memory.status != "forgotten":
        return False
    last = project.db.execute(
        "SELECT action, undone AND coalesce(before ->> 'status', 'forgotten') = 'forgotten'"
        " FROM journal JOIN changes ON changes.id = change"
        " WHERE memory = ? AND action != 'undo' AND after -> 'status' NOT NULL"
        " AND (action = 'import' OR NOT undone) ORDER BY journal.id DESC LIMIT 1",
        (memory.id,),
    )
    return last.fetchall() == [("import", True)]


def _carried(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in _CARRIED}


def _merge(change: Change, known: Memory, new: Memory, row: Row, approve: bool) -> str:
    """Bring a memory that both sides have up to date."""
    is_newer = row.updated_at is not None and new.updated_at > known.updated_at
    if known.revision != new.revision:
        return _merge_texts(change, known, new, approve, is_newer)
    if is_newer and approve:
        change.update(known, **_carried(new))
    elif is_newer and new.status in _RETIRED and known.status != new.status:
        change.update(known, status=new.status)
    elif known.status == "pending" and new.status == "active":
        activate(change, known)
    else:
        return "skipped"
    return "updated"


def _merge_texts(change: Change, known: Memory, new: Memory, approve: bool, is_newer: bool) -> str:
    is_ahead, is_behind = known.revision in new.lineage, new.revision in known.lineage
    if is_ahead and is_behind:  # one side went back to an earlier text
        is_ahead, is_behind = is_newer, not is_newer
    if is_ahead and approve and known.status in LIVE:
        change.update(known, **_carried(new))
        return "updated"
    return "skipped" if is_behind or new.status not in LIVE else _propose(change, known, new)


def _propose(change: Change, known: Memory, new: Memory) -> str:
    new.id = version_id(known.id, new)
    if queries.by_id(change.db, new.id) or was_purged(change.project, new):
        return "skipped"
    new.workspace, new.status, new.reviewed_at, new.supersedes = known.workspace, "pending", None, known.id
    new.source, new.details = "import", {"why": f"An import has another text for {known.short_id}."}
    change.insert(new)
    return "conflicts"
