"""What every request passes first: Host, Origin and token checks. Every response gains security headers."""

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
    """The page's link is traded for a cookie, which reads. A write also needs the link's token as a header.

    That is because a browser hands its cookies to every port of a host, an agent's test server included.
    """

    def __init__(self, app: ASGIApp, tokens: Tokens, port: int) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in LOCAL_NAMES}
        self._cookie = f"ember-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, added = HTTPConnection(scope), dict(SECURITY_HEADERS)
        answer = self._intercept(request)
        if not answer and _link_token(request) is not None:
            added["Set-Cookie"] = f"{self._cookie}={self._tokens.cookie}; Path=/; HttpOnly; SameSite=Lax"

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(added)
            await send(message)

        return await (answer or self._app)(scope, receive, send_secured)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that goes no further."""
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if host not in self._hosts:
            return _refuse(path, 421, "Ember answers only at 127.0.0.1 and localhost.")
        if _from_another_site(request, host):
            return _refuse(path, 403, "Ember does not answer requests from other sites.")
        if path == MCP_PATH:
            allowed = matches(_bearer(request) or request.query_params.get("token"), self._tokens.agent)
            return None if allowed else _refuse(path, 401, NO_AGENT_TOKEN)
        if self._tokens.redeem_ticket(_link_token(request)):
            return RedirectResponse(f"/?token={self._tokens.page}", 303)
        return None if self._is_person(request) else _refuse(path, 401, LOCKED)

    def _is_person(self, request: HTTPConnection) -> bool:
        if (in_link := _link_token(request)) is not None:
            return matches(in_link, self._tokens.page)
        reads = request.scope["method"] in ("GET", "HEAD")
        has_cookie = matches(request.cookies.get(self._cookie), self._tokens.cookie)
        return (reads and has_cookie) or matches(_bearer(request), self._tokens.page)


def _link_token(request: HTTPConnection) -> str | None:
    return request.query_params.get("token") if request.scope["path"] == "/" else None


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
