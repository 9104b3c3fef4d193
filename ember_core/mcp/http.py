"""The server over streamable HTTP, for `ember serve` to mount."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.types import ASGIApp

from ember_core.mcp.server import Service
from ember_core.text.times import DAY

SESSION_SECONDS = DAY


def http_app(
    home: str, folder: str, workspace: str | None = None
) -> tuple[ASGIApp, Callable[[], AbstractAsyncContextManager[None]]]:
    """The endpoint, and the lifespan to run it in. Whoever mounts it checks the token, Host and Origin."""
    # A client may sit idle for hours, and not all of them start a new session when theirs has expired.
    sessions = StreamableHTTPSessionManager(
        Service(home, folder, workspace=workspace).server(), session_idle_timeout=SESSION_SECONDS
    )
    return StreamableHTTPASGIApp(sessions), sessions.run
