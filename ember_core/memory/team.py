"""Taking in the memories that teammates have shared through the repository."""

import os
import time
from dataclasses import dataclass, field
from typing import Any

import apsw

from ember_core.errors import EmberError
from ember_core.freshness.anchors import Anchorer, spec_of
from ember_core.memory import queries, shared_file
from ember_core.memory.exchange import memory_from, version_id
from ember_core.memory.journal import Change
from ember_core.memory.project import Project
from ember_core.memory.publish import note_shared, shared_path, versions_of
from ember_core.memory.purge import was_purged
from ember_core.memory.record import Author, Memory
from ember_core.memory.review import retire_predecessor
from ember_core.memory.save import add
from ember_core.memory.shared_folder import FOLDER, MAX_FILES, last_read, listing, note_read
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import judged
from ember_core.store.connection import read_meta, write_meta
from ember_core.text.clean import counted
from ember_core.text.limits import check_limit
from ember_core.workspace.git import run_git

TEAM = Author("team")
_FOLLOWED = ("kind", "tags", "anchors", "commit_sha", "confidence", "importance", "expires_at")
_BATCH = 50
HOOK_SECONDS = 1.0  # the worker does the rest


@dataclass
class Synced:
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(("new", "changed", "removed"), 0))
    refused: dict[str, str] = field(default_factory=dict)  # path to reason


def is_trusted(project: Project) -> bool:
    return bool(read_meta(project.db, f"trusted:{project.workspace.id}"))


def set_trust(project: Project, author: Author, trusted: bool) -> None:
    """Let this repository's shared memories skip review, those that wait now included; or stop that."""
    sync_shared(project)
    with Change(project, author, "trust") as change:
        write_meta(project.db, f"trusted:{project.workspace.id}", int(trusted))
        clause = (
            "workspace = ? AND status = 'pending' AND source = 'team' AND id IN (SELECT memory FROM shared)"
        )
        for memory in list(queries.select(project.db, clause, [project.workspace.id])) if trusted else ():
            retire_predecessor(change, change.update(memory, status="active"))


def sync_shared(project: Project, *, embed: bool = True) -> Synced:
    """Follow the files that have changed since this checkout was last read, as far as its deadline allows."""
    result, before, files = Synced(), last_read(project), listing(project.checkout)
    check_limit(FOLDER, len(files), MAX_FILES, "files")
    todo = [path for path in files if before["files"].get(path) != files[path]]
    known = {path: value for path, value in before["files"].items() if path not in todo}
    anchorer, taken = Anchorer(project.checkout), []
    while todo and (project.deadline is None or time.monotonic() < project.deadline):
        batch, todo = _read(project, anchorer, todo[:_BATCH], result.refused), todo[_BATCH:]
        with Change(project, TEAM, "sync") as change:
            taken += [_take(change, path, memory, result) for path, memory in batch.items()]
            known |= {path: files[path] for path in batch}
            note_read(project, known)
    if not todo and before["files"] != files:
        _follow_removals(project, before, files, result)
        note_read(project, {path: value for path, value in known.items() if path in files})
    if embed:
        embed_memories(project, filter(None, taken))
    return result


def sync_in_hook(project: Project) -> list[str]:
    """Sync for as long as a session's start can wait, and return what the user should be told."""
    usual, project.deadline = project.deadline, time.monotonic() + HOOK_SECONDS
    try:
        refused = sync_shared(project, embed=False).refused
    except (EmberError, apsw.BusyError, apsw.ReadOnlyError) as error:
        return [str(error)] if isinstance(error, EmberError) else []
    finally:
        project.deadline = usual
    return (
        [f"{counted(len(refused), 'file')} in {FOLDER} cannot be read. Run `ember refresh`."]
        if refused
        else []
    )


def _read(
    project: Project, anchorer: Anchorer, paths: list[str], refused: dict[str, str]
) -> dict[str, Memory]:
    found = {}
    for path in paths:
        try:
            row = shared_file.read(project.checkout, path)
            stored = [anchor for anchor in row.anchors or () if isinstance(anchor, dict)]
            found[path] = memory = memory_from(project, anchorer, row, TEAM)
            if stored and row.files:  # the list in the front matter may have been edited by hand
                added = [spec for spec in row.files if spec not in map(spec_of, stored)]
                memory.anchors = [anchor for anchor in stored if spec_of(anchor) in row.files]
                memory.anchors += anchorer.anchor(memory.text, added) if added else []
        except (EmberError, OSError) as error:
            found.pop(path, None)
            refused[path] = error.strerror or "" if isinstance(error, OSError) else str(error)
    return found


def _take(change: Change, path: str, new: Memory, result: Synced) -> Memory | None:
    """Make the store agree with one file. Each text that a file has had is a memory of its own."""
    project, file_id = change.project, new.id
    moved_from = shared_path(project, file_id, new.supersedes)
    if moved_from and not os.path.lexists(os.path.join(project.checkout.root, moved_from)):
        project.db.execute("UPDATE shared SET path = ? WHERE path = ?", (path, moved_from))
    versions, namesake = versions_of(project, path), queries.by_id(project.db, file_id)
    ours = [*versions, *([namesake] if namesake and namesake.workspace == project.workspace.id else [])]
    if same := next((each for each in ours if each.revision == new.revision), None):
        result.counts["changed"] += _update(change, same, new, versions)
        note_shared(project, same, path)
        return same
    if was_purged(project, new) or any(new.revision in each.details.get("earlier", ()) for each in versions):
        return None
    new.id = version_id(file_id + project.workspace.id, new) if namesake else file_id
    if queries.by_id(project.db, new.id):
        return None  # a copy of another file
    new.status = "active" if is_trusted(project) else "pending"
    new.details = {"why": f"{'Changed' if versions else 'Shared'} in {path}."}
    _succeed(change, new, versions)
    note_shared(project, add(change, new), path)
    result.counts["changed" if versions else "new"] += 1
    return new


def _succeed(change: Change, memory: Memory, versions: list[Memory]) -> None:
    """Line a version up to replace the active one. Versions that still wait for review are out of date."""
    memory.supersedes = next((each.id for each in versions if each.status == "active"), None)
    for waiting in (each for each in versions if each.status == "pending"):
        change.update(waiting, status="superseded")


def _update(change: Change, known: Memory, new: Memory, versions: list[Memory]) -> bool:
    """Follow a file whose text is known: its other fields, or its return after a revert or removal."""
    project, before = change.project, known.portable()
    if known.status in LIVE and known in versions:
        may_pin = known.status == "pending" or is_trusted(
            project
        )  # a pin reaches every session, so it needs review
        change.update(
            known,
            pinned=new.pinned and (may_pin or known.pinned),
            **{name: getattr(new, name) for name in _FOLLOWED},
        )
    others = [each for each in versions if each is not known]
    was_removed = project.db.execute("SELECT state = 'removed' FROM shared WHERE memory = ?", (known.id,)).get
    replaced = known.status == "superseded" and (was_removed or any(each.status in LIVE for each in others))
    if replaced or (known.status == "archived" and was_removed):
        change.update(known, status="active" if is_trusted(project) or not known.unreviewed else "pending")
    for other in others:
        if known.status in LIVE and other.status in (LIVE if known.status == "active" else ("pending",)):
            change.update(other, status="superseded")
    return known.portable() != before


def _follow_removals(project: Project, before: dict[str, Any], files: dict[str, str], result: Synced) -> None:
    """Archive teammates' memories whose file was deleted. One that this branch never had is only elsewhere."""
    sql = "SELECT DISTINCT path FROM shared JOIN memories ON id = memory WHERE workspace = ? AND state = 'present'"
    missing = {path for (path,) in project.db.execute(sql, (project.workspace.id,)) if path not in files}
    deleted = missing.intersection(before["files"] if before.get("branch") == project.checkout.branch else ())
    if missing - deleted and project.checkout.is_git:
        ever = run_git(
            project.checkout.root, "log", "--format=", "--name-only", "-z", "--no-renames", "--", FOLDER
        )
        deleted |= missing.intersection((ever or "").replace("\n", "\0").split("\0"))
    with Change(project, TEAM, "sync") as change:
        for path in deleted:
            versions = versions_of(project, path)
            for memory in versions:
                if memory.source == "team":
                    result.counts["removed"] += memory.status in LIVE
                    change.update(memory, status="archived" if memory.status in LIVE else memory.status)
                    note_shared(project, memory, path, "removed")


def check_shared(project: Project) -> list[dict[str, Any]]:
    """Each shared file's verdict in this checkout, whatever the store holds. One that cannot be read is `invalid`."""
    refused: dict[str, str] = {}
    found = _read(project, Anchorer(project.checkout), list(listing(project.checkout)), refused)
    for memory in found.values():
        memory.key = 0
    judged(project, found.values())
    results = [
        {**memory.report(), "path": path, "reason": memory.verdict and memory.verdict.reason}
        for path, memory in found.items()
    ]
    return results + [
        {"path": path, "freshness": "invalid", "reason": reason} for path, reason in refused.items()
    ]
