"""`ember serve`."""

import os
import sys
import threading

import click

from ember_core.cli.common import Options, home, json_option
from ember_core.cli.output import as_json_text, say, warn

DEFAULT_PORT = 4317


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="The port on 127.0.0.1. 0 takes any free one.",
)
@click.option("--no-open", is_flag=True, help="Print the link, and do not open a browser.")
@click.option("--new-token", is_flag=True, help="Replace the agents' token; the old one stops working.")
@click.option("--workspace", metavar="NAME", help="Start in this workspace.")
@json_option
@click.pass_obj
def serve(
    options: Options, port: int, no_open: bool, new_token: bool, workspace: str | None, as_json: bool
) -> None:
    """Open the web page, and serve MCP over HTTP, until Ctrl-C.

    The page shows what was learned and what agents were told, with the inbox, the archive and the code.
    Only this machine can connect. The page's link is new at every start; the agents' token is kept, and
    opens nothing but /mcp.
    """
    from ember_core.mcp.http import http_app
    from ember_core.settings.agent_token import agent_token
    from ember_core.web.app import create_app
    from ember_core.web.endpoints import Site
    from ember_core.web.guard import MCP_PATH
    from ember_core.web.server import listen, run
    from ember_core.web.tokens import Tokens

    site = Site(home(), os.getcwd(), workspace or options.workspace)
    with listen(port) as listener:
        with site.open() as project:
            project.prepare_embedder(download=True)
            if not project.embedder:
                warn(f"Search is by keyword only. {project.keyword_only}")
        host, port = listener.getsockname()
        address, tokens = f"http://{host}:{port}", Tokens(agent_token(site.home, renew=new_token))
        app = create_app(site, tokens, port, *http_app(site.home, site.folder, site.workspace))
        link, mcp_url = f"{address}/?token={tokens.page}", address + MCP_PATH
        if as_json:
            say(as_json_text({"url": link, "mcp_url": mcp_url, "mcp_token": tokens.agent}))
        else:
            _announce(link, mcp_url, tokens.agent)
        if not (no_open or as_json) and sys.stdout.isatty():
            _open_browser(f"{address}/?token={tokens.ticket}")
        run(app, listener)


def _announce(link: str, mcp_url: str, token: str) -> None:
    say("Ember's page (keep this link from your agents, since it can approve memories):")
    say(f"  {link}", bold=True)
    say("\nFor an agent not set up by `ember install-hooks`, Ember's tools over HTTP, while this runs:")
    header = f"Authorization: Bearer {token}"
    say(f'  claude mcp add --scope user --transport http ember {mcp_url} --header "{header}"')
    say(f'  codex mcp add ember --url "{mcp_url}?token={token}"')
    say("\nCtrl-C stops it.")


def _open_browser(link: str) -> None:
    import webbrowser

    # Without a display, webbrowser would start a text browser in this terminal.
    if sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
