"""Destroying memories for good."""

from collections.abc import Sequence

from ember_core.memory.project import Project
from ember_core.memory.record import MEMORIES, Memory
from ember_core.text.times import now


def purge(project: Project, memories: Sequence[Memory]) -> None:
    """Delete memories with their history, leave tombstones, and rewrite the file without their bytes."""
    db = project.db
    with db:
        MEMORIES.unindex(db, [memory.key for memory in memories])
        for memory in memories:
            db.execute(
                "INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", (memory.id, memory.content_hash, now())
            )
            db.execute("DELETE FROM journal WHERE memory = ?", (memory.id,))
            db.execute("DELETE FROM links WHERE ? IN (source, target)", (memory.id,))
            db.execute("DELETE FROM memories WHERE key = ?", (memory.key,))
        db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('optimize')")  # drops the deleted words
    db.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def was_purged(project: Project, memory: Memory) -> bool:
    sql = "SELECT 1 FROM tombstones WHERE id = ? OR content_hash = ?"
    return bool(project.db.execute(sql, (memory.id, memory.content_hash)).fetchone())
