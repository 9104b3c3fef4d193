"""Taking in the memories that teammates have shared through the repository."""

import os
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import NAMESPACE_URL, uuid5

import apsw

from ember_core.errors import EmberError
from ember_core.exchange.credit import credit
from ember_core.exchange.merge import memory_from, portable_key, version_id
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import spec_of
from ember_core.git.run import run_git
from ember_core.memory import publish, queries, shared_file
from ember_core.memory.journal import Change
from ember_core.memory.publish import Version, shared_path, stated_for, versions_of
from ember_core.memory.purge import was_purged
from ember_core.memory.record import Memory
from ember_core.memory.review import retire_predecessor
from ember_core.memory.save import add
from ember_core.memory.shared_folder import FOLDER, MAX_FILES, last_read, listing, note_read, tell_later
from ember_core.memory.trust import starting_status
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import judged
from ember_core.project import workspaces
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.clean import counted
from ember_core.text.limits import check_limit

TEAM = Author("team")
_BATCH = 50
HOOK_SECONDS = 1.0  # the worker does the rest


@dataclass
class Synced:
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(("new", "changed", "removed"), 0))
    refused: dict[str, str] = field(default_factory=dict)  # path to reason


class File(NamedTuple):
    path: str
    memory: Memory  # unsaved
    stated: dict[str, str]


def is_trusted(project: Project) -> bool:
    return workspaces.is_trusted(project.db, project.workspace.id)


def set_trust(project: Project, author: Author, trusted: bool) -> None:
    """Let this repository's shared memories skip review, those that wait now included; or stop that."""
    sync_shared(project)
    with Change(project, author, "trust") as change:
        change.set_trust(project.workspace.id, trusted)
        clause = (
            "workspace = ? AND status = 'pending' AND source = 'team' AND id IN (SELECT memory FROM shared)"
        )
        for memory in list(queries.select(project.db, clause, [project.workspace.id])) if trusted else ():
            retire_predecessor(change, change.update(memory, status="active"))


def sync_shared(project: Project, *, embed: bool = True) -> Synced:
    """Follow the files that have changed since this checkout was last read, as far as its deadline allows."""
    result, before, files = Synced(), last_read(project), listing(project.checkout)
    check_limit(FOLDER, len(files), MAX_FILES, "files")
    known, anchorer, taken = dict(before["files"]), Anchorer(project.checkout), []
    todo = [path for path in files if known.get(path) != files[path]]
    while todo and (project.deadline is None or time.monotonic() < project.deadline):
        batch, todo = _read(project, anchorer, todo[:_BATCH], result.refused), todo[_BATCH:]
        with Change(project, TEAM, "sync") as change:
            taken += [_take(change, path, file, result) for path, file in batch.items()]
            known |= {path: files[path] for path in batch}
            note_read(project, before["branch"], known)
    if not todo and before["files"] != files:
        _follow_removals(project, before, files, result)
        note_read(project, project.checkout.branch, {path: known[path] for path in files if path in known})
    if embed:
        credit(project)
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


def _read(project: Project, anchorer: Anchorer, paths: list[str], refused: dict[str, str]) -> dict[str, File]:
    found = {}
    for path in paths:
        try:
            found[path] = _read_one(project, anchorer, path)
        except (EmberError, OSError) as error:
            refused[path] = str(getattr(error, "strerror", error))
    return found


def _read_one(project: Project, anchorer: Anchorer, path: str) -> File:
    row = shared_file.read(project.checkout, path)
    row.id = row.id or uuid5(NAMESPACE_URL, f"{portable_key(project)}:{path}")
    memory, stored = memory_from(project, anchorer, row, TEAM), row.anchors
    if stored and row.files:  # the list in the front matter may have been edited by hand
        added = [spec for spec in row.files if spec not in map(spec_of, memory.anchors)]
        memory.anchors = [anchor for anchor in memory.anchors if spec_of(anchor) in row.files]
        memory.anchors += anchorer.anchor(memory.text, added) if added else []
    return File(path, memory, shared_file.statement(row))


def _take(change: Change, path: str, file: File, result: Synced) -> Memory | None:
    """Make the store agree with one file. Only what has changed in the file changes anything here."""
    project, new = change.project, file.memory
    moved_from = shared_path(project, new.id, new.supersedes)
    if moved_from and not os.path.lexists(os.path.join(project.checkout.root, moved_from)):
        publish.note_moved(project, moved_from, path)
    versions, namesake = versions_of(project, path), queries.by_id(project.db, new.id)
    other_id = version_id(new.id + portable_key(project), new)
    # An import or a sync may have brought the memory before its file.
    arrived = [each for each in (namesake, queries.by_id(project.db, other_id)) if each]
    ours = [*versions, *(Version(each, "present", {}, False) for each in arrived if _belongs(project, each))]
    if known := next((each for each in ours if each.has_text_of(file.stated)), None):
        result.counts["changed"] += _update(change, known, file, versions)
        mine = known.mine or (known.state == "removed" and known.memory.source != "team")
        publish.note_present(project, known.memory, path, stated_for(known.memory, file.stated), mine=mine)
        return known.memory
    if was_purged(project, new) or any(new.revision in each.memory.lineage for each in ours):
        publish.note_replaced(project, path)  # as by a revert of an edit
        return None
    new.id = other_id if namesake else new.id
    if queries.by_id(project.db, new.id):
        return None  # a copy of another file
    new.status = starting_status(project, TEAM, new, vouched=is_trusted(project))
    new.details = {"why": f"{'Changed' if versions else 'Shared'} in {path}."}
    new.supersedes = _make_way(change, versions)
    publish.note_present(project, add(change, new), path, stated_for(new, file.stated), mine=False)
    _tell_if_replaced(project, path, versions)
    result.counts["changed" if versions else "new"] += 1
    return new


def _belongs(project: Project, memory: Memory) -> bool:
    return memory.workspace == project.workspace.id


def _tell_if_replaced(project: Project, path: str, versions: list[Version]) -> None:
    """Tell the author if the file's text has just taken the place of theirs."""
    for each in versions:
        is_replaced = queries.get(project.db, each.memory.id).status == "superseded"
        if each.mine and each.memory.status == "active" and is_replaced:
            key = each.memory.short_id
            tell_later(project, f"{path} has another text now, which replaces your memory {key}.")


def _make_way(change: Change, others: list[Version]) -> str | None:
    """Retire the file's other texts that still wait for review, and return the id of the active one."""
    for each in others:
        if each.memory.status == "pending" and each.state != "unwritten":
            change.update(each.memory, status="superseded")
    return next((each.memory.id for each in others if each.memory.status == "active"), None)


def _update(change: Change, known: Version, file: File, versions: list[Version]) -> bool:
    """Follow a file whose text is known: its other fields, or its return after a revert or removal."""
    memory, before = known.memory, known.memory.portable()
    if known.state != "present":
        _bring_back(change, memory, [each for each in versions if each is not known])
        _tell_if_replaced(change.project, file.path, versions)
    names = known.changed_in(file.stated)
    if file.memory.pinned and memory.status == "active" and not is_trusted(change.project):
        names.discard("pinned")  # a pin reaches every session, so it needs review
    names |= {"commit_sha"} if "anchors" in names else set()
    change.update(memory, **{name: getattr(file.memory, name) for name in names})
    return memory.portable() != before


def _bring_back(change: Change, memory: Memory, others: list[Version]) -> None:
    active = _make_way(change, others)
    is_overruled = any(each.memory.id == active and each.state == "unwritten" for each in others)
    if memory.status in ("superseded", "archived") and not is_overruled:
        waits = memory.source == "team" and memory.unreviewed and not is_trusted(change.project)
        change.update(memory, status="pending" if waits else "active")
        if waits:
            change.update(memory, supersedes=active)
        elif active:
            change.update(queries.get(change.db, active), status="superseded")


def _follow_removals(project: Project, before: dict[str, Any], files: dict[str, str], result: Synced) -> None:
    """Archive teammates' memories whose file was deleted. One that this branch never had is only elsewhere."""
    missing, checkout = publish.present_paths(project).difference(files), project.checkout
    theirs = publish.present_paths(project, of_teammates=True)
    is_same_branch = before["branch"] == checkout.branch and (checkout.branch or not checkout.is_git)
    deleted = missing.intersection(before["files"] if is_same_branch else ())
    missing &= theirs  # a file that this person has shared again since is in no history yet
    if missing - deleted and checkout.is_git:
        ever = run_git(checkout.root, "log", "--format=", "--name-only", "-z", "--no-renames", "--", FOLDER)
        deleted |= missing.intersection((ever or "").replace("\n", "\0").split("\0"))
    with Change(project, TEAM, "sync") as change:
        for path in deleted:
            for each in versions_of(project, path):
                if each.memory.source == "team" and each.memory.status in LIVE:
                    change.update(each.memory, status="archived")
                    result.counts["removed"] += 1
                elif each.mine and each.memory.status == "active":
                    key = each.memory.short_id
                    tell_later(
                        project,
                        f"{path} was deleted, so only you have {key}. `ember share {key}` writes it again.",
                    )
            publish.note_removed(project, path, by_me=False)


def check_shared(project: Project) -> list[dict[str, Any]]:
    """Each shared file's verdict in this checkout, whatever the store holds. One that cannot be read is `invalid`."""
    refused: dict[str, str] = {}
    files = _read(project, Anchorer(project.checkout), list(listing(project.checkout)), refused)
    found = {path: file.memory for path, file in files.items()}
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
