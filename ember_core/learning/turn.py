"""What has happened in a live session since the user last spoke."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session


def read_outside(session: Session) -> bool:
    """Whether this turn has read the web, an issue tracker or another MCP server."""
    events = session.events("prompt", "outside")
    return bool(events) and events[-1].kind == "outside"
