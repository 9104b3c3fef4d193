"""`ember mcp`."""

import os
import signal
import sys

import click

from ember_core.cli.common import Options, home
from ember_core.cli.output import warn
from ember_core.mcp.pipes import claim_pipes


@click.command("mcp")
@click.option("--client", metavar="NAME", help="The client that starts it, recorded with what it saves.")
@click.option("--workspace", metavar="NAME", help="Use this workspace, wherever the client is.")
@click.pass_obj
def mcp(options: Options, client: str | None, workspace: str | None) -> None:
    """Serve Ember's tools to an agent over MCP, on stdin and stdout.

    A client starts this itself, once `ember install-mcp` has registered it. It ends when stdin does.
    For MCP over HTTP, see `ember serve`.
    """
    if sys.stdin.isatty():
        warn("Waiting for MCP requests on stdin. `ember install-mcp` adds this server to your agents.")
    # Python's own handler would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    pipes = claim_pipes()
    from ember_core.mcp.server import Service
    from ember_core.mcp.stdio import serve_stdio

    serve_stdio(Service(home(), os.getcwd(), client, workspace or options.workspace), *pipes)
