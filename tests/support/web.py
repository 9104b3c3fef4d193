"""Requests to Ember's server, with full control of the headers."""

import http.client
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from ember_core.mcp.http import http_app
from ember_core.settings.agent_token import agent_token
from ember_core.web.app import create_app
from ember_core.web.endpoints import Site
from ember_core.web.server import listen, server_for
from ember_core.web.tokens import Tokens


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def send(port, method, path, body=None, **headers):
    """Keywords are headers, with `_` for `-`. A body that is not bytes is sent as JSON."""
    if body is not None and not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"Content_Type": "application/json", **headers}
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=90)
    try:
        connection.request(
            method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


class Web:
    """The page's API, called as the person."""

    def __init__(self, port, tokens):
        self.port, self.tokens = port, tokens
        self.link = f"http://127.0.0.1:{port}/?token={tokens.page}"

    def send(self, method, path, body=None, **headers):
        return send(
            self.port, method, path, body, **{"Authorization": f"Bearer {self.tokens.page}", **headers}
        )

    def get(self, route, /, *, code=200, **query):
        return self._checked(self.send("GET", f"/api/{route}?{urlencode(query)}"), code)

    def post(self, route, /, *, code=200, **body):
        return self._checked(self.send("POST", f"/api/{route}", body), code)

    def contents(self, **query):
        return [memory["content"] for memory in self.get("memories", **query)["items"]]

    @staticmethod
    def _checked(reply, code):
        assert reply.status == code, reply.text
        return reply.json


@contextmanager
def site_of(project):
    """The whole site, on a thread of this process."""
    site, tokens = Site(project.home, project.checkout.root), Tokens(agent_token(project.home))
    with listen(0) as listener:
        port = listener.getsockname()[1]
        server = server_for(create_app(site, tokens, port, *http_app(site.home, site.folder)))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        client = Web(port, tokens)
        try:
            client.send("GET", "/")
            yield client
        finally:
            server.should_exit = True
            thread.join()
