"""Reading memories."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.errors import EmberError, NotFoundError
from ember_core.memory.record import COLUMNS, Memory
from ember_core.text.clean import one_line
from ember_core.text.times import now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator, Sequence

    import apsw

    from ember_core.project.project import Project

    Filter = tuple[str, list[apsw.SQLiteValue]]  # an SQL condition on `memories`, and its bindings

# Rows of `memory` and `file`: where a memory is attached, what it refers to, and where it was imported from.
FILES = (
    "(SELECT memory, path AS file FROM memory_files UNION ALL SELECT memory, path FROM reference_files"
    " UNION ALL SELECT key, details ->> '$.note.file' FROM memories WHERE details != '{}')"
)

# Whoever saved the memory named its file. A path that merely stands in a text is often an aside.
ATTACHED = "EXISTS (SELECT 1 FROM json_each(anchors) WHERE coalesce(value ->> 'origin', 'file') IN ('exact', 'file'))"


def select(db: apsw.Connection, clause: str, bindings: Sequence[apsw.SQLiteValue] = ()) -> Iterator[Memory]:
    """The memories that a WHERE clause, with any ORDER BY and LIMIT, picks."""
    return map(Memory.from_row, db.execute(f"SELECT {COLUMNS} FROM memories WHERE {clause}", tuple(bindings)))


def by_keys(db: apsw.Connection, keys: Iterable[int]) -> dict[int, Memory]:
    found = select(db, "key IN (SELECT value FROM json_each(?))", [quickjson.dumps(list(keys))])
    return {memory.key: memory for memory in found}


def other_than(db: apsw.Connection, keys: Sequence[int], ids: Container[str]) -> list[int]:
    """The keys, in order, without those of the memories with these ids."""
    sql = "SELECT memories.key, memories.id FROM json_each(?) k CROSS JOIN memories ON memories.key = k.value"
    return [key for key, id in db.execute(sql, (quickjson.dumps(list(keys)),)) if id not in ids]


def by_id(db: apsw.Connection, memory_id: str) -> Memory | None:
    """The memory with exactly this id."""
    return next(select(db, "id = ?", [memory_id]), None)


def get(db: apsw.Connection, prefix: str) -> Memory:
    """The memory, of any workspace or status, whose id starts with `prefix`."""
    start = one_line(prefix, 60).lower()
    found = list(select(db, "id >= ?1 AND id < ?1 || 'g' LIMIT 5", [start])) if start else []
    if not found:
        raise NotFoundError(f"No memory has the id {start!r}. `ember list` and `ember proposals` show ids.")
    if len(found) > 1:
        raise EmberError(
            f"{start!r} fits several memories ({', '.join(m.id[:13] for m in found)}). Type more of it."
        )
    return found[0]


def belonging(
    project: Project, status: str | None, kinds: Sequence[str] = (), tags: Sequence[str] = ()
) -> Filter:
    """This workspace's memories and the global ones: of one status or any, any of `kinds` and all of `tags`."""
    bindings: list[apsw.SQLiteValue]
    if status:  # spelled twice so that each side uses its index
        where = "((workspace = ? AND status = ?) OR (scope = 'global' AND status = ?))"
        bindings = [project.workspace.id, status, status]
    else:
        where, bindings = "(workspace = ? OR scope = 'global')", [project.workspace.id]
    if kinds:
        where += f" AND kind IN ({', '.join('?' * len(kinds))})"
    where += " AND ? IN (SELECT value FROM json_each(tags))" * len(tags)
    return where, [*bindings, *kinds, *(tag.strip().lower() for tag in tags)]


def in_force(project: Project) -> Filter:
    """Memories that have not expired, and are not another branch's."""
    return "(scope != 'branch' OR branch = ?) AND (expires_at IS NULL OR expires_at > ?)", [
        project.checkout.branch,
        now(),
    ]


def is_in_force(project: Project, memory: Memory) -> bool:
    clause, bindings = in_force(project)
    return any(select(project.db, f"key = ? AND {clause}", [memory.key, *bindings]))


def recallable(project: Project, kinds: Sequence[str] = (), tags: Sequence[str] = ()) -> Filter:
    """What may be recalled here and now, if it is also fresh enough."""
    (where, bindings), (current, more) = belonging(project, "active", kinds, tags), in_force(project)
    return f"{where} AND {current}", [*bindings, *more]


def rivals(project: Project, memory: Memory) -> list[Memory]:
    """The recallable memories that are known to contradict this one."""
    linked = project.db.execute(
        "SELECT target FROM links WHERE source = ?1 AND kind = 'contradicts'"
        " UNION ALL SELECT source FROM links WHERE target = ?1 AND kind = 'contradicts'",
        (memory.id,),
    )
    found: list[Memory] = []
    for (other,) in list(linked):
        where, bindings = recallable(project)
        found += select(project.db, f"id = ? AND +({where})", [other, *bindings])
    return found


def count(project: Project, status: str) -> int:
    """How many of this workspace's and the global memories have a status."""
    return int(
        project.db.execute(
            "SELECT (SELECT count(*) FROM memories WHERE workspace = ?1 AND status = ?2)"
            " + (SELECT count(*) FROM memories WHERE scope = 'global' AND status = ?2 AND +workspace != ?1)",
            (project.workspace.id, status),
        ).get
    )


def has_more_than(project: Project, number: int) -> bool:
    """Whether the workspace has more active memories than this. It reads only that much of an index."""
    sql = "SELECT 1 FROM memories WHERE workspace = ? AND status = 'active' LIMIT 1 OFFSET ?"
    return bool(project.db.execute(sql, (project.workspace.id, number)).get)


def anchored_to(project: Project, paths: Sequence[str], only: str = "1") -> list[int]:
    """The keys of the memories in force about these files, most important first. Handoffs are not among them."""
    current, bindings = in_force(project)
    rows = project.db.execute(
        "SELECT key FROM (SELECT DISTINCT memory FROM memory_files WHERE path IN (SELECT value FROM json_each(?)))"
        " CROSS JOIN memories ON key = memory WHERE workspace = ? AND status = 'active' AND kind != 'handoff'"
        f" AND {current} AND {only} ORDER BY importance DESC, created_at DESC",
        (quickjson.dumps(list(paths)), project.workspace.id, *bindings),
    )
    return [key for (key,) in rows]
