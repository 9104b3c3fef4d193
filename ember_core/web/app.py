"""The whole site: the page, its API, and the agents' MCP endpoint, behind one guard."""

import mimetypes
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ember_core.web import activity, archive, code, home, memories
from ember_core.web.endpoints import Endpoints, Site, route
from ember_core.web.guard import MCP_PATH, Guard
from ember_core.web.indexing import Indexing
from ember_core.web.instructions import Instructions
from ember_core.web.tokens import Tokens

STATIC = Path(__file__).with_name("static")


def endpoints(site: Site) -> Endpoints:
    """Every route of the API."""
    fixed = home.ENDPOINTS | memories.ENDPOINTS | activity.ENDPOINTS | archive.ENDPOINTS | code.ENDPOINTS
    return fixed | Indexing(site).endpoints | Instructions().endpoints


def create_app(
    site: Site,
    tokens: Tokens,
    port: int,
    mcp: ASGIApp,
    mcp_lifespan: Callable[[], AbstractAsyncContextManager[None]],
) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry often says text/plain
    routes = [
        Route(MCP_PATH, mcp),
        *(route(site, name, handler) for name, handler in endpoints(site).items()),
        Mount("/", StaticFiles(directory=STATIC, html=True)),
    ]
    app = Starlette(routes=routes, lifespan=lambda _: mcp_lifespan())
    return Guard(app, tokens, port)
