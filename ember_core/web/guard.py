"""What every request passes first: Host, Origin and token checks. Every response gains security headers."""

from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ember_core.web.tokens import Tokens, matches

MCP_PATH = "/mcp"
LOCAL_NAMES = ("127.0.0.1", "localhost")
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
LOCKED = "Ember is locked. Open the link that `ember serve` printed; it is new at every start."
NO_AGENT_TOKEN = (
    "Send the token that `ember serve` prints for agents, as `Authorization: Bearer` or `?token=`."
)


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens, port: int) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in LOCAL_NAMES}
        self._cookie = f"ember-{port}"  # browsers share cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        app = self._intercept(HTTPConnection(scope)) or self._app
        return await app(scope, receive, send_secured)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that goes no further."""
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if host not in self._hosts:
            return _refuse(path, 421, "Ember answers only at 127.0.0.1 and localhost.")
        if _from_another_site(request, host):
            return _refuse(path, 403, "Ember does not answer requests from other sites.")
        in_link = request.query_params.get("token")
        if path == MCP_PATH:
            allowed = matches(_bearer(request) or in_link, self._tokens.agent)
            return None if allowed else _refuse(path, 401, NO_AGENT_TOKEN)
        if path == "/" and self._tokens.redeem(in_link):
            return self._trade_for_cookie(request)
        allowed = matches(_bearer(request) or request.cookies.get(self._cookie), self._tokens.page)
        return None if allowed else _refuse(path, 401, LOCKED)

    def _trade_for_cookie(self, request: HTTPConnection) -> Response:
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        response = RedirectResponse(f"/?{rest}" if rest else "/", 303)
        response.set_cookie(self._cookie, self._tokens.page, httponly=True, samesite="lax")
        return response


def _from_another_site(request: HTTPConnection, host: str) -> bool:
    """Another port of this machine is another site. It may link to the page, and do nothing else."""
    headers = request.headers
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return True
    follows_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not follows_link


def _bearer(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _refuse(path: str, status: int, message: str) -> Response:
    return PlainTextResponse(message, status) if path == "/" else JSONResponse({"error": message}, status)
