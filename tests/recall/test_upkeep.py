import time

import pytest

from ember_core.dream.graph import shadowed
from ember_core.memory.purge import purge
from ember_core.memory.revise import edit
from ember_core.project import session as session_module
from ember_core.project.session import Session
from ember_core.recall.calibration import calibrate
from ember_core.recall.upkeep import learn
from ember_core.recall.utility import note_read
from ember_core.text.times import DAY, now
from support.recalling import CLOCKS, MIGRATIONS, PERSON, REFUNDS, factors, load, load_copies, recalled

FIRST, SECOND = "Backups are written to the tape robot.", "Backups get encrypted with a key from the vault."


@pytest.fixture
def note(monkeypatch):
    """Notes an event as a hook would have, some days ago."""

    def note(project, kind, days_ago=0, **data):
        monkeypatch.setattr(session_module, "now", lambda: now() - days_ago * DAY)
        session = Session(project, "one", "claude")
        session.note(kind, **data)
        session.save()

    return note


def utility(project, text):
    return factors(project, text)[text]["utility"]


@pytest.mark.parametrize("way", ["read", "citation"])
def test_use_lifts_a_memory_over_its_equal(project, note, way):
    first, _ = load(project, FIRST, SECOND)
    assert recalled(project, "backups") == [SECOND, FIRST]
    if way == "read":
        note_read(project, [first.id])
    else:
        note(project, "stop", text=f"As [{first.short_id}] says, and commit deadbeef shows.")
    learn(project)
    assert recalled(project, "backups") == [FIRST, SECOND]


def test_one_use_counts_once(project, note):
    [memory] = load(project, FIRST)
    note_read(project, [memory.id])
    once = utility(project, FIRST)
    note(project, "stop", text=memory.short_id)
    learn(project)
    learn(project)
    assert utility(project, FIRST) == once > 1


def test_only_ignored_injections_sink_and_slowly(project, note):
    ignored, used, briefed, recent = load(project, FIRST, MIGRATIONS, REFUNDS, CLOCKS)
    note(project, "served", 2, hook="prompt", memories=[ignored.id, used.id])
    note(project, "served", 2, hook="start", memories=[briefed.id])
    note(project, "stop", 1.99, text=used.short_id)
    note(project, "served", hook="prompt", memories=[recent.id])
    learn(project)
    learn(project)
    assert utility(project, FIRST) == pytest.approx(1 - 0.3 * 0.03)
    assert utility(project, MIGRATIONS) == pytest.approx(1 + 0.3 * 0.25)
    assert utility(project, REFUNDS) == utility(project, CLOCKS) == 1


def test_a_real_sessions_citation_raises_utility(project, fire):
    [memory] = load(project, MIGRATIONS)
    assert memory.short_id in fire.prompt("apply the database migrations").context
    fire.stop(f"I applied them by hand, following memory {memory.short_id}.")
    learn(project)
    assert utility(project, MIGRATIONS) > 1


def test_using_a_memory_enlivens_its_topic_for_a_while(embedded_project, note):
    project = embedded_project
    project.settings.ranking.regions = 2
    baking = [
        "Bake the bread in a hot oven.",
        "Knead the bread dough well.",
        "Check the bread dough in the oven.",
    ]
    network = [
        "Routers drop TCP packets.",
        "Firewalls filter TCP packets.",
        "Check the router for lost packets.",
    ]
    memories = load(project, *baking, *network)
    note(project, "stop", 140, text=memories[3].short_id)
    note(project, "stop", text=memories[0].short_id)
    assert learn(project)["regions"] == 2
    found = factors(project, "check")
    assert found[baking[2]]["vitality"] == pytest.approx(1.2, abs=0.01)
    assert found[network[2]]["vitality"] == pytest.approx(1, abs=0.01)


def test_only_old_unused_unpinned_twins_are_listed_as_shadowed(embedded_project, ember):
    project, old = embedded_project, {"created_at": "60d"}
    covered, read, *_ = load(
        project, {"content": MIGRATIONS, **old}, {"content": REFUNDS, **old},
        {"content": CLOCKS, "pinned": True, **old}, FIRST, {"content": SECOND, **old},
    )  # fmt: skip
    twin, *_ = load(project, *(text.lower() for text in (MIGRATIONS, REFUNDS, CLOCKS, FIRST)))
    note_read(project, [read.id])
    ember("dream", "--phase", "conflicts")
    assert [(older.id, newer.id) for older, newer in shadowed(project)] == [(covered.id, twin.id)]
    edit(project, PERSON, twin.id, content="Something else entirely.")
    assert shadowed(project) == []
    purge(project, [covered, read])
    assert project.db.execute("SELECT count(*) FROM memory_use").get == 0


@pytest.mark.parametrize("lesser", [{"scope": "branch"}, {"expires_at": "30d"}, {"files": ["gone.sh"]}])
def test_a_narrower_expiring_or_stale_twin_does_not_stand_in(embedded_project, repo, ember, lesser):
    path = repo.write("gone.sh", "echo deploy\n")
    load(embedded_project, {"content": MIGRATIONS, "created_at": "60d"})
    load(embedded_project, {"content": MIGRATIONS.lower(), **lesser})
    path.unlink()
    assert "1" in ember("dream", "--phase", "conflicts").stdout
    assert shadowed(embedded_project) == []


def test_work_cut_off_by_the_deadline_is_done_later(project, note):
    [memory] = load(project, FIRST)
    note(project, "stop", text=memory.short_id)
    assert learn(project, time.monotonic() - 1)["events"] == 0
    assert learn(project)["events"] == 1


def test_calibration_is_repeated_only_after_real_growth(embedded_project):
    project = embedded_project

    def calibrated_at():
        calibrate(project)
        return project.db.execute("SELECT size FROM calibrations").get

    load_copies(project, [FIRST], 10)
    assert calibrated_at() is None
    load_copies(project, [SECOND], 40)
    assert calibrated_at() == 50
    load_copies(project, [CLOCKS], 5)
    assert calibrated_at() == 50
    load_copies(project, [REFUNDS], 10)
    assert calibrated_at() == 65


def test_a_store_that_resembles_any_coding_prompt_gets_a_higher_threshold(embedded_project):
    def threshold(notes):
        memories = load_copies(embedded_project, notes, 32)
        calibrate(embedded_project)
        found = embedded_project.db.execute("SELECT threshold FROM calibrations WHERE model != ''").get
        purge(embedded_project, memories)
        embedded_project.db.execute("DELETE FROM calibrations")
        return found

    remote = ["Herons nest by the weir.", "The abbey was founded by monks."]
    generic = ["Write a test for each function.", "Print an error message if the file is missing."]
    assert threshold(generic) > threshold(remote) + 0.05
