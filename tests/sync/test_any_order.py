"""Whatever three machines do, in whatever order, they end alike and no text is lost."""

import json
import random
import time
from contextlib import suppress

import pytest

from ember_core.errors import EmberError
from ember_core.memory import links, queries, review, revise
from ember_core.memory.save import remember
from ember_core.memory.undo import undo
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.sync import memories, run
from ember_core.sync.remote import Remote

PERSON = Author("user")
KILL_POINTS = [
    (Remote, "_git"),
    (memories, "take_synced"),
    (run.Bookmark, "save"),
    (memories.Memories, "mark_sent"),
]


class Killed(BaseException):
    pass


def sync_until_killed(rng, project, monkeypatch):
    owner, name = rng.choice(KILL_POINTS)
    real, calls = getattr(owner, name), iter(range(rng.randrange(14 if name == "_git" else 2), -1, -1))

    def fatal(*arguments, **options):
        answer = real(*arguments, **options) if (left := next(calls)) or rng.random() < 0.5 else None
        if not left:
            raise Killed
        return answer

    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(owner, name, fatal)
        run.sync(project, project.settings.sync.remote)


def act(rng, project, text, written):
    """One thing that a person might do. `written` keeps the texts that nobody has knowingly replaced."""
    known = sorted(queries.select(project.db, "1"), key=lambda memory: memory.content)
    if len(known) < 2 or rng.random() < 0.08:
        remember(project, PERSON, text, status=rng.choice(["active", "pending"]))
        written.add(text)
        return
    memory, other = rng.sample(known[:5], 2)

    def reword(action):
        action()
        written.discard(memory.content)
        written.update([text] if memory.status in ("active", "pending") else [])

    def retire(action):
        written.discard(memory.content)
        action()

    def take_back():
        written.discard(memory.content)
        undo(project, PERSON, memory.id)

    actions = [
        *[lambda: reword(lambda: revise.edit(project, PERSON, memory.id, content=text))] * 3,
        lambda: reword(lambda: revise.supersede(project, PERSON, memory.id, text)),
        lambda: revise.edit(project, PERSON, memory.id, tags=rng.sample("abcd", 2)),
        lambda: revise.edit(project, PERSON, memory.id, importance=rng.random(), pinned=rng.random() < 0.5),
        lambda: revise.edit(project, PERSON, memory.id, scope=rng.choice(["global", "workspace"])),
        lambda: retire(lambda: revise.forget(project, PERSON, [memory.id])),
        lambda: review.approve(project, PERSON, {memory.id: memory.revision}),
        lambda: links.link(project, PERSON, memory.id, other.id, remove=rng.random() < 0.4),
        take_back,
    ]
    with suppress(EmberError):
        rng.choice(actions)()


def contents(machine):
    rows = map(json.loads, machine("export").stdout.splitlines())
    return sorted(({**row, "workspace": None} for row in rows), key=lambda row: row["id"])


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_edits_syncs_kills_and_wrong_clocks_ends_alike(machines, monkeypatch, seed):
    rng, written, real_time = random.Random(seed), set(), time.time
    monkeypatch.setattr(run, "FILE_BYTES", 4000)
    projects = [open_project(machine.home, machine.repo.path) for machine in machines]
    for step in range(90):
        project, skew = rng.choice(projects), rng.choice([0, 0, -1e8, 1e8])
        monkeypatch.setattr(time, "time", lambda skew=skew: real_time() + skew)
        if (roll := rng.random()) < 0.2:
            run.sync(project, project.settings.sync.remote)
        elif roll < 0.3:
            sync_until_killed(rng, project, monkeypatch)
        else:
            act(rng, project, f"Text {step:03} of the shop.", written)
    monkeypatch.setattr(time, "time", real_time)
    for project in projects:
        project.close()
    for machine in [*rng.sample(machines, 3), *machines]:
        machine("sync")
    first, *others = map(contents, machines)
    assert others == [first, first]
    assert written <= {row["content"] for row in first}
    assert [machine.json("sync")["sent"] for machine in machines] == [0, 0, 0]
