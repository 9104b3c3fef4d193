"""What each client tells, in its own way: its name, its session and its project's folders."""

import os
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from pydantic import BaseModel, Field, ValidationError

from ember_core.text.clean import one_line
from ember_core.text.limits import MAX_NAME
from ember_core.text.prompts import captured

ROOTS_SECONDS = 3.0  # a client that offers roots and does not answer is treated as having none
FIRST_WITHOUT_HANDSHAKE = "2026-07-28"
SELF_NAMED = {
    "claude-code": "claude",
    "claude-ai": "claude-desktop",
    "codex-mcp-client": "codex",
    "gemini-cli-mcp-client": "gemini",
    "cursor-vscode": "cursor",
    "visual studio code": "vscode",
}

Context = ServerRequestContext[Any, Any]


class CodexTurn(BaseModel):
    """Codex has no roots, but sends this with each call."""

    session_id: str | None = Field(default=None, pattern=r"^[\w-]{1,100}$")
    workspaces: dict[str, object] = {}


def client_name(context: Context, configured: str | None) -> str:
    """Ember's name for the client: from the server's set-up, or else from what it calls itself."""
    introduced = context.session.client_params
    name = one_line(captured(configured or (introduced.client_info.name if introduced else ""), MAX_NAME), 60)
    return SELF_NAMED.get(name.lower(), name or "mcp")


def session_id(context: Context, client: str) -> str | None:
    """The id that the client's hooks know its session by, if it tells."""
    started_by_claude = client == "claude" and not context.request
    return os.environ.get("CLAUDE_CODE_SESSION_ID") if started_by_claude else _codex_turn(context).session_id


async def roots(context: Context, params: types.InputResponseRequestParams) -> list[str] | None:
    """The client's folders. None if it must be sent `ask_in_reply`, after which it calls again."""
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return list(_codex_turn(context).workspaces)
    if context.protocol_version < FIRST_WITHOUT_HANDSHAKE:
        return _folders(await _ask_now(context))
    return None if params.input_responses is None else _folders(params.input_responses.get("roots"))


def ask_in_reply() -> types.InputRequiredResult:
    return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})


async def _ask_now(context: Context) -> types.ListRootsResult | None:
    try:
        return await context.session.send_request(
            types.ListRootsRequest(),
            types.ListRootsResult,
            request_read_timeout_seconds=ROOTS_SECONDS,
            metadata=ServerMessageMetadata(related_request_id=context.request_id),
        )
    except (MCPError, ValidationError):
        return None


def _folders(answer: object) -> list[str]:
    uris = (
        [urlsplit(str(root.uri)) for root in answer.roots]
        if isinstance(answer, types.ListRootsResult)
        else []
    )
    return [
        url2pathname(uri.path) for uri in uris if uri.scheme == "file" and uri.netloc in ("", "localhost")
    ]


def _codex_turn(context: Context) -> CodexTurn:
    try:
        return CodexTurn.model_validate((context.meta or {}).get("x-codex-turn-metadata", {}))
    except ValidationError:
        return CodexTurn()
