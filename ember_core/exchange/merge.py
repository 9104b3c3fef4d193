"""Taking in a memory from another machine, by an import or by sync. No text that either side wrote is lost."""

import json
from collections.abc import Collection
from typing import Literal
from uuid import NAMESPACE_URL, uuid5

from ember_core.exchange import versions
from ember_core.exchange.versions import GROUPS, OF_THE_TEXT, SINGLES, Copy, Link
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.stored import validate
from ember_core.memory import queries
from ember_core.memory.fields import new_memory, one_of
from ember_core.memory.journal import Change
from ember_core.memory.links import LINK_KINDS, add_link
from ember_core.memory.purge import was_purged
from ember_core.memory.record import STATUSES, Memory
from ember_core.memory.review import activate, retire_predecessor
from ember_core.memory.rows import Row
from ember_core.memory.save import anchors_for, find_repeat
from ember_core.memory.trust import vet_arrival
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import portable_name
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now

IMPORT = Author("import")
Outcome = Literal["added", "updated", "conflicts", "skipped"]
_RETIRED = ("forgotten", "rejected", "archived")


def memory_from(
    project: Project, anchorer: Anchorer, row: Row, author: Author, *, approve: bool = False
) -> Memory:
    """An unsaved memory from an outside row. What would be active waits for review, unless approved."""
    fields = row.memory_fields()
    if fields.get("scope") == "branch":
        fields["branch"] = fields["branch"] or project.checkout.branch
    if fields.setdefault("status", "active") == "active" and not (row.id and row.status):
        fields.setdefault("reviewed_at", now())
    memory = new_memory(project, author, **fields)
    vet_arrival(memory, vouched=approve)
    stored = [anchor for anchor in row.anchors or () if isinstance(anchor, dict)]
    if stored or (row.id and row.anchors == [] and not row.files):
        memory.anchors = validate(stored)
    else:
        memory.anchors = anchors_for(anchorer, memory, [str(spec) for spec in row.anchors or row.files])
    refuse_secrets(json.dumps(memory.details, ensure_ascii=False))
    for link in row.links:
        link.kind = one_of("kind of link", link.kind, LINK_KINDS)
    return memory


def version_id(name: str, memory: Memory) -> str:
    """The id for another text of a memory: the same each time, so that it is proposed only once."""
    return str(uuid5(NAMESPACE_URL, f"{name}:{memory.revision}"))


def portable_key(project: Project) -> str:
    """Names a project alike on each of a person's machines, so that the ids made from it meet when they sync."""
    return portable_name(project.db, project.workspace)["remote"] or project.workspace.id


def take_synced(change: Change, new: Memory, row: Row) -> Outcome:
    """Merge a row from one of this person's machines, so that all of them come to the same result."""
    db, theirs = change.db, _copy_in(row, new)
    known = queries.by_id(db, new.id)
    if not known:
        _insert(change, new, row)
        versions.keep(db, new, versions.with_values(db, new, theirs), sent=True)
        return "added"
    ours = versions.copy_of(db, known)
    was_sent, joined = versions.keep(db, known, ours), versions.join(ours, theirs)
    joined = versions.knowing(joined, [*ours.texts, *theirs.texts])
    sides = ((known, ours, theirs), (new, theirs, ours))
    proposed = [
        _propose(change, known, side) for side, copy, other in sides if _is_displaced(side, copy, other)
    ]
    is_changed = _apply(change, known, new, ours, joined)
    versions.keep(db, known, joined, sent=was_sent or joined == theirs)
    return "conflicts" if any(proposed) else "updated" if is_changed else "skipped"


def _is_displaced(memory: Memory, copy: Copy, other: Copy) -> bool:
    """Whether a merge would hide a text that the other side never saw."""
    is_draft = memory.kind == "handoff" and not memory.details.get("authored")
    if is_draft or not copy.is_live or copy.revision == other.revision or other.follows(copy):
        return False
    return other.rank("text") > copy.rank("text") or copy.was_edited_while_retired_in(other)


def take_imported(change: Change, new: Memory, row: Row, approve: bool, active: Collection[str]) -> Outcome:
    """Take in one row of a file. `active` has the ids that the file has given as active so far."""
    project = change.project
    known = queries.by_id(change.db, new.id) if row.id else find_repeat(project, new, STATUSES)
    if not known:
        return "skipped" if was_purged(project, new) else _add(change, new, row, active)
    if was_taken_back(project, known):
        ours, theirs = versions.copy_of(change.db, known), _copy_in(row, new)
        _apply(change, known, new, ours, theirs)
        versions.start_again(change.db, known, theirs)
        return "added"
    if row.id:
        return _merge(change, known, new, row, approve)
    for kind, target in _links(row) if approve else ():
        add_link(change, known.id, target, kind)
    if known.status == "pending" and new.status == "active":
        activate(change, known)
        return "updated"
    return "skipped"


def _add(change: Change, memory: Memory, row: Row, active: Collection[str]) -> Outcome:
    """A successor waits for review if what it replaced there has been changed here, and so is still active."""
    old = queries.by_id(change.db, memory.supersedes or "")
    conflicts = memory.status == "active" and old and old.status == "active" and old.id not in active
    if conflicts:
        vet_arrival(memory, conflicts=True)
    _insert(change, memory, row)
    if row.versions:
        versions.keep(change.db, memory, versions.with_values(change.db, memory, _copy_in(row, memory)))
    return "conflicts" if conflicts else "added"


def _merge(change: Change, known: Memory, new: Memory, row: Row, approve: bool) -> Outcome:
    """The rule of sync, but where the texts conflict, the one that is here keeps its place."""
    db = change.db
    ours, theirs = versions.copy_of(db, known), _copy_in(row, new)
    if not row.versions:
        is_newer = row.updated_at is not None and new.updated_at > known.updated_at
        theirs = versions.guessed(ours, theirs, versions.changed_here(db, known), is_newer=is_newer)
    held = set() if approve else {*ours.values, *ours.counts, *theirs.values, *theirs.counts}
    held -= {"status"} if new.status in _RETIRED else set()
    is_proposed = False
    if ours.revision != theirs.revision:
        if not theirs.follows(ours):
            held |= {"status", "reviewed_at"}  # their verdict is on another text
        if "status" in held or not approve or theirs.was_edited_while_retired_in(ours):
            held |= set(OF_THE_TEXT)
            is_proposed = theirs.is_live and not ours.follows(theirs) and _propose(change, known, new)
    joined = versions.join(ours, theirs, held)
    is_changed = _apply(change, known, new, ours, joined)
    if is_changed and change.id:
        versions.keep_undoable(db, known, versions.with_values(db, known, joined), ours, change.id)
    else:
        versions.keep(db, known, joined)
    if (ours.values["status"], known.status) == ("pending", "active"):
        retire_predecessor(change, known)
    return "conflicts" if is_proposed else "updated" if is_changed else "skipped"


def _links(row: Row) -> list[Link]:
    return [(link.kind, str(link.target)) for link in row.links]


def _copy_in(row: Row, memory: Memory) -> Copy:
    counts, texts = (row.versions.counts, row.versions.texts) if row.versions else ({}, memory.lineage)
    return versions.arrived(memory, _links(row), counts, texts)


def _insert(change: Change, memory: Memory, row: Row) -> None:
    change.insert(memory)
    for kind, target in _links(row):
        add_link(change, memory.id, target, kind)


def _apply(change: Change, known: Memory, new: Memory, ours: Copy, joined: Copy) -> bool:
    """Give a stored memory the joined values. Returns whether any but the time of its last change differed."""
    values = joined.values
    if values == ours.values:
        return False
    fields = {name: values.get(name) for name in SINGLES}
    for name, group in GROUPS.items():
        fields |= dict(zip(group, values[name], strict=True))
    fields |= {"tags": sorted(versions.named(values, "tag")), "details": versions.named(values, "details")}
    if known.scope == "global" != fields["scope"]:
        fields["workspace"] = new.workspace
    change.update(known, **fields)
    change.update(known, updated_at=fields["updated_at"])  # the first update sets it, if it was the same
    before, after = set(versions.links_in(ours.values)), set(versions.links_in(values))
    for kind, target in sorted(before ^ after):
        add_link(change, known.id, target, kind, present=(kind, target) in after)
    return {**values, "updated_at": None} != {**ours.values, "updated_at": None}


def _propose(change: Change, known: Memory, side: Memory) -> bool:
    """Put one side's text in the inbox, to replace the memory if it is approved."""
    proposal = Memory(**vars(side))
    proposal.id = version_id(known.id, side)
    if queries.by_id(change.db, proposal.id) or was_purged(change.project, proposal):
        return False
    proposal.workspace, proposal.supersedes, proposal.source = known.workspace, known.id, "import"
    vet_arrival(proposal, conflicts=True)
    proposal.details = {"why": f"{known.short_id} was changed on two machines. This is the other text."}
    change.insert(proposal)
    return True


def was_taken_back(project: Project, memory: Memory) -> bool:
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
