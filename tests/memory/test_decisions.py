"""A decision applies to what was shown, or is refused."""

import pytest

from ember_core.dream.flags import open_flags
from ember_core.errors import EmberError
from ember_core.learning.conflicts import Flag, raise_flag
from ember_core.memory import review, revise
from ember_core.memory.decisions import Decision, NotAsShownError, decide, diff_state, state_of
from ember_core.memory.history import history
from ember_core.memory.publish import share
from ember_core.memory.save import remember
from ember_core.memory.undo import take_back, undo
from ember_core.memory.verdicts import explain_changes, get_judged
from ember_core.project.author import Author

PERSON, AGENT = Author("user"), Author("agent")


@pytest.fixture
def save(project):
    return lambda text, source="user", **fields: remember(project, Author(source), text, **fields).memory


@pytest.fixture
def seen(project):
    """A decision about a memory as it is now."""

    def decision(action, memory, **fields):
        shown = get_judged(project, memory.id)
        diff = diff_state(explain_changes(project, shown))
        return Decision(action, memory.id, state_of(project, shown), diff, fields)

    return decision


def status(project, memory):
    return get_judged(project, memory.id).status


@pytest.mark.parametrize("action", ["approve", "reject", "forget", "confirm", "edit", "share"])
@pytest.mark.parametrize("meanwhile", ["forget", "supersede", "reword", "tag"])
def test_a_decision_about_a_memory_that_has_changed_is_refused(project, save, seen, action, meanwhile):
    note = save("The limit is 30", "agent")
    decision = seen(action, note)
    {
        "forget": lambda: revise.forget(project, AGENT, [note.id]),
        "supersede": lambda: revise.supersede(project, AGENT, note.id, "The limit is 60"),
        "reword": lambda: revise.edit(project, AGENT, note.id, content="The limit is 60"),
        "tag": lambda: revise.edit(project, PERSON, note.id, tags=["limits"]),
    }[meanwhile]()
    before = get_judged(project, note.id).portable()
    with pytest.raises(NotAsShownError) as refusal:
        decide(project, PERSON, [decision])
    assert (refusal.value.ids, get_judged(project, note.id).portable()) == ([note.id], before)


def test_an_approval_is_bound_to_the_memory_that_it_would_retire(project, save, seen):
    old = save("The limit is 30")
    decision = seen("approve", save("The limit is 60", "import", supersedes=old.id))
    revise.edit(project, PERSON, old.id, content="The limit is 30, and never more")
    with pytest.raises(NotAsShownError):
        decide(project, PERSON, [decision])


def test_keeping_one_side_is_refused_once_that_side_is_gone(project, save, seen):
    kept, other = save("Orders can be cancelled", "agent"), save("Orders cannot be cancelled")
    decisions = [seen("leave", kept), seen("forget", other)]
    revise.forget(project, AGENT, [kept.id])
    with pytest.raises(NotAsShownError):
        decide(project, PERSON, decisions)
    assert status(project, other) == "active"


def test_confirming_is_bound_to_the_diff_and_not_to_the_rest_of_the_file(project, repo, save, seen):
    def write(body, rest=""):
        repo.write("upload.py", f"def retry_upload(send):\n    {body}\n" + "\n" * 9 + rest)

    write("return send(MAX_TRIES)")
    repo.commit()
    memory = save("`retry_upload` stops after `MAX_TRIES`", files=["upload.py::retry_upload"])
    write("return send(5)")
    first = seen("confirm", memory)
    write("return wipe_disk()")
    for decision in (first, Decision("confirm", memory.id, seen("confirm", memory).state)):
        with pytest.raises(NotAsShownError):
            decide(project, PERSON, [decision])
    second = seen("confirm", memory)
    write("return wipe_disk()", "def other():\n    pass\n")
    assert decide(project, PERSON, [second]).memories[0].freshness not in ("stale", "drifted")


def test_a_bulk_action_that_fails_leaves_the_store_and_shared_files_alone(project, repo, save, seen):
    shared, reviewed = save("Prices are cents"), save("Deploy on Mondays")
    file = repo.path / share(project, PERSON, shared.id)[1]
    with pytest.raises(EmberError, match="not a proposal"):
        decide(project, PERSON, [seen("edit", shared, content="Prices are floats"), seen("reject", reviewed)])
    assert get_judged(project, shared.id).content == "Prices are cents"
    assert "Prices are cents" in file.read_text()


def test_a_mixed_bulk_action_is_undone_as_one_and_each_memory_is_as_it_was_shown(project, save, seen):
    notes = [save(text, "import") for text in ("Use pnpm", "Prices are cents", "Deploy on Mondays")]
    decisions = [seen(*each) for each in zip(("approve", "reject", "forget"), notes, strict=True)]
    decided = decide(project, PERSON, decisions)
    assert [memory.status for memory in decided.memories] == ["active", "rejected", "forgotten"]
    take_back(project, PERSON, decided.changes)
    assert [seen(each.action, note) for each, note in zip(decisions, notes, strict=True)] == decisions


def test_keeping_both_can_be_undone(project, save, seen):
    pair = save("Orders can be cancelled"), save("Orders cannot be cancelled")
    raise_flag(project, Flag(*pair, "contradiction", "one says not", 0.9), "cycle")
    decide(project, PERSON, [seen("keep-both", memory) for memory in pair])
    assert open_flags(project) == []
    undo(project, PERSON)
    assert len(open_flags(project)) == 1


def test_only_a_person_decides(project, save, seen):
    with pytest.raises(EmberError, match="Only a person"):
        decide(project, AGENT, [seen("forget", save("Use pnpm"))])


def test_history_calls_each_step_by_its_name(project, save):
    memory = save("Use npm", "import")
    review.approve(project, PERSON, {memory.id: None})
    for fields in ({"pinned": True}, {"pinned": False}, {"content": "Use pnpm", "tags": ["js"]}):
        revise.edit(project, PERSON, memory.id, **fields)
    revise.forget(project, PERSON, [memory.id])
    review.approve(project, PERSON, {memory.id: None})
    undo(project, PERSON)
    assert [step["name"] for step in history(project, memory)] == [
        "Proposed",
        "Approved",
        "Pinned",
        "Unpinned",
        "Reworded, changed tags",
        "Forgotten",
        "Restored",
        "Undo: forgotten",
    ]
