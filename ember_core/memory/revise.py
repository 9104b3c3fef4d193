"""Changing a memory that exists: edit, supersede, confirm, forget, expire."""

from collections.abc import Mapping, Sequence
from typing import Any

from ember_core.errors import ConflictError, EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import Anchor, spec_of
from ember_core.memory import queries
from ember_core.memory.fields import checked, new_memory
from ember_core.memory.journal import Change
from ember_core.memory.publish import follow
from ember_core.memory.record import Memory
from ember_core.memory.review import note_shown, retire
from ember_core.memory.save import Saved, add, anchors_for, refuse_ids, settle
from ember_core.memory.trust import needs_review, starting_status
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import failing_anchors, home_project, judged, vouching
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.clean import listed
from ember_core.text.times import DAY, now

_INHERITED = ("kind", "scope", "tags", "importance", "confidence", "pinned")


def edit(
    project: Project,
    author: Author,
    memory_id: str,
    *,
    files: Sequence[str] | None = None,
    revision: str | None = None,
    **fields: Any,
) -> Memory:
    """Change fields in place. Only a new text vouches for the memory: a stale one stays so through any other edit."""
    old, fields = queries.get(project.db, memory_id), checked(**fields)
    there = home_project(project, old)
    if fields.get("scope") == "branch" and old.scope != "branch":
        fields["branch"] = fields.get("branch") or there.checkout.branch
        if not fields["branch"]:
            raise EmberError("No branch is checked out here, so the memory cannot be limited to one.")
    if old.scope == "global" and fields.get("scope", "global") != "global":
        fields["workspace"] = project.workspace.id
    new = Memory(**{**vars(old), **fields})
    if new.content != old.content:
        refuse_ids(project, new.content, "`ember edit` changes one memory at a time.")
    if new.scope == "global" or (new.content != old.content and new.kind != "handoff"):
        fields |= {"anchors": _anchors_now(there, new, files), "commit_sha": there.checkout.commit}
    elif files is not None:
        anchors = [*_anchors_now(there, new, files), *failing_anchors(project, old)]
        fields["anchors"] = list({spec_of(anchor): anchor for anchor in anchors}.values())
    if new.text != old.text:
        fields["details"] = {**old.details, "earlier": old.lineage}
        if new.kind == "handoff":
            fields["details"]["authored"] = True  # the Stop hook leaves it alone from now on
    with Change(project, author, "edit") as change:
        memory = _unchanged(project, old, revision)
        change.update(memory, **fields)
    embed_memories(project, [memory])
    note_shown(project, [memory])
    follow(project, author, [memory])
    _mention_lost_anchors(project, old, memory)
    _mention_if_unused(project, memory)
    return judged(project, [memory])[0]


def _mention_lost_anchors(project: Project, old: Memory, new: Memory) -> None:
    if old.anchors and new.scope == "global":
        project.remarks.append(
            f"A global memory has no anchors, so {new.short_id} is no longer checked against "
            f"{listed([spec_of(anchor) for anchor in old.anchors], 5)}. `ember undo` takes that back."
        )


def _mention_if_unused(project: Project, memory: Memory) -> None:
    if memory.status not in LIVE:
        advice = f"`ember approve {memory.short_id}` brings it back."
        project.remarks.append(f"{memory.short_id} is {memory.status}, so it is not recalled. {advice}")
    elif memory.expires_at and memory.expires_at <= now():
        project.remarks.append(f"The expiry of {memory.short_id} is in the past, so it is not recalled.")


def _anchors_now(project: Project, memory: Memory, files: Sequence[str] | None) -> list[Anchor]:
    anchorer = Anchorer(project.checkout)
    if files is not None or memory.scope == "global":
        return anchors_for(anchorer, memory, files or ())
    if memory.anchors and project.checkout.is_gone:
        raise EmberError(
            f"Its code is in {project.workspace.name}, which has no checkout here. Run this in a clone of it."
        )
    return anchorer.reanchor(memory.text, memory.anchors)


def _unchanged(project: Project, memory: Memory, revision: str | None = None) -> Memory:
    """The memory as it is inside the transaction, provided that its text is still the one seen."""
    current = queries.get(project.db, memory.id)
    if current.revision != (revision or memory.revision):
        raise ConflictError(
            f"{memory.short_id} has changed meanwhile. Read it again: `ember show {memory.short_id}`."
        )
    return current


def supersede(
    project: Project,
    author: Author,
    memory_id: str,
    content: str,
    *,
    files: Sequence[str] | None = None,
    **fields: Any,
) -> Saved:
    """Replace a memory with a new one that inherits its settings. The old one stays in the history."""
    old = _replaceable(project, memory_id)
    there = home_project(project, old)
    inherited = {
        name: getattr(old, name) for name in (*_INHERITED, *(["branch"] if old.scope == "branch" else []))
    }
    if old.expires_at and old.expires_at > now():
        inherited["expires_at"] = old.expires_at
    fields = inherited | checked(content=content, **fields)
    advice = f"To let it replace this one: `ember link ID {old.short_id} --kind supersedes`."
    refuse_ids(project, fields["content"], advice)
    new = new_memory(there, author, supersedes=old.id, anchors=old.anchors, **fields)
    new.status = starting_status(project, author, new, replaces=old)
    new.anchors = _anchors_now(there, new, files)
    with Change(project, author, "supersede") as change:
        _replaceable(project, old.id)  # another process may have been quicker
        add(change, new)
    follow(project, author, [new])
    _mention_lost_anchors(project, old, new)
    return settle(change, new)


def _replaceable(project: Project, memory_id: str) -> Memory:
    old = queries.get(project.db, memory_id)
    if old.status not in LIVE:
        raise EmberError(f"{old.short_id} is {old.status} already. Save the new text as a memory of its own.")
    return old


def confirm(project: Project, author: Author, memory_id: str, *, revision: str | None = None) -> Memory:
    """Say that a memory still holds: anchor it to the code as it is now."""
    return confirm_all(project, author, {memory_id: revision})[0]


def confirm_all(project: Project, author: Author, revisions: Mapping[str, str | None]) -> list[Memory]:
    """`confirm` for each id, with the revision that was shown or None; all or none, and as one change."""
    seen = [(queries.get(project.db, prefix), revision) for prefix, revision in revisions.items()]
    anchors = [_anchors_now(home_project(project, old), old, None) for old, _ in seen]
    with Change(project, author, "confirm") as change:
        memories = [_unchanged(project, old, revision) for old, revision in seen]
        for memory, renewed in zip(memories, anchors, strict=True):
            reviewed_at = memory.reviewed_at or (now() if memory.status == "active" else None)
            vouched = vouching(home_project(project, memory), memory)
            change.update(memory, anchors=renewed, reviewed_at=reviewed_at, **vouched)
    follow(project, author, memories)
    for memory in memories:
        _mention_if_unused(project, memory)
    return judged(project, memories)


def forget(project: Project, author: Author, ids: Sequence[str]) -> list[Memory]:
    """Stop recalling memories. They stay in the store, and `undo` brings them back."""
    with Change(project, author, "forget") as change:
        memories = [queries.get(project.db, prefix) for prefix in ids]
        for memory in memories:
            if memory.status == "active" and needs_review(project, author, memory):
                raise EmberError(
                    f"Only a person can forget {memory.short_id}. Ask them to run `ember forget {memory.short_id}`."
                )
            if memory.status == "forgotten":
                project.remarks.append(f"{memory.short_id} was forgotten already.")
            old = queries.by_id(project.db, memory.supersedes or "")
            if old and old.status == "superseded" and memory.unreviewed and author.is_person:
                way_back = f"`ember approve {old.short_id}` brings that back."
                project.remarks.append(f"{memory.short_id} had replaced {old.short_id}. {way_back}")
            retire(change, memory, "forgotten")
    follow(project, author, memories)
    return judged(project, memories)


def due_to_expire(project: Project) -> list[Memory]:
    """In every workspace: memories past their expiry, and drafts made here that nobody reviewed in time."""
    clause = (
        "(status IN ('active', 'pending') AND expires_at <= ?)"
        " OR (status = 'pending' AND (kind = 'handoff' OR source IN ('dream', 'hook')) AND updated_at < ?"
        " AND NOT EXISTS ("
        " SELECT 1 FROM journal JOIN changes ON changes.id = change"
        " WHERE memory = memories.id AND action IN ('import', 'sync')))"
    )
    return list(queries.select(project.db, clause, [now(), now() - project.settings.draft_days * DAY]))


def expire(project: Project, author: Author) -> list[Memory]:
    """Archive all that is `due_to_expire`."""
    with Change(project, author, "expire") as change:
        return [change.update(memory, status="archived") for memory in due_to_expire(project)]
