"""Who is writing."""

from __future__ import annotations

import os

from ember_core.text.limits import MAX_NAME
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Source = Literal["user", "agent", "hook", "dream", "import", "team"]


class Author:
    """Who is writing: a memory's `source`, and the agent and session behind it."""

    def __init__(self, source: Source, agent: str | None = None, session: str | None = None) -> None:
        self.source, self.agent, self.session = source, agent, session

    @property
    def is_person(self) -> bool:
        return self.source == "user"


def agent_name(client: str) -> str:
    """The name to record as provenance: `EMBER_AGENT`, else the client's."""
    return " ".join(captured(os.environ.get("EMBER_AGENT", ""), MAX_NAME).split()) or client
