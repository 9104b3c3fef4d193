"""The server's secrets. Agents get one for /mcp; it opens nothing else, so it cannot approve."""

import os
import secrets
from dataclasses import dataclass, field

from ember_core.settings.paths import private_folder, read_text, write_text

AGENT_TOKEN_FILE = "mcp-token"


def new_token() -> str:
    return secrets.token_hex(24)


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


def agent_token(home: str, *, renew: bool = False) -> str:
    """The token for /mcp. It outlives the server, because clients keep it in their settings."""
    path = os.path.join(private_folder(home), AGENT_TOKEN_FILE)
    token = (read_text(path) or "").strip()
    if renew or not (token.isascii() and token.isalnum()):
        token = new_token()
        write_text(path, f"{token}\n")
    return token
