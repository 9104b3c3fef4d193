"""The worker's part: archiving the sessions that hooks have seen, and embedding what lacks a vector."""

import time
from collections.abc import Callable, Sequence

from ember_core.archive.index import TURNS
from ember_core.archive.ingest import ingest, pass_over, started_by_ember, unread_bytes
from ember_core.archive.store import Archive
from ember_core.archive.transcript import recognise
from ember_core.archive.write import Tally
from ember_core.embedding.models import EmbeddingError
from ember_core.project.pause import paused_everywhere
from ember_core.search.backfill import embed_rows, lacking_vectors
from ember_core.store.connection import read_meta, write_meta
from ember_core.store.log import log_error

Progress = Callable[[int, int], None]


def archive_sessions(archive: Archive, deadline: float | None = None) -> dict[str, int]:
    """Archive what is new in every known session's transcript, the last active first."""
    project, counts = archive.project, {"transcripts": 0, "turns": 0, "unfinished": 0}
    if not project.settings.archive.transcripts or paused_everywhere(project.home):
        return counts
    for path, workspace, agent in _known_transcripts(archive):
        try:
            if not unread_bytes(archive, path):
                continue
            late = deadline is not None and time.monotonic() > deadline
            tally = Tally(finished=False) if late else _archive(archive, path, workspace, agent, deadline)
        except (FileNotFoundError, NotADirectoryError):
            continue  # it was never written, or the client has deleted it
        except OSError as error:
            log_error(project.home, "archive", error)
            continue
        counts["transcripts"] += tally.added > 0
        counts["turns"] += tally.added
        counts["unfinished"] += not tally.finished
    return counts


def _known_transcripts(archive: Archive) -> list[tuple[str, str, str]]:
    """Each with the workspace where its session began, unless it has been in one that is paused."""
    rows = list(
        archive.project.db.execute(
            "SELECT transcript, workspace, agent, coalesce(paused, 0) FROM sessions"
            " LEFT JOIN workspaces ON workspaces.id = workspace WHERE transcript NOT NULL"
            " ORDER BY max(seen_at) OVER (PARTITION BY transcript) DESC, started_at"
        )
    )
    paused = {path for path, _, _, is_paused in rows if is_paused}
    first: dict[str, tuple[str, str, str]] = {}
    for path, workspace, agent, _ in rows:
        first.setdefault(path, (path, workspace, agent))
    return [row for path, row in first.items() if path not in paused]


def _archive(archive: Archive, path: str, workspace: str, agent: str, deadline: float | None) -> Tally:
    transcript = recognise(path)
    if not transcript or transcript.origin.by_machine or started_by_ember(archive, transcript):
        pass_over(archive, path)
        return Tally()
    return ingest(archive, transcript, workspace, agent=agent, deadline=deadline)


def embed_missing(
    archive: Archive, *, deadline: float | None = None, progress: Progress | None = None
) -> int:
    """Embed the turns of every workspace that lack a vector, newest first. Returns how many were done."""
    if not (embedder := archive.project.embedder):
        return 0
    # Looking for gaps reads every vector, so the key up to which there are none is kept.
    tag, _, through = (read_meta(archive.db, "embedded") or "").rpartition(" ")
    newest = archive.db.execute("SELECT coalesce(max(key), 0) FROM turns").get
    keys = lacking_vectors(
        archive.db, TURNS, embedder.tag, "key > ?", [int(through) if tag == embedder.tag else 0]
    )
    done = embed_turns(archive, keys, deadline=deadline, progress=progress)
    if keys:
        reached = newest if done == len(keys) else keys[-1] - 1
        write_meta(archive.db, "embedded", f"{embedder.tag} {reached}")
    return done


def embed_turns(
    archive: Archive, keys: Sequence[int], *, deadline: float | None = None, progress: Progress | None = None
) -> int:
    """Embed some turns. If the model fails they stay findable by keyword, and the project says why."""
    if not (embedder := archive.project.embedder):
        return 0
    try:
        return embed_rows(archive.db, TURNS, embedder, keys, progress=progress, deadline=deadline)
    except EmbeddingError as error:
        archive.project.embedding_failed(error)
        return 0
