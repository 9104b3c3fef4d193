"""Which handoffs a checkout should hear of."""

from __future__ import annotations

import os

from ember_core.memory import queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

CONSIDERED = 30


def handoffs_here(project: Project, status: Literal["active", "pending"] = "active") -> list[Memory]:
    """This branch's unfinished work, newest first and unjudged; if there is none, its newest handoff.

    Unfinished work whose worktree or branch is gone belongs to every checkout, or nobody would hear of it.
    """
    current, bindings = queries.in_force(project)
    clause = (
        f"workspace = ? AND status = ? AND kind = 'handoff' AND {current}"
        " AND (branch IS ? OR details -> 'open' NOT NULL) ORDER BY created_at DESC LIMIT ?"
    )
    branch = project.checkout.branch
    found = queries.select(project.db, clause, [project.workspace.id, status, *bindings, branch, CONSIDERED])
    here = [memory for memory in found if memory.branch == branch or is_homeless(project, memory)]
    unfinished = [memory for memory in here if memory.is_unfinished_work]
    if status == "pending":  # only the first is pointed out, and an uncommitted typo must not hide real work
        unfinished.sort(key=lambda memory: not _names_work(memory))
    return unfinished or here[:1]


def _names_work(memory: Memory) -> bool:
    left = memory.details["open"]
    return isinstance(left, dict) and bool(left.get("steps") or left.get("failing"))


def unfinished_work(project: Project) -> list[Memory]:
    """Every branch's unfinished work, approved or waiting, newest first and unjudged."""
    clause = (
        "workspace = ? AND status IN ('active', 'pending') AND kind = 'handoff'"
        " AND (status = 'pending' OR details -> 'open' NOT NULL) ORDER BY created_at DESC"
    )
    return list(queries.select(project.db, clause, [project.workspace.id]))


def root_of(project: Project, memory: Memory) -> str | None:
    """The checkout in which a handoff was written; None if that was on another machine."""
    sql = "SELECT root FROM sessions WHERE id = ? AND workspace = ?"
    root: str | None = project.db.execute(sql, (memory.session, memory.workspace)).get
    return root


def is_homeless(project: Project, memory: Memory) -> bool:
    root = root_of(project, memory)
    is_removed = root is not None and not os.path.isdir(root)
    return is_removed or bool(memory.branch and not project.checkout.has_branch(memory.branch))
