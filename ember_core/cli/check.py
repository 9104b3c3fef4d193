"""`ember check`."""

import click

from ember_core.cli.common import json_option
from ember_core.cli.output import print_json, say, warn
from ember_core.errors import EmberError
from ember_core.git.checkout import find_checkout
from ember_core.text.clean import counted, listed


@click.command("check")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@json_option
def check(files: tuple[str, ...], as_json: bool) -> None:
    """Find the outdated lines in CLAUDE.md, AGENTS.md and the like.

    A line is outdated when a path, name, flag, task or dependency that it tells the reader to use has left
    the repository. Without FILE, checks all instruction files, rules, skills and the clients' own memory
    files. Needs only git. Exits 1 if a line is outdated. To silence one, add <!-- ember:ignore --> to it.
    """
    from ember_core.freshness.instructions import check_instructions

    checkout = find_checkout(".")
    if not checkout.is_git:
        raise EmberError(
            "This needs git's history to know what each line referred to. Run it in a repository."
        )
    report = check_instructions(checkout, files)
    unchecked = [f"{file}:{line}" for file, line in report.unchecked]
    if as_json:
        outdated = [
            {name: value for name, value in line.items() if name != "path"} for line in report.outdated
        ]
        print_json({"files": report.files, "outdated": outdated, "unchecked": unchecked})
    else:
        for line in report.outdated:
            say(f"{line['file']}:{line['line']}: {line['reason']}")
        if not report.files:
            warn("There is no instruction file here, such as CLAUDE.md or AGENTS.md.")
        elif not report.outdated:
            warn(f"No outdated line found in {counted(len(report.files), 'file')}.")
    if unchecked:
        warn(
            f"This clone is shallow, so {counted(len(unchecked), 'line')} could not be checked:"
            f" {listed(unchecked, 5)}. Run `git fetch --unshallow`, or in CI set `fetch-depth: 0`."
        )
    click.get_current_context().exit(1 if report.outdated else 0)
