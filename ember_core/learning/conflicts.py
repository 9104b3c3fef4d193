"""Raising a flag on two memories that may repeat or contradict each other. `dream/flags.py` reads them."""

from dataclasses import dataclass
from typing import Any

from ember_core.memory.record import Memory
from ember_core.project.project import Project


@dataclass(frozen=True)
class Flag:
    older: Memory
    newer: Memory
    kind: str
    reason: str
    similarity: float

    def report(self) -> dict[str, Any]:
        memories = [{"id": memory.id, "content": memory.content} for memory in (self.older, self.newer)]
        return {"kind": self.kind, "reason": self.reason, "memories": memories}


def raise_flag(project: Project, flag: Flag, cycle: str) -> bool:
    """Keep a flag. False if these two texts have had one, whatever became of it."""
    hashes = flag.older.content_hash + flag.newer.content_hash
    project.db.execute(
        "INSERT OR REPLACE INTO dream_flags SELECT ?1, ?2, ?3, ?4, ?5, ?6, 'open', ?7"
        " WHERE NOT EXISTS (SELECT 1 FROM dream_flags WHERE older = ?1 AND newer = ?2 AND hashes = ?3)",
        (flag.older.key, flag.newer.key, hashes, flag.kind, flag.reason, flag.similarity, cycle),
    )
    return bool(project.db.changes())
