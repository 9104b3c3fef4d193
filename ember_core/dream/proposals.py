"""How the cycle hands in a lesson. Those that must wait for review are held to a few, so the inbox stays small."""

from ember_core.dream.run import Run
from ember_core.errors import EmberError
from ember_core.learning.lesson import Lesson, admit, would_wait
from ember_core.project.project import Project

MAX_NOTE = 1000  # characters of a model's note


def inbox_room(project: Project) -> int:
    """How many more proposals the workspace's inbox takes."""
    waiting = project.db.execute(
        "SELECT count(*) FROM memories WHERE workspace = ? AND status = 'pending' AND kind != 'handoff'"
        " AND source IN ('dream', 'agent') AND details -> 'evidence' NOT NULL",
        (project.workspace.id,),
    ).get
    return max(int(project.settings.dream.max_waiting - waiting), 0)


def room(run: Run, project: Project) -> int:
    """How many more proposals this cycle may make in a workspace."""
    return min(project.settings.dream.proposals_per_cycle - run.cycle.proposed, inbox_room(project))


def has_room_for(run: Run, project: Project, lesson: Lesson) -> bool:
    return not would_wait(project, run.author, lesson) or room(run, project) > 0


def hand_in(run: Run, project: Project, lesson: Lesson) -> bool:
    """Admit a lesson and count it. False if it is refused, or must wait and the inbox is full."""
    if len(lesson.text) > MAX_NOTE or not has_room_for(run, project, lesson):
        return False
    try:
        saved = admit(project, run.author, lesson)
    except EmberError:
        return False
    if saved.is_new:
        waits = saved.memory.status == "pending"
        run.cycle.proposed += waits
        run.counts["proposed" if waits else "learned"] += 1
    return True
