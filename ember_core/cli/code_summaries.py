"""`ember code`: browsing the tree, and the summaries that agents write for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ember_core.cli.code_common import index_command, limit_option, path_option, typed_path, wants_json
from ember_core.cli.common import json_option, person, read_stdin
from ember_core.cli.output import print_json, say, warn
from ember_core.code import render
from ember_core.errors import EmberError
from ember_core.text.clean import counted

if TYPE_CHECKING:
    from ember_core.code import views
    from ember_core.code.index import CodeIndex

MAX_PIPED_BYTES = 32 * 2**20


@index_command("tree", render.tree)
@click.argument("address", required=False, metavar="[PATH[::NAME]]")
@click.option("--depth", type=click.IntRange(0), default=2, show_default=True, help="How many levels.")
def tree_(index: CodeIndex, address: str | None, depth: int) -> views.Branch:
    """Show folders, files and definitions with their summaries."""
    from ember_core.code.browse import tree

    return tree(index, typed_path(index, address), depth=depth)


@index_command("cat", render.source)
@click.argument("address", metavar="PATH[::NAME]")
def cat_(index: CodeIndex, address: str) -> views.BranchWithText:
    """Show a file or a definition with its summary and description."""
    from ember_core.code.browse import cat

    return cat(index, typed_path(index, address) or address)


@index_command("next", str)
@limit_option(10, "nodes")
@path_option
@click.option(
    "--budget",
    type=click.IntRange(0),
    metavar="TOKENS",
    help="Stop when the summaries of this path, with those that exist, have cost this much.",
)
@click.option("--estimate", is_flag=True, help="Show only what the missing summaries would cost.")
def next_(index: CodeIndex, limit: int, path: str | None, budget: int | None, estimate: bool) -> object:
    """Hand out code that lacks a summary, the most used files first."""
    from ember_core.code.summaries import Work

    work = Work(index, typed_path(index, path))
    if estimate:
        return vars(work.estimate) if wants_json() else work.estimate.sentence()
    nodes = work.next_nodes(limit, budget)
    if work.estimate.nodes and not nodes:
        index.note("The budget is spent.")
    index.note(work.estimate.sentence())
    return nodes if wants_json() else render.pending(nodes)


def _outcome(report: views.Described) -> str:
    return f"Saved {counted(report['saved'], 'summary', 'summaries')}; {report['remaining']:,} to go."


@index_command("describe", _outcome)
@click.option("--stdin", is_flag=True, help="Read the summaries from standard input.")
def describe_(index: CodeIndex, stdin: bool) -> views.Described:
    """Save the summaries that an agent wrote.

    They are a JSON array of `id`, `summary` and optionally `description`.
    An id whose code has changed is refused. If all are refused, the command fails.
    """
    import json

    from ember_core.code.summaries import describe

    if not stdin:
        raise click.UsageError("Pipe the JSON array in, and pass --stdin.")
    try:
        entries = json.loads(read_stdin(MAX_PIPED_BYTES))
    except (ValueError, RecursionError) as error:
        raise EmberError(f"The input is not a JSON array ({error}). Nothing was saved.") from None
    report = describe(index, entries, person().agent)
    for each in report["refused"]:
        warn(f"Refused {each['id']}: {each['reason']}")
    if report["refused"] and not report["saved"]:
        raise EmberError("No summary was saved.")
    return report


@click.command("bootstrap")
@json_option
def bootstrap_(as_json: bool) -> None:
    """Print the instructions for AGENTS.md."""
    from ember_core.code.summaries import INSTRUCTIONS

    if as_json:
        print_json({"instructions": INSTRUCTIONS})
    else:
        say(INSTRUCTIONS.rstrip())


COMMANDS = [tree_, cat_, next_, describe_, bootstrap_]
