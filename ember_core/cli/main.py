"""The `ember` command: the table of subcommands, and the one place where failures become messages."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from ember_core import __version__
from ember_core.cli.common import Options, home
from ember_core.cli.output import warn

# Area, then module of this package, then its commands. A module is imported when one of them is run.
AREAS = {
    "Set-up": {
        "setup": "setup",
        "install": "install-hooks install-mcp",
        "demo": "demo",
        "check": "check",
        "doctor": "doctor",
        "status": "status detect config pause resume",
    },
    "Memories": {
        "remember": "remember",
        "learned": "learned",
        "recall": "recall",
        "browse": "list show",
        "revise": "edit supersede forget link undo",
    },
    "Review": {"inbox": "review", "review": "proposals approve reject refresh confirm log"},
    "Data": {
        "exchange": "import export",
        "history": "import-history",
        "backup": "backup restore",
        "share": "share",
        "sync": "sync",
        "workspaces": "workspaces",
    },
    "Archive, dream and code": {"archive": "archive", "dream": "dream usage", "code": "code"},
    "Servers": {"mcp": "mcp", "serve": "serve"},
}
MODULES = {
    name: module for area in AREAS.values() for module, names in area.items() for name in names.split()
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        defined = vars(import_module(f"ember_core.cli.{MODULES[cmd_name]}")).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in AREAS.items():
            commands = {name: self.get_command(ctx, name) for name in " ".join(modules.values()).split()}
            rows = [(name.ljust(14), c.get_short_help_str(90)) for name, c in commands.items() if c]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from ember_core.store.log import describe_failure

            warn(f"Error: {describe_failure(home(), 'cli', error)}")
            ctx.exit(1)


@click.group(
    "ember", cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.option(
    "--home",
    "folder",
    metavar="FOLDER",
    help="The data folder. The default is EMBER_HOME, or the platform's.",
)
@click.option("--workspace", metavar="NAME", help="Use this workspace instead of the current folder's.")
@click.version_option(__version__, message="ember %(version)s")
@click.pass_context
def cli(ctx: click.Context, folder: str | None, workspace: str | None) -> None:
    """Local memory for coding agents, checked against the code.

    New here? `ember demo` shows the whole loop, and `ember setup` switches it on.
    """
    ctx.obj = Options(folder, workspace)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace")
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    try:
        cli(prog_name="ember", windows_expand_args=False)
    finally:
        gc.freeze()  # a last collection at exit would cost a short command a tenth of its time
    sys.exit(0)
