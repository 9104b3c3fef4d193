"""A person's decisions about memories that were shown to them. Each applies to what they saw, or none does."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ember_core.errors import ConflictError, EmberError
from ember_core.memory import queries, review, revise
from ember_core.memory.journal import Change
from ember_core.memory.links import keep_both
from ember_core.memory.publish import share
from ember_core.memory.record import Memory
from ember_core.memory.undo import changes_since, newest_change, touched_by
from ember_core.memory.verdicts import explain_changes, judged
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.digest import digest

# "leave" changes nothing, and only insists on the state: it is the side of a conflict that is kept.
Action = Literal["approve", "reject", "forget", "confirm", "edit", "share", "leave", "keep-both"]

_SHOWN = (
    "revision", "status", "unreviewed", "kind", "scope", "branch", "tags", "importance", "pinned",
    "expires_at", "anchors", "freshness",
)  # fmt: skip


@dataclass(frozen=True)
class Decision:
    action: Action
    id: str
    state: str  # `state_of` the memory, when it was shown
    diff: str | None = None  # `diff_state` of the changes in its code, if they were shown
    fields: Mapping[str, Any] = field(default_factory=dict)  # what an edit sets


@dataclass(frozen=True)
class Decided:
    memories: list[Memory]  # those decided on, then any others that changed with them
    changes: list[int]  # for `take_back`


class NotAsShownError(ConflictError):
    """Memories have changed, or been purged, since they were shown."""

    def __init__(self, ids: list[str]) -> None:
        names = ", ".join(each[:8] for each in ids[:5])
        super().__init__(f"Changed since it was shown: {names}. Nothing was done. Read it again.")
        self.ids = ids


def state_of(project: Project, memory: Memory) -> str:
    """Names all that a reviewer sees of a judged memory, and of those that approving it would retire."""
    others = [[each.id, each.revision, each.pinned] for each in review.displaced_by(project, memory)]
    shown = [[getattr(memory, name) for name in _SHOWN], review.is_overruled(memory), others]
    return digest(json.dumps(shown, sort_keys=True))[:16]


def diff_state(changes: Iterable[Mapping[str, Any]]) -> str:
    """Names what `explain_changes` gave. Committing a change, or moving it to other lines, keeps the name."""
    shown = [
        [row["path"], row["reason"], [line for line in row["diff"].split("\n") if not line.startswith("@@")]]
        for row in changes
    ]
    return digest(json.dumps(shown))[:16]


def decide(project: Project, author: Author, decisions: Sequence[Decision]) -> Decided:
    """Carry out all of the decisions or none. Raises NotAsShownError if any memory is no longer as shown."""
    if not author.is_person:
        raise EmberError("Only a person can review memories: `ember review`.")
    # Diffs need git, which is too slow to run while hooks wait for the store.
    other_diffs = {each.id for each in decisions if _diff_differs(project, each)}
    ids = list(dict.fromkeys(each.id for each in decisions))

    def work() -> list[int]:
        states = {memory.id: state_of(project, memory) for memory in _judged(project, ids)}
        if changed := [d.id for d in decisions if states.get(d.id) != d.state or d.id in other_diffs]:
            raise NotAsShownError(list(dict.fromkeys(changed)))
        mark = newest_change(project)
        _carry_out(project, author, decisions)
        return changes_since(project, mark)

    changes = project.all_or_nothing(work)
    return Decided(_judged(project, dict.fromkeys([*ids, *touched_by(project, changes)])), changes)


def _judged(project: Project, ids: Iterable[str]) -> list[Memory]:
    return judged(project, filter(None, (queries.by_id(project.db, each) for each in ids)))


def _diff_differs(project: Project, decision: Decision) -> bool:
    """Confirming vouches for the diff, so it must have been shown."""
    if decision.diff is None and decision.action != "confirm":
        return False
    changes = [row for memory in _judged(project, [decision.id]) for row in explain_changes(project, memory)]
    return diff_state(changes) != (decision.diff or diff_state([]))


def _carry_out(project: Project, author: Author, decisions: Sequence[Decision]) -> None:
    def ids(action: Action) -> list[str]:
        return [each.id for each in decisions if each.action == action]

    for each in decisions:
        if each.action == "edit":
            revise.edit(project, author, each.id, **each.fields)
        elif each.action == "confirm":
            revise.confirm(project, author, each.id)
    if ids("reject"):
        review.reject(project, author, ids("reject"))
    if ids("forget"):
        revise.forget(project, author, ids("forget"))
    if ids("approve"):
        review.approve(project, author, {m.id: m.revision for m in _judged(project, ids("approve"))})
    pairs = _judged(project, ids("keep-both"))
    if len(pairs) % 2:
        raise EmberError("Keeping both needs the two memories of a conflict, one after the other.")
    with Change(project, author, "keep both") as change:
        for first, second in zip(pairs[::2], pairs[1::2], strict=True):
            keep_both(change, first.id, second.id)
    for memory_id in ids("share"):  # last, since a file cannot be rolled back
        path = share(project, author, memory_id)[1]
        project.remarks.append(f"Wrote {path}. Commit it for your teammates.")
