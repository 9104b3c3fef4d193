"""`ember proposals`, `approve`, `reject`, `refresh`, `confirm` and `log`."""

import click

from ember_core.cli.common import id_arguments, person, project_command
from ember_core.cli.options import choice, limit_option
from ember_core.cli.output import print_json, say, warn
from ember_core.cli.present import memory_table, newest, report
from ember_core.exchange.notes import follow_notes
from ember_core.exchange.team import check_shared, sync_shared
from ember_core.memory import review, revise
from ember_core.memory.record import STATUSES, Memory
from ember_core.memory.refresh import refresh
from ember_core.memory.shared_folder import for_the_author
from ember_core.memory.verdicts import list_memories
from ember_core.project.project import Project
from ember_core.reports.overview import served_log
from ember_core.text.clean import counted

_NOTHING = "Nothing waits for review."

all_option = click.option("--all", "everything", is_flag=True, help="Every proposal that waits here.")
unreviewed_option = click.option(
    "--unreviewed", is_flag=True, help="Every memory that is in use here without your approval."
)


@project_command("proposals")
@click.option(
    "--status",
    type=choice((*STATUSES, "approved", "all")),
    default="pending",
    help="Those that wait, unless told otherwise.",
)
@limit_option(50)
def proposals(project: Project, status: str, limit: int, as_json: bool) -> None:
    """List drafted handoffs and other proposals."""
    wanted = {"approved": "active", "all": None}.get(status, status)
    found = list_memories(project, status=wanted, proposed=status != "pending", limit=limit + 1)
    review.note_shown(project, found := newest(found, limit))
    if as_json:
        print_json([memory.report() for memory in found])
    elif found:
        memory_table(found, with_status=status == "all")
        if status == "pending":
            say("\n`ember review` goes through them one by one; `ember approve ID` takes one as it is.")
    else:
        say(_what_else_waits(project) if status == "pending" else "No proposal fits that.")


def _what_else_waits(project: Project) -> str:
    unreviewed, overruled = len(review.unreviewed_ids(project)), len(review.overruled(project))
    others = [
        unreviewed
        and f"{counted(unreviewed, 'unreviewed memory is', 'unreviewed memories are')} in use;"
        " `ember approve --unreviewed` approves all such.",
        overruled and f"An agent has retired {overruled} of yours; `ember review` can put that back.",
    ]
    told = " ".join(each for each in others if each)
    return f"No proposal waits. {told}" if told else _NOTHING


def _chosen(project: Project, ids: list[str], everything: bool, unreviewed: bool) -> list[str]:
    if bool(ids) == (everything or unreviewed):
        raise click.UsageError("Give ids, or --all, or --unreviewed.")
    in_use = review.unreviewed_ids(project) if unreviewed else []
    return ids or [*(review.waiting_ids(project) if everything else []), *in_use]


def _report(project: Project, memories: list[Memory], in_bulk: bool, as_json: bool, done: str) -> None:
    if memories or as_json:
        report(memories, as_json, done)
    if in_bulk and ((rest := _what_else_waits(project)) != _NOTHING or not (memories or as_json)):
        warn(rest) if as_json else say(rest)


@project_command("approve", embeds=True)
@id_arguments(required=False)
@all_option
@unreviewed_option
@click.option("--revision", metavar="REVISION", help="Refuse unless the text is still this `revision` of it.")
def approve(
    project: Project, ids: list[str], everything: bool, unreviewed: bool, revision: str | None, as_json: bool
) -> None:
    """Approve proposals, so that agents can recall them.

    This also brings back a retired memory, in place of the version that replaced it.
    A draft that was rewritten after it was last shown to you is refused.
    """
    chosen = dict.fromkeys(_chosen(project, ids, everything, unreviewed), revision)
    _report(project, review.approve(project, person(), chosen), not ids, as_json, "Approved")


@project_command("reject")
@id_arguments(required=False)
@all_option
@unreviewed_option
def reject(project: Project, ids: list[str], everything: bool, unreviewed: bool, as_json: bool) -> None:
    """Reject proposals. They are not proposed again."""
    rejected = review.reject(project, person(), _chosen(project, ids, everything, unreviewed))
    _report(project, rejected, not ids, as_json, "Rejected")


@project_command("refresh")
@click.option(
    "--check", is_flag=True, help="Only judge the shared memories, and exit 1 if one is stale. For CI."
)
def refresh_command(project: Project, check: bool, as_json: bool) -> None:
    """Check every memory against the code, and take in shared ones and edited notes."""
    if check:
        _check(project, as_json)
        return
    synced, notes, result = sync_shared(project), follow_notes(project), refresh(project)
    project.remarks += for_the_author(project)
    if as_json:
        quarantined = [memory.report() for memory in result.stale]
        print_json(
            {**result.counts, "quarantined": quarantined, "shared": synced.counts, "refused": synced.refused}
        )
        return
    for path, reason in synced.refused.items():
        warn(f"{path}: {reason}")
    if changes := [f"{number} {what}" for what, number in synced.counts.items() if number]:
        say(f"Shared memories: {', '.join(changes)}.")
    if notes.added or notes.retired:
        say(f"Imported notes: {notes.added:,} new, {notes.retired:,} no longer in their file.")
    say(", ".join(f"{number:,} {state}" for state, number in result.counts.items()) + ".")
    if result.stale:
        memory_table(result.stale[:20])
        say("\nStale memories are withheld. `ember review` shows what changed under each.")


def _check(project: Project, as_json: bool) -> None:
    results = check_shared(project)
    failed = [each for each in results if each["freshness"] in ("stale", "invalid")]
    if as_json:
        print_json(results)
    else:
        for each in failed:
            say(f"{each['path']}: {each['freshness']}: {each['reason']}")
        say(f"{counted(len(results), 'shared memory', 'shared memories')} checked, {len(failed)} failed.")
        if failed:
            say("Correct or delete each one, or if it still holds: `ember confirm ID`, `ember share ID`.")
    if failed:
        raise click.exceptions.Exit(1)


@project_command("confirm")
@id_arguments()
def confirm(project: Project, ids: list[str], as_json: bool) -> None:
    """Say that a stale or drifted memory still holds: anchor it to the code as it is now."""
    report(revise.confirm_all(project, person(), dict.fromkeys(ids)), as_json, "Confirmed")


@project_command("log")
@limit_option(20)
@click.option("--session", metavar="ID", help="Only this session's.")
def log(project: Project, limit: int, session: str | None, as_json: bool) -> None:
    """Show what the hooks injected and withheld, and why a prompt got nothing."""
    entries = served_log(project, limit, session=session)
    if as_json:
        print_json(entries)
        return
    for entry in reversed(entries):
        say(
            f"{entry['time'][:19]}Z  {entry['agent']} {entry['session'][:8]}  {entry['bytes']:,} bytes",
            dim=True,
        )
        say(f"{entry['hook']}: {entry['trigger']}", bold=True)
        for memory in entry["memories"]:
            say(f"  injected {memory['id'][:8]}  {memory['content']}")
        for memory in entry["withheld"]:
            say(f"  withheld {memory['id'][:8]}  {memory['content']} (stale)", fg="yellow")
        if miss := entry["miss"]:
            say(f"  nothing: {miss['reason']}")
            if nearest := miss["nearest"]:
                say(
                    f"  nearest  {nearest['id'][:8]}  {nearest['content']} (match {miss['match']:.2f})",
                    dim=True,
                )
    if not entries and session and served_log(project, 1):
        say(f"No session that starts with {session} is in the log. `ember log` shows those that are.")
    elif not entries:
        say("The hooks have injected nothing here yet. `ember doctor` shows whether they run.")
