"""Pairs of memories that may repeat or contradict each other, kept until a person settles them."""

from typing import Any

from ember_core.errors import NotFoundError
from ember_core.learning.conflicts import Flag
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.links import keep_both
from ember_core.project.author import Author
from ember_core.project.project import Project

_LIVE = (
    "FROM dream_flags f CROSS JOIN memories o ON o.key = older CROSS JOIN memories n ON n.key = newer"
    " WHERE state != 'dismissed' AND o.status = 'active' AND n.status = 'active'"
    " AND hashes = o.content_hash || n.content_hash"
    " AND hashes NOT IN (SELECT value FROM json_each(iif(o.key > n.key, o.details, n.details), '$.kept_both'))"
    " AND (o.workspace = ?1 OR o.scope = 'global') AND (n.workspace = ?1 OR n.scope = 'global')"
)
_SHOWN = "f.kind != 'unclear'"


def open_flags(project: Project, limit: int = 50) -> list[Flag]:
    """The flags that wait for a person: contradictions first, then the newest."""
    return _flags(project, f"{_SHOWN} ORDER BY f.kind, newer DESC", limit)


def unjudged_flags(project: Project, limit: int) -> list[Flag]:
    """The pairs that a model has not judged, those most likely to conflict first."""
    order = "f.kind != 'contradiction', similarity DESC"
    return _flags(project, f"state = 'open' AND f.kind != 'duplicate' ORDER BY {order}", limit)


def unused_duplicates(project: Project, since: float) -> list[Flag]:
    """The duplicates whose older memory is this workspace's, unpinned, and neither saved nor used since a time."""
    used = f"SELECT memory FROM memory_use WHERE max(coalesce(used_at, 0), coalesce(served_at, 0)) >= {since}"
    unused = f"o.workspace = ?1 AND NOT o.pinned AND o.created_at < {since} AND older NOT IN ({used})"
    return _flags(project, f"f.kind = 'duplicate' AND {unused} ORDER BY older, newer", -1)


def count_flags(project: Project) -> dict[str, int]:
    sql = f"SELECT f.kind, count(*) {_LIVE} AND {_SHOWN} GROUP BY f.kind"
    return dict(project.db.execute(sql, (project.workspace.id,)))


def _flags(project: Project, clause: str, limit: int) -> list[Flag]:
    sql = f"SELECT older, newer, f.kind, reason, similarity {_LIVE} AND {clause} LIMIT ?2"
    rows: list[Any] = project.db.execute(sql, (project.workspace.id, limit)).fetchall()
    found = queries.by_keys(project.db, [key for row in rows for key in row[:2]])
    return [Flag(found[old], found[new], *rest) for old, new, *rest in rows if {old, new} <= found.keys()]


def record_judgement(project: Project, flag: Flag, kind: str, cycle: str) -> None:
    """Keep a model's verdict. It can raise a flag or bear one out, but only a person takes one down."""
    project.db.execute(
        "UPDATE dream_flags SET state = 'judged', cycle = iif(kind = 'unclear', ?4, cycle),"
        " kind = coalesce(?3, kind), reason = iif(?3 NOT NULL, 'a model judged so', reason)"
        " WHERE older = ?1 AND newer = ?2 AND state = 'open'",
        (
            flag.older.key,
            flag.newer.key,
            kind if flag.kind == "unclear" and kind != "compatible" else None,
            cycle,
        ),
    )


def dismiss(project: Project, author: Author, first_id: str, second_id: str) -> None:
    """Say that two flagged memories are both right as they are."""
    with Change(project, author, "keep both") as change:
        first, second = queries.get(project.db, first_id), queries.get(project.db, second_id)
        sql = "SELECT 1 FROM dream_flags WHERE older IN (?1, ?2) AND newer IN (?1, ?2)"
        if not project.db.execute(sql, (first.key, second.key)).get:
            raise NotFoundError(
                "These two memories are not flagged. `ember dream conflicts` lists the pairs."
            )
        keep_both(change, first.id, second.id)
