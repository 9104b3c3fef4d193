"""Saving a new memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ember_core.errors import EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import Anchor, spec_of
from ember_core.memory import queries
from ember_core.memory.fields import DEFAULT_CONFIDENCE, DEFAULT_IMPORTANCE, checked, new_memory
from ember_core.memory.journal import Change
from ember_core.memory.links import link_neighbours
from ember_core.memory.record import Memory
from ember_core.memory.review import activate, retire_predecessor
from ember_core.memory.vectors import LIVE, embed_memories
from ember_core.memory.verdicts import judged, vouching
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.limits import MAX_FILES, check_limit
from ember_core.text.times import now


@dataclass(frozen=True)
class Saved:
    memory: Memory
    is_new: bool  # False for an exact repeat
    similar: list[Memory]  # possible conflicts

    def report(self) -> dict[str, Any]:
        similar = [{"id": other.id, "content": other.content} for other in self.similar]
        return {**self.memory.report(), "repeat": not self.is_new, "similar": similar}


def remember(
    project: Project, author: Author, content: str, *, files: Sequence[str] = (), **fields: Any
) -> Saved:
    """Save a memory. `files` are anchors from the checkout's root; `fields` are those of `Memory`."""
    memory = new_memory(project, author, **checked(content=content, **fields))
    refuse_ids(project, memory.content, "To change that memory: `ember edit ID`.")
    memory.anchors = anchors_for(Anchorer(project.checkout), memory, files)
    with Change(project, author, "remember") as change:
        if repeat := find_repeat(project, memory):
            _merge(change, repeat, memory, sets_expiry=bool(fields.get("expires_at")))
        else:
            add(change, memory)
    return settle(change, repeat or memory, is_new=not repeat)


def refuse_ids(project: Project, text: str, advice: str) -> None:
    """Refuse a text that is nothing but memories' ids: they were meant as arguments."""
    words = text.lower().replace(",", " ").split()
    if words and all(re.fullmatch(r"[0-9a-f][0-9a-f-]{3,35}", word) for word in words):
        for word in words:
            if other := next(queries.select(project.db, "id >= ?1 AND id < ?1 || 'g' LIMIT 1", [word]), None):
                raise EmberError(
                    f"{other.short_id} is a memory's id, not a text, so nothing was changed. {advice}"
                )


def anchors_for(anchorer: Anchorer, memory: Memory, files: Sequence[str]) -> list[Anchor]:
    """A memory's anchors: the files given, and the paths in its text."""
    if isinstance(files, str):
        raise EmberError("Files must be a list of paths, not one string.")
    check_limit("The memory", len(files), MAX_FILES, "files")
    if memory.scope != "global":
        return anchorer.anchor(memory.text, files)
    if files:
        raise EmberError(
            "A global memory cannot be tied to a file of one project. Leave out the file, or save it here."
        )
    return []


def find_repeat(project: Project, memory: Memory, statuses: Sequence[str] = LIVE) -> Memory | None:
    """A memory with exactly this text and scope. Similar ones are never merged: they may be opposites."""
    for other in list(queries.select(project.db, "content_hash = ?", [memory.content_hash])):
        same_place = memory.scope == "global" or other.workspace == memory.workspace
        same_branch = memory.scope != "branch" or other.branch == memory.branch
        if other.status in statuses and other.scope == memory.scope and same_place and same_branch:
            return other
    return None


def add(change: Change, memory: Memory) -> Memory:
    """Insert a memory. If it is active, it retires the one that it supersedes."""
    change.insert(memory)
    if memory.status == "active":
        retire_predecessor(change, memory)
    return memory


def _merge(change: Change, old: Memory, new: Memory, *, sets_expiry: bool) -> None:
    """A person who says it again adds to it, and vouches for it. An agent's echo confirms nothing."""
    if not change.author.is_person:
        return
    has_expired = old.expires_at is not None and old.expires_at <= now()
    anchors = {spec_of(anchor): anchor for anchor in [*old.anchors, *new.anchors]}
    change.update(
        old,
        anchors=list(anchors.values()),
        tags=sorted({*old.tags, *new.tags}),
        title=new.title or old.title,
        kind=old.kind if new.kind == "fact" else new.kind,
        pinned=old.pinned or new.pinned,
        importance=old.importance if new.importance == DEFAULT_IMPORTANCE else new.importance,
        confidence=old.confidence if new.confidence == DEFAULT_CONFIDENCE else new.confidence,
        expires_at=new.expires_at if sets_expiry or has_expired else old.expires_at,
        **vouching(change.project, old),
    )
    if old.status != "active" or old.unreviewed:
        activate(change, old)


def settle(change: Change, memory: Memory, *, is_new: bool = True) -> Saved:
    """The slow part of a save, after its transaction: the vector, links to neighbours, and verdicts."""
    project = change.project
    if not (project.deadline and project.keyword_only):  # a hook does not wait twice for a failing embedder
        embed_memories(project, [memory])
    similar = link_neighbours(change, memory) if is_new else []
    judged(project, [memory, *similar])
    return Saved(memory, is_new, similar)
