"""`ember review`: the inbox in a terminal, one key for each decision."""

import sys

import click

from ember_core.cli.common import person, project_command
from ember_core.cli.output import print_json, say, warn
from ember_core.cli.present import card, memory_table
from ember_core.cli.revise import edit_in_editor
from ember_core.errors import EmberError
from ember_core.exchange.credit import credit
from ember_core.memory import publish, review, revise
from ember_core.memory.record import Memory
from ember_core.memory.undo import undo
from ember_core.memory.verdicts import explain_changes, get_judged
from ember_core.project.project import Project
from ember_core.text.clean import counted

PROPOSAL_KEYS = (
    "[a]pprove  [t] approve and share with the team  [e]dit  [r]eject  [s]kip\n"
    "[A]pprove all  [R]eject all  [u]ndo  [q]uit"
)
OVERRULED_KEYS = "An agent retired this.  [a] put it back  [r] let it go  [s]kip  [u]ndo  [q]uit"
CHANGED_KEYS = "[c]onfirm  [e]dit  [f]orget  [s]kip  [u]ndo  [q]uit"


@project_command("review", embeds=True)
def review_command(project: Project, as_json: bool) -> None:
    """Go through the inbox with one key for each decision.

    It holds your memories that an agent retired, then proposals, then memories that are stale or have drifted,
    then what agents saved unreviewed.
    """
    credit(project)
    queue = review.inbox(project)
    if as_json:
        review.note_shown(project, queue)
        print_json([{**memory.report(), "changes": explain_changes(project, memory)} for memory in queue])
    elif queue:
        Inbox(project, [memory.id for memory in queue]).run()
    else:
        say("Nothing waits for review.")


def _key() -> str:
    """One key from the terminal, or one character of piped input. The end of input quits."""
    key = " "
    while key.isspace():
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        except (EOFError, KeyboardInterrupt):
            return "q"
    return key or "q"


class Inbox:
    def __init__(self, project: Project, ids: list[str]) -> None:
        self.project, self.ids = project, ids
        self.skipped: set[str] = set()
        self.decided: list[list[str]] = []  # the ids of each decision, for undo
        self.shared: set[str] = set()  # those whose file was written here

    def undecided(self) -> list[str]:
        """Not those that have been retired meanwhile, as by the approval of their successor."""
        live = review.still_live(self.project, self.ids).difference(*self.decided)
        return [memory_id for memory_id in self.ids if memory_id in live]

    def left(self) -> list[str]:
        return [memory_id for memory_id in self.undecided() if memory_id not in self.skipped]

    def run(self) -> None:
        while left := self.left():
            memory = get_judged(self.project, left[0])
            say(f"\n── {len(self.ids) - len(left) + 1} of {len(self.ids)} " + "─" * 40, dim=True)
            card(self.project, memory)
            keys = CHANGED_KEYS if _has_changed(memory) else PROPOSAL_KEYS
            say("\n" + (OVERRULED_KEYS if review.is_overruled(memory) else keys), fg="cyan")
            if (key := _key()) == "q":
                break
            try:
                self.act(key, memory)
            except EmberError as error:
                warn(str(error))
        remaining = len(self.undecided())
        say(f"\n{remaining} left for later." if remaining else "\nThe inbox is clear.")

    def act(self, key: str, memory: Memory) -> None:
        project, changed = self.project, _has_changed(memory)
        if key == "s":
            self.skipped.add(memory.id)
        elif key == "u" and self.decided:
            for memory_id in self.decided.pop():  # by id: an agent may have saved something since
                if memory_id in self.shared:
                    self.shared.remove(memory_id)
                    publish.unshare(project, person(), memory_id)
                undo(project, person(), memory_id)
            say("Undone.")
        elif key == "e":
            edit_in_editor(project, memory)
            if changed:  # new text is anchored afresh; a proposal is shown again for approval
                self.done("Rewritten", [memory])
        elif changed and key == "c":
            self.done("Confirmed", [revise.confirm(project, person(), memory.id, revision=memory.revision)])
        elif changed and key == "f":
            self.done("Forgotten", revise.forget(project, person(), [memory.id]))
        elif not changed and key == "t":
            self.share(memory)
        elif not changed and key in ("a", "r", "A", "R"):
            chosen = {
                each.id: each.revision for each in (self.all_proposals(key) if key.isupper() else [memory])
            }
            if key in "aA":
                approved = review.approve(project, person(), chosen)
                self.done("Approved", [each for each in approved if each.status == "active"])
            else:
                self.done("Rejected", review.reject(project, person(), chosen))
        else:
            say("That key does nothing here.")

    def share(self, memory: Memory) -> None:
        project = self.project
        is_new = not publish.shared_path(project, memory.id, memory.supersedes)

        def approve_and_share() -> str:
            review.approve(project, person(), {memory.id: memory.revision})
            return publish.share(project, person(), memory.id)[1]

        path = project.all_or_nothing(approve_and_share)
        self.shared.update([memory.id] * is_new)
        self.done(f"Approved, and written to {path} for you to commit", [memory])

    def all_proposals(self, key: str) -> list[Memory]:
        found = [get_judged(self.project, memory_id) for memory_id in self.left()]
        proposals = [memory for memory in found if not (_has_changed(memory) or review.is_overruled(memory))]
        memory_table(proposals)
        say(
            f"\n{'Approve' if key == 'A' else 'Reject'} {counted(len(proposals), 'proposal')}? [y/n]",
            fg="cyan",
        )
        return proposals if _key().lower() == "y" else []

    def done(self, verb: str, memories: list[Memory]) -> None:
        if memories:
            self.decided.append([memory.id for memory in memories])
            say(f"{verb}." if len(memories) == 1 else f"{verb} {len(memories)}.", fg="green")


def _has_changed(memory: Memory) -> bool:
    return memory.status == "active" and memory.freshness in ("stale", "drifted")
