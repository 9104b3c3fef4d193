import pytest

from ember_core.dream.flags import open_flags
from ember_core.dream.health import health
from ember_core.memory.links import links_of
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.text.times import DAY
from support.dreams import cycle, note, status_of
from support.transcripts import write_rows

OLD = "Database migrations must be run by hand before every deploy to production."
NEW = "Database migrations must always be run by hand before each deploy to production."
FILLER = [f"{animal} is the code name of sprint {n}" for n, animal in enumerate(["Otter", "Heron"] * 16)]


def flagged(project):
    return [(flag.kind, flag.older.content, flag.newer.content) for flag in open_flags(project)]


def grow_old(project, *memories):
    for memory in memories:
        project.db.execute(
            "UPDATE memories SET created_at = created_at - ? WHERE id = ?", (90 * DAY, memory.id)
        )


@pytest.mark.parametrize("others", [[], FILLER], ids=["searched", "in bulk"])
def test_imported_memories_are_linked_and_compared(embedded_project, ember, tmp_path, others):
    texts = ["Force pushing to main is allowed", "Force pushing to main is not allowed", "The logo is teal"]
    ember(
        "import",
        write_rows(tmp_path / "rows.jsonl", [{"content": text} for text in texts + others]),
        "--approve",
    )
    cycle(embedded_project)
    assert ("contradiction", *texts[:2]) in flagged(embedded_project)
    assert health(embedded_project)["isolated"] == 1
    assert not any(phase["counts"] for phase in cycle(embedded_project).values())


def test_a_link_that_a_person_removed_is_not_made_again(project, ember):
    first, second = (
        note(project, "Redis holds the session cache"),
        note(project, "Redis holds the page cache"),
    )
    ember("link", first.id, second.id, "--remove")
    cycle(project)
    assert links_of(project, first) == []


@pytest.mark.parametrize("settle", ["forget", "edit", "dismiss"])
def test_a_flag_lasts_until_a_person_settles_it(project, ember, settle):
    old, new = note(project, "The API timeout is 30 seconds"), note(project, "The API timeout is 60 seconds")
    cycle(project)
    assert old.short_id in ember("dream", "conflicts").stdout
    assert health(project)["contradictions"] == 1
    assert status_of(project, old) == status_of(project, new) == "active"
    commands = {
        "forget": [old.id],
        "edit": [old.id, "--content", "Uploads have no limit"],
        "dismiss": [new.id, old.id],
    }
    ember(*["dream"] * (settle == "dismiss"), settle, *commands[settle])
    cycle(project)
    assert flagged(project) == []


def test_a_swapped_value_is_flagged_though_the_vectors_are_far_apart(embedded_project):
    texts = ["Use tabs for indentation", "Use spaces for indentation"]
    for text in texts:
        note(embedded_project, text)
    cycle(embedded_project)
    assert flagged(embedded_project) == [("contradiction", *texts)]


def test_memories_about_different_files_do_not_conflict(project, repo):
    for name, seconds in (("mail.py", 30), ("sms.py", 60)):
        repo.write(name, f"TIMEOUT = {seconds}\n")
        note(project, f"The send timeout is {seconds} seconds", files=[name])
    cycle(project)
    assert flagged(project) == []


def test_a_shadowed_memory_is_archived_and_stays_back_after_an_undo(embedded_project, ember):
    old, new = note(embedded_project, OLD), note(embedded_project, NEW)
    cycle(embedded_project)
    assert flagged(embedded_project) == [("duplicate", OLD, NEW)]
    grow_old(embedded_project, old)
    cycle(embedded_project)
    assert [status_of(embedded_project, memory) for memory in (old, new)] == ["archived", "active"]
    ember("dream", "undo")
    cycle(embedded_project)
    assert status_of(embedded_project, old) == "active"


@pytest.mark.parametrize(
    ("old", "new", "pinned", "source"),
    [(OLD, NEW, True, "user"), (OLD, NEW, False, "agent"), (OLD, OLD.replace("must", "must not"), False, "user"),
     (f"{OLD} Allow 30 minutes.", f"{OLD} Allow 40 minutes.", False, "user"),
     (OLD.replace(" by hand", " by hand, slowly,"), OLD, False, "user"),
     ("The gateway calls the billing service.", "The billing service calls the gateway.", False, "user")],
    ids=["pinned", "unreviewed cover", "opposite", "another number", "says less", "turned round"],
)  # fmt: skip
def test_a_shadow_archives_nothing_that_would_be_missed(embedded_project, old, new, pinned, source):
    memory = note(embedded_project, old, pinned=pinned)
    remember(embedded_project, Author(source), new)
    grow_old(embedded_project, memory)
    cycle(embedded_project)
    assert status_of(embedded_project, memory) == "active"
