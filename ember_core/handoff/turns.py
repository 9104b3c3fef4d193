"""Noting the end of a turn, and of a context. All of it is redacted first."""

from __future__ import annotations

from ember_core.text.fence import without_blocks
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session

_REPLY_READ, _REPLY_START, _REPLY_END = 60_000, 4000, 2000


def note_reply(session: Session, reply: str) -> None:
    """Note the end of a turn with its git evidence. Of a long reply the end is kept too: next steps are there."""
    from ember_core.handoff.work import work_of

    text = captured(without_blocks(reply), _REPLY_READ)
    if len(text) > _REPLY_START + _REPLY_END:
        text = _both_ends(text)
    session.note("stop", text=text, work=work_of(session))


def _both_ends(text: str) -> str:
    """A code block that the cut runs through is closed before it, or opened after it."""
    from ember_core.text.markdown import open_fence

    start = text[:_REPLY_START] + "…"
    pieces = (start, open_fence(start), open_fence(text[:-_REPLY_END]), text[-_REPLY_END:])
    return "\n".join(filter(None, pieces))


def note_checkpoint(session: Session) -> None:
    """Save what the session should be reminded of after its compaction."""
    from ember_core.handoff.story import Story

    stops = session.events("stop")
    changed = stops[-1].data["work"]["files"] if stops else []
    edited = [path for event in reversed(session.events("edit")) for path in event.data["paths"]]
    files = list(dict.fromkeys([*edited, *changed, *session.files_in_play()]))
    session.note("compact", checkpoint=Story(session).checkpoint(files))
