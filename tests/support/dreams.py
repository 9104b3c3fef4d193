"""Archived sessions and memories for the dream cycle to work on."""

import uuid

from ember_core.archive.record import Draft, Heading, mark_of
from ember_core.archive.store import open_archive
from ember_core.archive.write import Tally, add_turns
from ember_core.dream.cycle import dream
from ember_core.memory import queries
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.text.times import now

PERSON = Author("user")
CHATTER = "I have been through the module and its tests, and everything that was asked for is in place. " * 4


def user(text):
    return [("user", text, None)]


def agent(text):
    return [("assistant", text, None)]


def ran(command, error=None):
    return [("command", command, 1), ("error", error, 1)] if error else [("command", command, 0)]


def talk(project, *steps, session=None, at=None):
    """Archive a session, or more of one. A step that is a string is the user's."""
    session = session or str(uuid.uuid4())
    turns = [turn for step in steps for turn in (user(step) if isinstance(step, str) else step)]
    drafts = [Draft(mark_of(uuid.uuid4()), role, text, at or now() + 1, code) for role, text, code in turns]
    with open_archive(project) as archive:
        add_turns(archive, Heading(project.workspace.id, session, "claude"), drafts, Tally())
    return session


def note(project, text, **fields):
    return remember(project, PERSON, text, **fields).memory


def cycle(project, *only, **options):
    """Run a cycle in which no phase may fail, and return its phases by name."""
    phases = attempt(project, *only, **options)
    failed = [phase for phase in phases.values() if phase["state"] == "failed"]
    assert not failed, failed
    return phases


def attempt(project, *only, **options):
    return {phase["name"]: phase for phase in dream(project.home, only=only, **options)["phases"]}


def pending(project):
    return list(queries.select(project.db, "status = 'pending' AND kind != 'handoff' ORDER BY key"))


def proposed(project):
    return [memory.content for memory in pending(project)]


def status_of(project, memory):
    return queries.get(project.db, memory.id).status


def lessons(project):
    """The memories in use that nobody has reviewed."""
    return list(queries.select(project.db, "status = 'active' AND reviewed_at IS NULL ORDER BY key"))


def learned(project):
    return [memory.content for memory in lessons(project)]
