"""Giving memories their vectors. A memory without one is still found by keyword."""

from __future__ import annotations

from ember_core.embedding.models import EmbeddingError
from ember_core.memory.record import MAX_PARTS, MEMORIES
from ember_core.search.backfill import embed_rows, lacking_vectors
from ember_core.text.limits import LONG_NOTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    import apsw

    from ember_core.embedding.embedder import Embedder
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.search.backfill import Progress

LIVE = ("active", "pending")


def embed_memories(project: Project, memories: Iterable[Memory]) -> None:
    """Embed those of the memories that are live and lack a vector."""
    keys = [memory.key for memory in memories if memory.status in LIVE]
    if keys and (embedder := project.embedder):
        have = MEMORIES.vectors(project.db, embedder.tag, keys)
        project.after_commit(lambda: _embed(project, [key for key in keys if key not in have]))


def missing_vectors(project: Project) -> list[int]:
    """The keys of live memories, in every workspace, that the current model has not embedded."""
    embedder = project.embedder
    return lacking_vectors(project.db, MEMORIES, embedder.tag, "status IN (?, ?)", LIVE) if embedder else []


def embed_missing(
    project: Project, *, progress: Progress | None = None, deadline: float | None = None
) -> int:
    """Embed all of `missing_vectors`, and return how many were done."""
    return _embed(project, missing_vectors(project), progress, deadline)


def _embed(
    project: Project, keys: list[int], progress: Progress | None = None, deadline: float | None = None
) -> int:
    if not (embedder := project.embedder):
        return 0
    try:
        done = embed_rows(project.db, MEMORIES, embedder, keys, progress=progress, deadline=deadline)
        for key in keys[:done]:
            _embed_parts(project.db, embedder, key)
        return done
    except EmbeddingError as error:
        project.embedding_failed(error)
        return 0


def _embed_parts(db: apsw.Connection, embedder: Embedder, key: int) -> None:
    """A model reads only the start of a long memory. These vectors go when the memory's own does."""
    sql = "SELECT content FROM memories WHERE key = ? AND length(content) > ?"
    if not (content := db.execute(sql, (key, LONG_NOTE)).get):
        return
    from ember_core.text.long_notes import parts_of

    vectors = embedder.embed(parts_of(content)[:MAX_PARTS])
    rows = [(key * MAX_PARTS + at, embedder.tag, vector) for at, vector in enumerate(vectors)]
    with db:
        if db.execute(sql, (key, LONG_NOTE)).get == content:
            db.executemany("INSERT OR REPLACE INTO memory_parts_vectors VALUES (?, ?, ?)", rows)
