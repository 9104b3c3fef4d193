"""The SDK's own client, connected to Ember's MCP server, for tests that do not want to be async."""

import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

from ember_core.mcp.server import Service

PROTOCOLS = {"old": "legacy", "new": "2026-07-28"}


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def ask(self, method, *arguments, **options):
        """Call any method of the SDK's client."""
        return self._portal.call(partial(getattr(self.client, method), *arguments, **options))

    def __call__(self, tool, **arguments):
        """The text of a call that must succeed."""
        return self._text(tool, arguments, fails=False)

    def refused(self, tool, **arguments):
        """The text of a call that must fail."""
        return self._text(tool, arguments, fails=True)

    def remember(self, content, **arguments):
        """Save a memory, and return its id."""
        return self("memory_remember", content=content, **arguments).split()[1]

    def _text(self, tool, arguments, fails):
        result = self.ask("call_tool", tool, arguments)
        [block] = result.content
        assert result.is_error == fails, block.text
        assert result.structured_content is None
        return block.text


def stdio_command(*options):
    """The command that the installer registers."""
    return [sys.executable, "-I", "-m", "ember_core", "--home", os.environ["EMBER_HOME"], "mcp", *options]


def over_stdio(*options):
    program, *arguments = stdio_command(*options)
    return StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=os.getcwd())


def in_process(client=None, folder=None, workspace=None):
    return Service(os.environ["EMBER_HOME"], str(folder or os.getcwd()), client, workspace).server()


@contextmanager
def connected(target, protocol="old", roots=None, name="test", person=None):
    """An `Agent`. `target` is a URL, `over_stdio()` or `in_process()`; `roots` are folders or addresses."""

    async def list_roots(context):
        uris = [root.as_uri() if isinstance(root, Path) else root for root in roots]
        return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in uris])

    client = Client(
        target,
        mode=PROTOCOLS[protocol],
        list_roots_callback=None if roots is None else list_roots,
        elicitation_callback=person,
        client_info=types.Implementation(name=name, version="1"),
        read_timeout_seconds=120,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
