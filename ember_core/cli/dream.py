"""`ember dream` and `ember usage`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ember_core.cli.common import Function, home, json_option, person, project_command
from ember_core.cli.output import print_json, progress, say, table, warn
from ember_core.errors import EmberError
from ember_core.project.project import open_project
from ember_core.text.clean import counted, one_line
from ember_core.text.times import age, parse_time

if TYPE_CHECKING:
    from ember_core.dream.log import Entry, PhaseResult
    from ember_core.llm.ledger import DayOfCalls
    from ember_core.project.project import Project

MAX_LISTED = 10_000
LOOKED_BACK = 20
TEXT_BYTES = 300


def _limit_option(default: int, what: str) -> Callable[[Function], Function]:
    amount = click.IntRange(1, MAX_LISTED)
    return click.option("--limit", type=amount, default=default, show_default=True, help=f"The most {what}.")


@click.group(invoke_without_command=True)
@click.option("--dry-run", is_flag=True, help="Show what would change. Nothing does, and no model is called.")
@click.option("--phase", "phases", multiple=True, metavar="NAME", help="Run only this phase. Repeatable.")
@json_option
@click.pass_context
def dream(context: click.Context, dry_run: bool, phases: tuple[str, ...], as_json: bool) -> None:
    """Run the dream cycle now, and show what it did.

    It runs by itself after each session, for every workspace: it archives transcripts, checks memories
    against the code, flags conflicts, and proposes what is worth keeping.
    """
    if context.invoked_subcommand:
        if dry_run or phases or as_json:
            raise click.UsageError("The options before the subcommand are for running a cycle.")
        return
    from ember_core.dream import cycle

    only = _known(phases)
    with progress("Dreaming") as advance:
        entry = cycle.dream(home(), only=only, dry_run=dry_run, announce=warn, progress=advance)
    failed = [phase["name"] for phase in entry["phases"] if phase["state"] == "failed"]
    if as_json:
        print_json(entry)
    else:
        _show_cycle(entry, dry_run=dry_run, every_phase=bool(phases))
        say(_next_steps(entry, dry_run), dim=True)
        if not (dry_run or phases or failed or entry["changed"] or entry["linked"]):
            _show_last_change()
    if failed:
        raise EmberError(f"{counted(len(failed), 'phase')} failed: {', '.join(failed)}. The others ran.")


def _known(typed: tuple[str, ...]) -> list[str]:
    from ember_core.dream.phases import PHASES
    from ember_core.settings.dream import phase_names

    names = [phase.name for phase in PHASES]
    wanted = phase_names(" ".join(typed))
    if typed and not (wanted and set(wanted) <= set(names)):
        raise click.BadParameter(f"Use one of: {', '.join(names)}.", param_hint="--phase")
    return wanted


def _show_cycle(entry: Entry, *, dry_run: bool = False, every_phase: bool = False) -> None:
    name = "Dry run" if dry_run else f"Cycle {entry['id']}, {age(parse_time(entry['time']))}"
    say(f"{name}, {entry['seconds']:.1f} s{' (undone)' * entry['undone']}", bold=True)
    shown = [
        p for p in entry["phases"] if every_phase or p["counts"] or p["state"] in ("failed", "unfinished")
    ]
    if shown:
        table(["Phase", "Result"], [(phase["name"], _result(phase)) for phase in shown])
    else:
        say("Nothing new.")
    if entry["changes"]:
        say()
        rows = [
            (c["action"], c["id"][:8], c["status"], c["workspace"], c["content"]) for c in entry["changes"]
        ]
        hidden = 1 if dry_run else None  # a dry run's ids name nothing
        columns = [at for at in range(5) if at != hidden]
        headers = ("Change", "Id", "Now", "Workspace", "Memory")
        table([headers[at] for at in columns], [[row[at] for at in columns] for row in rows])
        if more := entry["changed"] - len(rows):
            say(f"… and {more:,} more.")


def _show_last_change() -> None:
    """The worker has usually been first, and what it did is what one has come to see."""
    from ember_core.dream.log import cycles

    with open_project(home()) as project:
        changing = [entry for entry in cycles(project, LOOKED_BACK) if entry["changed"] or entry["linked"]]
    if changing:
        say("\nThe last cycle that changed something:")
        _show_cycle(changing[0])


def _result(phase: PhaseResult) -> str:
    counts = ", ".join(f"{label.replace('_', ' ')}: {number:,}" for label, number in phase["counts"].items())
    state = {"done": "", "unfinished": "out of time; the next cycle goes on"}.get(
        phase["state"], phase["state"]
    )
    return ". ".join(filter(None, [counts, state, phase["note"]])) or "nothing new"


def _next_steps(entry: Entry, dry_run: bool) -> str:
    if dry_run:
        return "Nothing was changed. A dry run reads no new transcript and calls no model."
    counts = {label for phase in entry["phases"] for label in phase["counts"]}
    steps = {
        "`ember learned` lists the lessons.": "learned" in counts,
        "`ember review` shows the proposals.": "proposed" in counts,
        "`ember dream conflicts` shows the flags.": counts & {"duplicates", "contradictions"},
        "`ember dream undo` takes the cycle back.": entry["changed"] or entry["linked"],
    }
    return (
        " ".join(step for step, applies in steps.items() if applies) or "`ember dream log` shows past cycles."
    )


@project_command("log", group=dream)
@_limit_option(5, "cycles to show")
def show_log(project: Project, limit: int, as_json: bool) -> None:
    """Show what the last cycles did, newest first."""
    from ember_core.dream.log import cycles

    entries = cycles(project, limit)
    if as_json:
        return print_json(entries)
    for number, entry in enumerate(entries):
        if number:
            say()
        _show_cycle(entry)
    return (
        None if entries else say("No cycle has run yet. One runs after each session, or with `ember dream`.")
    )


@project_command("undo", group=dream)
@click.argument("cycle", required=False)
def undo(project: Project, cycle: str | None, as_json: bool) -> None:
    """Take back a cycle: by default, the last that changed a memory.

    Its proposals are withdrawn, its links and flags removed, and what it archived comes back.
    """
    from ember_core.dream.log import undo_cycle

    result = undo_cycle(project, person(), cycle)
    if as_json:
        return print_json(result)
    kept = f" Kept {result['kept']:,} that you have reviewed or changed since." if result["kept"] else ""
    return say(f"Took back {counted(result['undone'], 'change')} of cycle {result['id']}.{kept}")


@project_command("conflicts", group=dream)
@_limit_option(20, "pairs to show")
def conflicts(project: Project, limit: int, as_json: bool) -> None:
    """List the pairs of memories that may contradict or repeat each other."""
    from ember_core.dream.flags import open_flags

    flags = open_flags(project, limit)
    if as_json:
        return print_json([flag.report() for flag in flags])
    for flag in flags:
        say(f"Likely {flag.kind}: {flag.reason}", bold=True)
        for memory in (flag.older, flag.newer):
            say(f"  {memory.short_id}  {age(memory.created_at)}  {one_line(memory.text, TEXT_BYTES)}")
    hint = "`ember forget ID` retires one of a pair, and `ember dream dismiss ID ID` keeps both."
    return say(hint if flags else "Nothing is flagged.", dim=bool(flags))


@project_command("dismiss", group=dream)
@click.argument("ids", nargs=2, metavar="ID ID")
def dismiss(project: Project, ids: tuple[str, str], as_json: bool) -> None:
    """Keep both memories of a flagged pair, and stop listing it."""
    from ember_core.dream import flags

    flags.dismiss(project, person(), *ids)
    return print_json({"dismissed": ids}) if as_json else say("Both are kept. The pair is no longer flagged.")


@dream.command("phases")
@json_option
def list_phases(as_json: bool) -> None:
    """List the phases of a cycle, in order."""
    from ember_core.dream.phases import PHASES

    rows = [phase.report() for phase in PHASES]
    if as_json:
        return print_json(rows)
    cells = [(r["name"], f"{r['seconds']} s", "yes" * r["uses_model"], r["summary"]) for r in rows]
    return table(["Phase", "Limit", "Model", "What it does"], cells)


@project_command("usage")
@click.option(
    "--days", type=click.IntRange(1, 400), default=30, show_default=True, help="How far back to go."
)
def usage(project: Project, days: int, as_json: bool) -> None:
    """Show the calls that Ember has made to a language model, and the caps on them."""
    from ember_core.llm import ledger

    report = ledger.usage(project.db, project.settings, days)
    if as_json:
        return print_json(report)
    if report["provider"] == "none":
        say("No model is switched on, so Ember calls none.")
    else:
        used = f"{report['calls_today']:,} of {counted(report['calls_per_day'], 'call')} in the last 24 hours"
        say(f"{report['provider']}: {used}, each of at most {report['max_input_bytes']:,} bytes.")
    if report["calls"]:
        headers = ["Day (UTC)", "Purpose", "Model", "Calls", "Failed", "Tokens in", "Tokens out", "Cost"]
        table(headers, map(_usage_row, report["calls"]))
        say("~ marks an estimate: tokens from the size of the text, cost as the client reckons it.", dim=True)
    return None


def _usage_row(row: DayOfCalls) -> list[object]:
    tokens = [
        f"{'~' * row['tokens_estimated']}{number:,}" for number in (row["input_tokens"], row["output_tokens"])
    ]
    cost = "unknown" if row["estimated_cost_usd"] is None else f"~${row['estimated_cost_usd']:.4f}"
    model = f"{row['provider']} {row['model']}"
    return [row["day"], row["purpose"], model, row["calls"], row["failed"], *tokens, cost]
