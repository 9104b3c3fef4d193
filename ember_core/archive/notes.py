"""Notes, logs and documents that are added by hand."""

import json
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from ember_core.archive.read import find_session
from ember_core.archive.record import NOTE_TYPES, Draft, Heading, Session, mark_of
from ember_core.archive.store import Archive
from ember_core.archive.upkeep import embed_turns
from ember_core.archive.write import Tally, add_turns, label_session, session_key
from ember_core.errors import EmberError
from ember_core.memory.fields import checked, one_of
from ember_core.text.clean import clean
from ember_core.text.limits import check_limit
from ember_core.text.secrets import redact
from ember_core.text.times import now

MAX_NOTE = 10_000_000
PASSAGE = 1200  # characters in each of a long note's turns: about what one vector covers
EMBEDDED_AT_ONCE = 100  # passages; the worker embeds the rest of a longer note


def add_note(
    archive: Archive,
    text: str,
    *,
    type: str = "note",
    title: str | None = None,
    tags: Sequence[str] = (),
    agent: str | None = None,
) -> Session:
    """Store a text with its secrets redacted. The same text again only adds its title and tags."""
    check_limit("The text", len(text), MAX_NOTE)
    if not (text := redact(clean(text)).strip()):
        raise EmberError("There is no text to add.")
    kind, labels = one_of("type", type, NOTE_TYPES), checked(title=title, tags=tags, agent=agent)
    workspace = archive.project.workspace.id
    name = f"{kind}-{mark_of(workspace, text).hex()[:12]}"
    heading = Heading(workspace, name, labels["agent"], kind, labels["title"], tuple(labels["tags"]))
    at = now()  # part of each mark, since a note that was deleted may be added again on purpose
    drafts = [Draft(mark_of(name, at, n), "note", part, at, turn=n) for n, part in enumerate(passages(text))]
    with archive.db:
        if key := session_key(archive, heading):
            _relabel(archive, key, heading)
        add_turns(archive, heading, drafts, Tally())
    session = find_session(archive, name)
    rows = archive.db.execute("SELECT key FROM turns WHERE session = ? ORDER BY turn", (session.key,))
    embed_turns(archive, [key for (key,) in rows][:EMBEDDED_AT_ONCE])
    return session


def read_note(file: BinaryIO) -> str:
    """A file's text. A log may hold a few bytes that are not UTF-8, and they are replaced."""
    data = file.read(MAX_NOTE + 1)
    if len(data) > MAX_NOTE:
        raise EmberError(f"The text is longer than {MAX_NOTE:,} bytes. Shorten or split it.")
    if b"\0" in data[:1000]:
        raise EmberError("This is not UTF-8 text. Save the file as UTF-8.")
    return data.decode("utf-8-sig", "replace")


def passages(text: str) -> Iterator[str]:
    """The text in pieces of at most PASSAGE characters, cut at a paragraph, a line or a word if possible."""
    start = 0
    while start < len(text):
        end = start + PASSAGE
        if end < len(text):
            cuts = (text.rfind(gap, start + PASSAGE // 3, end) for gap in ("\n\n", "\n", ". ", "。", " "))
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        if piece := text[start:end].lstrip("\n").rstrip():
            yield piece
        start = end


def _relabel(archive: Archive, key: int, heading: Heading) -> None:
    title, tags = archive.db.execute("SELECT title, tags FROM sessions WHERE key = ?", (key,)).get
    merged = checked(tags=list({*json.loads(tags), *heading.tags}))["tags"]
    label_session(archive.db, key, heading.title or title, merged)
