import dataclasses
import json
import os
import zipfile
from pathlib import Path

import pytest

from ember_core.dream import cycle as cycles
from ember_core.dream.health import health
from ember_core.dream.phases import PHASES
from ember_core.memory.refresh import refresh
from ember_core.memory.vectors import missing_vectors
from ember_core.project.pause import pause_workspace
from ember_core.project.project import open_project
from ember_core.project.session import Session
from ember_core.settings.dream import PhaseName
from ember_core.settings.edit import change_setting
from ember_core.store.connection import read_meta
from ember_core.store.spool import spool
from ember_core.text.times import DAY, now
from support.dreams import attempt, cycle, learned, lessons, note, pending, status_of, talk
from support.models import configure
from support.repos import Repo


def change_phase(monkeypatch, name, **fields):
    changed = [dataclasses.replace(each, **fields) if each.name == name else each for each in PHASES]
    monkeypatch.setattr(cycles, "PHASES", changed)


def test_the_setting_and_the_manual_know_every_phase(ember):
    names = [phase["name"] for phase in ember.json("dream", "phases")]
    assert names == list(PhaseName.__args__)
    manual = (Path(__file__).parents[2] / "docs" / "dream.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_a_failure_stops_no_other_phase_and_is_visible(project, ember, monkeypatch):
    change_phase(monkeypatch, "expire", work=lambda run: 1 / 0)
    talk(project, "Never push to main.")
    result = ember("dream", code=1)
    assert "division by zero" in result.stdout
    assert learned(project) == ["Never push to main."]
    assert health(project)["failed_phases"] == ["expire"]


def test_a_damaged_archive_fails_only_the_phases_that_read_it(project):
    Path(project.home, "archive.db").write_bytes(b"garbage" * 1000)
    phases = attempt(project)
    assert "damaged" in phases["archive"]["note"]
    assert phases["refresh"]["state"] == phases["compact"]["state"] == "done"


def test_a_phase_out_of_time_goes_on_in_the_next_cycle(project, monkeypatch):
    talk(project, "Never push to main.")
    change_phase(monkeypatch, "instructions", seconds=0)
    assert cycle(project)["instructions"]["state"] == "unfinished"
    change_phase(monkeypatch, "instructions")
    assert cycle(project)["instructions"]["counts"] == {"prompts": 1, "learned": 1}


@pytest.mark.parametrize(
    ("name", "counts", "again"),
    [("archive", {"turns": 9}, True), ("archive", {}, False), ("refresh", {"stale": 1}, False)],
)
def test_only_a_shrinking_backlog_asks_for_another_cycle(name, counts, again):
    assert cycles.has_backlog({"phases": [{"name": name, "state": "unfinished", "counts": counts}]}) is again


def test_verdicts_are_refreshed_in_every_workspace_and_checkout(project, repo, tmp_path):
    repo.write("rates.py", "RATE = 3\n")
    repo.commit()
    note(project, "Rates are per second", files=["rates.py"])
    branch, other = repo.worktree(tmp_path / "branch", "work"), Repo.create(tmp_path / "other")
    with open_project(folder=branch.path) as there:
        session = Session(there, "one", "claude")
        session.note("end")
        session.save()
    with open_project(folder=other.path) as elsewhere:
        note(elsewhere, "The title is the folder's name", files=["README.md"])
    (branch.path / "rates.py").unlink()
    (other.path / "README.md").unlink()
    assert cycle(project)["refresh"]["counts"] == {"stale": 2}
    assert not refresh(project).stale


def test_spooled_events_are_taken_in(project, repo):
    entry = {
        "id": "one",
        "workspace": project.workspace.id,
        "agent": "claude",
        "call": "",
        "transcript": None,
    }
    spool(project.home, entry | {"seen": True, "root": str(repo.path), "events": [(now(), "", "end", "{}")]})
    cycle(project)
    assert project.db.execute("SELECT kind FROM events").get == "end"


def test_memories_saved_without_the_model_are_embedded(project):
    note(project, "Invoices are numbered per tenant")
    Path(project.home, "config.toml").unlink()
    assert cycle(project)["embed"]["counts"] == {"memories": 1}
    with open_project() as reopened:
        assert reopened.embedder
        assert not missing_vectors(reopened)


def test_expired_memories_and_unreviewed_proposals_are_archived(project):
    expiring, lasting = note(project, "The freeze is on", expires_at="1d"), note(project, "Tabs in Makefiles")
    change_setting(project.home, "review_learned", "true")
    talk(project, "Never push to main.")
    cycle(project)
    [proposal] = pending(project)
    project.db.execute(
        "UPDATE memories SET expires_at = expires_at - ?1, updated_at = updated_at - ?1", (15 * DAY,)
    )
    cycle(project)
    assert [status_of(project, m) for m in (expiring, proposal, lasting)] == [
        "archived",
        "archived",
        "active",
    ]


def test_a_dry_run_shows_the_changes_and_makes_none(project, ember):
    note(project, "The API timeout is 30 seconds")
    note(project, "The API timeout is 60 seconds")
    talk(project, "Never push to main.")
    before = project.db.serialize("main")
    shown = ember("dream", "--dry-run").stdout
    assert "Never push to main." in shown
    assert "contradictions: 1" in shown
    assert project.db.serialize("main") == before
    assert ember.json("dream", "log") == []


def test_phases_can_be_named_or_skipped(project, ember):
    ember("config", "dream.skip", "Instructions, topics")
    talk(project, "Never push to main.")
    assert cycle(project)["instructions"]["state"] == "skipped"
    dreamed_at = read_meta(project.db, "dreamed_at")
    assert [phase["name"] for phase in ember.json("dream", "--phase", "INSTRUCTIONS")["phases"]] == [
        "instructions"
    ]
    assert learned(project) == ["Never push to main."]
    assert read_meta(project.db, "dreamed_at") == dreamed_at
    assert "instructions" in ember("dream", "--phase", "nap", code=2).stderr


def test_a_paused_workspace_gets_no_proposal_until_it_resumes(project):
    talk(project, "Never push to main.")
    pause_workspace(project, True)
    assert not cycle(project)["instructions"]["counts"]
    pause_workspace(project, False)
    assert cycle(project)["instructions"]["counts"]


def test_a_cycle_is_undone_and_not_done_again(project, ember):
    first, _ = note(project, "The API timeout is 30 seconds"), note(project, "The API timeout is 60 seconds")
    talk(project, "Never push to main. Always squash before merging.")
    made = ember.json("dream")
    kept, withdrawn = lessons(project)
    ember("approve", kept.id)
    assert made["id"] in ember("dream").stdout  # this one changes nothing, so it is not the one to undo
    assert ember.json("dream", "undo") == {"id": made["id"], "undone": 2, "kept": 1}
    ember("dream")
    assert [status_of(project, memory) for memory in (kept, withdrawn)] == ["active", "forgotten"]
    assert not lessons(project)
    assert not ember.json("dream", "conflicts")
    assert "contradicts" not in ember("show", first.id).stdout
    assert "(undone)" in ember("dream", "log").stdout
    assert "left to undo" in ember("dream", "undo", made["id"], code=1).stderr


def test_the_log_file_holds_no_text_of_a_memory(project, ember):
    talk(project, "Never push to the zanzibar branch.")
    ember("dream")
    assert "zanzibar" in json.dumps(ember.json("dream", "log"))
    assert "zanzibar" not in Path(project.home, "logs", "dream.log").read_text()


def test_backups_are_daily_only_after_a_change_and_capped(project, ember):
    configure("dream", backups=2)
    ember("backup")
    for day in range(4):
        note(project, f"Shard {day} holds other tenants")
        assert cycle(project, "backup")["backup"]["counts"]["made"] == 1
        assert not cycle(project, "backup")["backup"]["counts"]
        project.db.execute("UPDATE meta SET value = value - ? WHERE name = 'backed_up_at'", (DAY,))
        for path in Path(project.home, "backups").glob("daily-2*"):
            path.rename(path.with_name(f"daily-1{day}.zip"))
    assert not cycle(project, "backup")["backup"]["counts"]
    daily = sorted(Path(project.home, "backups").glob("daily-*"))
    assert [path.name for path in daily] == ["daily-12.zip", "daily-13.zip"]
    assert zipfile.ZipFile(daily[0]).namelist() == ["ember.db"]
    assert len(list(Path(project.home, "backups").glob("backup-*"))) == 1


def test_old_activity_is_dropped_and_its_space_given_back(project):
    for name, days, prompts in (("old", 91, 3000), ("recent", 89, 1)):
        session = Session(project, name, "claude")
        session.note("end")
        session.save()
        row = (now() - days * DAY, name, project.workspace.id, json.dumps({"text": "x" * 3000}))
        with project.db as db:
            db.executemany(
                "INSERT INTO events VALUES (NULL, ?, ?, '', ?, 'claude', 'read', '', ?)", [row] * prompts
            )
            db.execute("UPDATE events SET at = ?1 WHERE session = ?2", row[:2])
            db.execute("UPDATE sessions SET seen_at = ?1 WHERE id = ?2", row[:2])
    cycle(project, "compact")
    assert project.db.execute("SELECT DISTINCT session FROM events").get == "recent"
    assert project.db.execute("SELECT id FROM sessions").get == "recent"
    assert os.path.getsize(project.db.filename) + os.path.getsize(project.db.filename_wal) < 2**20
