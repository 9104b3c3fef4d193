"""The token with which agents reach /mcp. It outlives the server, since clients keep it in their settings."""

import os
import secrets

from ember_core.settings.paths import private_folder, read_text, write_text

TOKEN_FILE = "mcp-token"


def new_token() -> str:
    return secrets.token_hex(24)


def kept_token(home: str) -> str | None:
    token = (read_text(os.path.join(home, TOKEN_FILE)) or "").strip()
    return token if token.isascii() and token.isalnum() else None


def agent_token(home: str, *, renew: bool = False) -> str:
    """The kept token, or else a new one."""
    if renew or not (token := kept_token(home)):
        token = new_token()
        write_text(os.path.join(private_folder(home), TOKEN_FILE), f"{token}\n")
    return token
