"""`ember learned`."""

import click

from ember_core.cli.common import project_command
from ember_core.cli.output import print_json, say
from ember_core.cli.present import summary
from ember_core.learning.learned import ORIGINS, Taught, list_learned
from ember_core.learning.quotes import plain
from ember_core.project.project import Project
from ember_core.text.clean import counted
from ember_core.text.times import age


@project_command("learned")
@click.option(
    "--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True, help="The most to list."
)
def learned(project: Project, limit: int, as_json: bool) -> None:
    """List what Ember has learned here, and from which words.

    For each lesson it counts the sessions in which it was said, those that were given it, and those in which
    it was broken all the same. `ember forget ID` drops one for good.
    """
    lessons = list_learned(project, limit + 1)
    if as_json:
        print_json([lesson.report() for lesson in lessons[:limit]])
        return
    for lesson in lessons[:limit]:
        _show(lesson)
    if len(lessons) > limit:
        say("There are more; raise --limit to see them.")
    say(
        "To drop one for good: ember forget ID"
        if lessons
        else "Nothing is learned here yet. Ember learns from your corrections, and from commands that fail."
    )


def _show(lesson: Taught) -> None:
    memory = lesson.memory
    say(f"{memory.short_id}  {summary(memory, 600)}", bold=True)
    has_own_words = lesson.quote and plain(lesson.quote) not in plain(memory.text)
    source = (
        f"From {ORIGINS[lesson.origin]}{', in answer to you' * lesson.answers_user}, {age(memory.created_at)}"
    )
    say(f"{'':10}{source}: “{lesson.quote}”" if has_own_words else f"{'':10}{source}.")
    if memory.status == "pending":
        say(f"{'':10}It waits for `ember review`.", fg="yellow")
    elif memory.freshness == "stale":
        say(f"{'':10}It is withheld; `ember show {memory.short_id}` says why.", fg="red")
    came_up = "Said in" if lesson.origin == "typed" else "Came up in"
    say(
        f"{'':10}{came_up} {counted(lesson.said, 'session')}, given to {lesson.given}, broken in {lesson.broken}.\n"
    )
