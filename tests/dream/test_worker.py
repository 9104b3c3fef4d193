import os
import shutil
import subprocess
import sys
from pathlib import Path

import apsw
import pytest
from filelock import FileLock

from ember_core.dream import cycle as cycles
from ember_core.dream import worker
from ember_core.dream.log import LOG
from ember_core.memory import queries
from ember_core.store.connection import STORE_MIGRATIONS, read_meta
from ember_core.store.log import read_log
from support.dreams import CHATTER, agent, talk
from support.models import configure, is_running, mock_program
from support.transcripts import ClaudeTranscript
from support.waiting import eventually

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses signals and fork")


@pytest.fixture
def start(home):
    """Starts workers as children of the test, and ends any that is left."""
    started = []

    def start_one():
        started.append(subprocess.Popen([sys.executable, "-I", "-m", worker.__name__, home / "ember"]))
        return started[-1]

    yield start_one
    for process in started:
        process.terminate()
        process.wait()


@pytest.fixture
def hanging_model(project, tmp_path):
    """A model that forks and never answers. Gives a function that lists its processes."""
    record = tmp_path / "pids"
    source = f"os.fork()\nwith open({str(record)!r}, 'a') as f: print(os.getpid(), file=f)\ntime.sleep(300)"
    configure("llm", provider="claude", program=str(mock_program(tmp_path / "bin" / "claude", source)))
    talk(project, "Tidy the billing module.", agent(CHATTER))
    return lambda: list(map(int, record.read_text().split())) if record.exists() else []


def logged(project):
    return read_log(project.home, LOG, 100)


def test_starts_during_a_cycle_cost_one_more_cycle(project, start):
    with FileLock(Path(project.home, cycles.LOCK_FILE)):  # holds the first worker inside its cycle
        first = start()
        eventually(lambda: Path(project.home, worker.LOCK_FILE).exists())
        eventually(lambda: not Path(project.home, worker.REQUEST_FILE).exists())
        assert [other.wait() for other in [start() for _ in range(19)]] == [0] * 19
        assert (
            os.getpriority(os.PRIO_PROCESS, first.pid) > os.getpriority(os.PRIO_PROCESS, 0)
            or os.nice(0) == 19
        )
    assert first.wait() == 0
    assert len(logged(project)) == 2
    assert read_meta(project.db, "dreamed_at")


def test_a_model_that_hangs_and_forks_is_ended_and_not_called_again(project, start, hanging_model):
    configure("llm", timeout_seconds=2)
    first = start()
    eventually(hanging_model)
    start().wait()
    first.wait()
    assert len(hanging_model()) == 2
    assert not any(map(is_running, hanging_model()))
    states = [{phase["name"]: phase["state"] for phase in entry["phases"]} for entry in logged(project)]
    assert [(each["distil"], each["compact"]) for each in states] == [("skipped", "done"), ("failed", "done")]


def test_it_exits_with_its_model_when_the_data_folder_goes(project, start, hanging_model):
    process = start()
    eventually(lambda: len(hanging_model()) == 2)
    shutil.rmtree(project.home)
    process.wait(60)
    eventually(lambda: not any(map(is_running, hanging_model())))
    assert not os.path.exists(project.home)


def test_it_does_not_create_a_data_folder(home, start):
    assert start().wait() == 0
    assert not (home / "ember").exists()


def test_a_killed_worker_leaves_no_lock_behind(project, start):
    with FileLock(Path(project.home, cycles.LOCK_FILE)):
        killed = start()
        eventually(lambda: Path(project.home, worker.LOCK_FILE).exists())
        killed.kill()
        killed.wait()
    start().wait()
    assert len(logged(project)) == 1


def test_the_next_start_catches_up_with_a_session_that_was_cut_off(project, repo, fire, tmp_path):
    transcript = ClaudeTranscript(tmp_path, repo.path).user("Add retries to the client. Never push to main.")
    cut_off = {"session": transcript.id, "transcript_path": str(transcript.path)}
    fire.start(**cut_off)
    fire.prompt("Add retries to the payment client", **cut_off)
    fire.tool("Write", {"file_path": str(repo.write("client.py", "RETRIES = 3\n"))}, **cut_off)
    project.db.execute("UPDATE events SET at = at - 3600; UPDATE sessions SET seen_at = seen_at - 3600")
    os.utime(repo.path / "client.py", (seen := project.db.execute("SELECT seen_at FROM sessions").get, seen))
    fire.start(session="next")
    eventually(lambda: read_meta(project.db, "dreamed_at"))
    drafts = {memory.kind: memory.content for memory in queries.select(project.db, "reviewed_at IS NULL")}
    assert "Add retries to the payment client" in drafts["handoff"]
    assert drafts["preference"] == "Never push to main."


def test_it_migrates_an_outdated_store(home, keyword_only, start):
    db = apsw.Connection(str(home / "ember" / "ember.db"))
    first, *later = sorted(Path(STORE_MIGRATIONS).glob("*.sql"))
    db.execute(f"{first.read_text()}; PRAGMA user_version = 1").fetchall()
    start().wait()
    assert db.pragma("user_version") == 1 + len(later)
    assert read_meta(db, "dreamed_at")


def test_a_damaged_store_is_logged_and_left_alone(home, keyword_only, start):
    (home / "ember" / "ember.db").write_bytes(b"garbage" * 1000)
    assert start().wait() == 0
    assert "damaged" in read_log(str(home / "ember"), "errors", 1)[0]["error"]
    assert (home / "ember" / "ember.db").read_bytes() == b"garbage" * 1000
