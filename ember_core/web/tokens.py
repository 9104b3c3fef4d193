"""The server's secrets. Agents get one for /mcp; it opens nothing else, so it cannot approve."""

import secrets
from dataclasses import dataclass, field

from ember_core.settings.agent_token import new_token


def matches(given: str | None, token: str | None) -> bool:
    return bool(given and token and secrets.compare_digest(given.encode("utf-8", "replace"), token.encode()))


@dataclass
class Tokens:
    agent: str
    # Never written to disk, where an agent could read it.
    page: str = field(default_factory=new_token)
    cookie: str = field(default_factory=new_token)
    # For the browser that we start: its command line is visible to other users, so this works once.
    ticket: str | None = field(default_factory=new_token)

    def redeem_ticket(self, given: str | None) -> bool:
        if is_valid := matches(given, self.ticket):
            self.ticket = None
        return is_valid
