"""What each client tells, in its own way: its name, its session and its project's folders."""

import os
import re
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote

from mcp import MCPError, types
from mcp.server import MCPMessage, OutgoingMiddleware, SendNext
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from pydantic import BaseModel, Field, ValidationError

from ember_core.text.clean import one_line
from ember_core.text.limits import MAX_NAME
from ember_core.text.prompts import captured
from ember_installers.clients import CLIENTS, calls_of

ROOTS_SECONDS = 3.0  # a client that offers roots and does not answer is treated as having none
FIRST_WITHOUT_HANDSHAKE = "2026-07-28"
_SELF_NAMED = {each.calls.own_name: name for name, each in CLIENTS.items() if each.calls.own_name}
# These are believed of any caller, since a server's set-up may give its client another name.
_FOLDERS_VARIABLES = [each.calls.folders_variable for each in CLIENTS.values() if each.calls.folders_variable]
_TURN_KEYS = [each.calls.turn_key for each in CLIENTS.values() if each.calls.turn_key]

Context = ServerRequestContext[Any, Any]


class Turn(BaseModel):
    """What a client without roots may send with each call."""

    session_id: str | None = Field(default=None, pattern=r"^[\w-]{1,100}$")
    workspaces: dict[str, object] = {}


def client_name(context: Context, configured: str | None) -> str:
    """Ember's name for the client: from the server's set-up, or else from what it calls itself."""
    introduced = context.session.client_params
    name = one_line(captured(configured or (introduced.client_info.name if introduced else ""), MAX_NAME), 60)
    return _SELF_NAMED.get(name.lower(), name or "mcp")


def session_id(context: Context, client: str) -> str | None:
    """The id that the client's hooks know its session by, if it tells."""
    variable = "" if context.request else calls_of(client).session_variable
    return os.environ.get(variable) if variable else _turn(context).session_id


async def roots(context: Context, params: types.InputResponseRequestParams) -> list[str] | None:
    """The client's folders. None if it must be sent `ask_in_reply`, after which it calls again."""
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return list(_turn(context).workspaces)
    if not asks_in_reply(context):
        return _folders(await _ask_now(context))
    return None if params.input_responses is None else _folders(params.input_responses.get("roots"))


def folders_in_environment(context: Context) -> list[str]:
    """An editor may start the server in the home folder, and name its open folders in a variable."""
    values = [] if context.request else [os.environ.get(name, "") for name in _FOLDERS_VARIABLES]
    return [folder for named in values for each in (named, *named.split(",")) if (folder := folder_of(each))]


def ask_in_reply() -> types.InputRequiredResult:
    return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})


def asks_in_reply(context: Context) -> bool:
    """Whether the protocol has a server put its questions in a result, after which the client calls again."""
    return context.protocol_version >= FIRST_WITHOUT_HANDSHAKE


def shows_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    asking = capabilities.elicitation if capabilities else None
    return asking is not None and (asking.form is not None or asking.url is None)


def ask_with_form(context: Context, form: types.ElicitRequest) -> types.InputRequiredResult:
    """The next call brings only the answers to this result, so the roots are asked for again."""
    capabilities = context.session.client_capabilities
    again = ask_in_reply().input_requests if capabilities and capabilities.roots is not None else None
    return types.InputRequiredResult(input_requests={**(again or {}), "form": form})


def answers_in(params: types.InputResponseRequestParams) -> dict[str, Any] | None:
    """What the user filled in, if this call follows a form."""
    responses = params.input_responses or {}
    return _filled_in(responses["form"]) if "form" in responses else None


async def ask_form(context: Context, form: types.ElicitRequest) -> dict[str, Any]:
    metadata = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        return _filled_in(await context.session.send_request(form, types.ElicitResult, metadata=metadata))
    except (MCPError, ValidationError):
        return {}


def _filled_in(answer: object) -> dict[str, Any]:
    return (
        (answer.content or {}) if isinstance(answer, types.ElicitResult) and answer.action == "accept" else {}
    )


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
    """The folders in an answer that has passed `mend_roots`."""
    found = answer.roots if isinstance(answer, types.ListRootsResult) else []
    return [unquote(str(root.uri).removeprefix("file:///")) for root in found]


async def mend_roots(ctx: Context, call_next: CallNext) -> HandlerResult:
    """Middleware. The SDK would refuse a whole answer for one root that is no `file:` address."""
    params = ctx.params or {}
    if isinstance(answers := params.get("inputResponses"), dict) and "roots" in answers:
        mended = {**answers, "roots": _mended(answers["roots"])}
        ctx = replace(ctx, params={**params, "inputResponses": mended})
    return await OutgoingMiddleware(_mend_answer)(ctx, call_next)


async def _mend_answer(message: MCPMessage[Context], send: SendNext) -> dict[str, Any]:
    answer = await send(message)
    return _mended(answer) if message.method == "roots/list" else answer


def _mended(answer: object) -> dict[str, Any]:
    """Each folder goes in as one escaped name, which no parser of addresses can alter."""
    listed = answer.get("roots") if isinstance(answer, dict) else None
    addresses = (
        [root.get("uri") for root in listed if isinstance(root, dict)] if isinstance(listed, list) else []
    )
    folders = [folder_of(address) for address in addresses if isinstance(address, str)]
    return {
        "roots": [
            {"uri": f"file:///{quote(folder, safe='', errors='replace')}"} for folder in folders if folder
        ]
    }


def folder_of(address: str, *, windows: bool = os.name == "nt") -> str | None:
    """The folder that a root names, if it can be on this machine.

    Cursor sends a bare path. VS Code sends `file:///c%3A/shop`, `file://server/share`, and for a server that it
    has started in WSL, a container or over SSH, `vscode-remote://HOST/path`.
    """
    path = address
    if found := re.fullmatch(r"(file|vscode-remote):(?://([^/]*))?(.*)", address, re.I | re.S):
        host, path = unquote(found[2] or ""), unquote(found[3])
        if re.fullmatch(r"[a-z]:", host, re.I):
            path = host + path
        elif found[1].lower() == "file" and host.lower() not in ("", "localhost"):
            if not windows:
                return None
            path = f"//{host}{path}"
    folder = PureWindowsPath(re.sub(r"^/(?=[a-zA-Z]:)", "", path)) if windows else PurePosixPath(path)
    return str(folder) if folder.is_absolute() and "\0" not in path else None


def _turn(context: Context) -> Turn:
    sent = (value for key, value in (context.meta or {}).items() if key in _TURN_KEYS)
    try:
        return Turn.model_validate(next(sent, {}))
    except ValidationError:
        return Turn()
