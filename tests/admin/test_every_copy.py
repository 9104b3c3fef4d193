"""A session leaves its words in many places. Each way of destroying them is checked against every stored byte."""

import json
import subprocess

import pytest

from ember_core.archive import remove
from ember_core.archive.store import open_archive
from ember_core.handoff.settle import settle_handoffs
from ember_core.handoff.turns import note_checkpoint
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.project.session import Session
from support.transcripts import ClaudeTranscript

pytestmark = pytest.mark.usefixtures("keyword_only")
ASKED = "Fix the zebrafinch importer, which drops the last row of every file."
RULE = "From now on, always round the quokka totals to whole cents."
REPLY = (
    "I fixed the wombat offset in importer.py.\n\nNext steps:\n- backfill the narwhal rows from last March"
)
FAILING, ERROR, REMEDY = (
    "pytest -q -k axolotl",
    "ModuleNotFoundError: No module named 'shop'",
    "echo pangolin",
)
WORDS = ["zebrafinch", "wombat", "narwhal", "axolotl", "pangolin", "ibex"]


def words_left(home, words):
    """Those that any file of the data folder holds, outside the backups. Git's objects are unpacked."""
    folder, stored = home / "ember", []
    for path in folder.rglob("*"):
        if path.is_file() and "backups" not in path.parts:
            stored.append(path.read_bytes())
    if (folder / "sync").exists():
        command = ["git", "--git-dir", folder / "sync", "cat-file", "--batch-all-objects", "--batch"]
        stored.append(subprocess.run(command, capture_output=True, check=True).stdout)
    return [word for word in words if any(word.encode() in data.lower() for data in stored)]


@pytest.fixture
def talk(ember, fire, repo, home, tmp_path, monkeypatch):
    """A session with a request, a rule, commands and a reply; a second that takes its work over; and a sync."""
    monkeypatch.setattr("ember_core.sync.run.start_worker", lambda home: None)
    ember("config", "auto_approve_handoffs", "true")
    talk = ClaudeTranscript(tmp_path / "talks", repo.path)
    talk.user(ASKED).command(FAILING, ERROR, 1).command(REMEDY).agent("A first try at the ibex.")
    talk.user(RULE).agent(REPLY)
    one = {"session": talk.id, "transcript_path": str(talk.path)}
    fire.prompt(ASKED, **one)
    fire(
        "PostToolUseFailure",
        tool_name="Bash",
        tool_input={"command": FAILING},
        error=f"Exit code 1\n{ERROR}",
        **one,
    )
    fire.tool("Bash", {"command": REMEDY}, **one)
    repo.write("importer.py", "OFFSET = 0\n")
    fire.stop("A first try at the ibex.", **one)
    fire.prompt(RULE, **one)
    repo.write("importer.py", "OFFSET = 1\n")
    fire.stop(REPLY, **one)
    with open_project() as project:  # not by the hook, which would start a worker behind the test's back
        note_checkpoint(session := Session(project, talk.id, "claude"))
        session.save()
    ember("dream")
    given = fire.start(session="two").context
    assert "narwhal" in given and "quokka" in given
    fire.prompt("Make the importer faster.", session="two")
    repo.write("importer.py", "OFFSET = 1\nBATCH = 50\n")
    fire.stop("I made it read in batches.", session="two")
    with open_project() as project:
        settle_handoffs(project, Author("dream"))
    assert "narwhal" in fire.start(session="three").context
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    ember("sync", tmp_path / "remote.git", "--archive")
    assert "narwhal" in ember.json("list", "--kind", "handoff")[0]["content"]
    assert words_left(home, WORDS) == WORDS
    yield talk


def lesson(ember):
    [found] = [
        each for each in ember.json("list") if "quokka" in each["content"] and each["kind"] != "handoff"
    ]
    return found


def test_a_purge(talk, ember, home):
    ember("forget", lesson(ember)["id"], "--purge", "--yes")
    assert words_left(home, ["quokka", *WORDS]) == WORDS
    [handoff] = [
        each
        for each in ember.json("list", "--status", "all", "--kind", "handoff")
        if each["session"] == talk.id
    ]
    ember("forget", handoff["id"], "--purge", "--yes")
    assert words_left(home, WORDS) == []
    ember("dream")
    assert words_left(home, ["quokka", *WORDS]) == []
    assert "batches" in ember.contents("list")[0]


def test_a_deletion_from_the_archive(talk, ember, home):
    daily, rule = ember.json("backup")["path"], lesson(ember)["id"]
    assert ember.json("archive", "delete", talk.id, "--yes")["memories"] == [rule]
    assert words_left(home, WORDS) == []
    ember("dream")
    ember("restore", daily, "--yes")
    assert words_left(home, WORDS) == []
    assert "quokka" not in json.dumps(lesson(ember)["details"])


@pytest.mark.parametrize("is_archived", [True, False])
def test_a_retention_period(talk, ember, project, home, monkeypatch, is_archived):
    [second] = project.db.execute("SELECT min(at) FROM events WHERE session = 'two'").fetchone()
    if not is_archived:
        with open_archive(project) as archive:
            archive.db.execute("UPDATE sessions SET id = 'elsewhere'")
    ember("config", "archive.retention_days", "30")
    monkeypatch.setattr(remove, "DAY", 0)
    monkeypatch.setattr(remove, "now", lambda: second)
    ember("dream")
    assert words_left(home, WORDS) == []
    assert "quokka" not in json.dumps(lesson(ember)["details"])
    assert words_left(home, ["faster"]) == ["faster"]
