"""`ember doctor`."""

import click

from ember_core.cli.common import home, json_option
from ember_core.cli.output import print_json, say
from ember_core.doctor.finding import Finding
from ember_core.text.clean import counted

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command("doctor")
@json_option
def doctor(as_json: bool) -> None:
    """Check that Ember really works, and say how to fix what does not.

    Saves, embeds and recalls a memory in a scratch store, checks your store for damage, runs each
    installed hook and MCP command, and shows when each client last fired. Downloads the embedding model
    if it is missing. Exits 1 if it finds a fault.
    """
    from ember_core.doctor.diagnose import diagnose

    findings = diagnose(home(), download=True)
    faults = sum(finding.level == "fault" for finding in findings)
    if as_json:
        print_json([finding.report() for finding in findings])
    else:
        _show(findings)
        say(f"\n{counted(faults, 'fault')} found." if faults else "\nNo fault found.", bold=True)
    click.get_current_context().exit(1 if faults else 0)


def _show(findings: list[Finding]) -> None:
    width = max(len(finding.area) for finding in findings) + 2
    for finding in findings:
        say(finding.level.ljust(7), fg=_COLOURS[finding.level], nl=False)
        say(finding.area.ljust(width) + finding.message)
        if finding.fix:
            say(f"{'':{7 + width}}Fix: {finding.fix}")
