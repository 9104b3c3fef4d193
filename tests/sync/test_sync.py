import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from ember_core.project.project import open_project
from ember_core.sync import run
from ember_core.sync.remote import Remote
from support.hooks import Hooks
from support.machines import Machine
from support.waiting import eventually

SECRET = "The vault's combination is the founder's birthday."


def settle(*machines):
    for machine in (*machines, *machines):
        machine("sync")


def in_use(machine):
    return sorted(machine.contents("list")), sorted(machine.contents("proposals"))


def holding(remote, text):
    """The files of the remote's latest commit that hold a text."""
    names = remote.git("ls-tree", "--name-only", "main").split()
    return [name for name in names if text in remote.git("show", f"main:{name}")]


def test_memories_arrive_as_they_stand_with_their_links(machines):
    a, b, _ = machines
    fact, wrong = (a.json("remember", text, "--tag", "x")["id"] for text in ("A fact.", "Wrong."))
    a("link", fact, wrong, "--kind", "contradicts")
    a("forget", wrong)
    a("remember", "Everywhere.", "--global", "--pin")
    a("import", "-", input=json.dumps({"content": "Goal: ship.", "kind": "handoff", "source": "hook"}))
    assert (a.json("sync")["sent"], b.json("sync")["added"]) == (4, 4)
    assert in_use(b) == (["A fact.", "Everywhere."], ["Goal: ship."])
    assert [(link["kind"], link["status"]) for link in b.json("show", fact)["links"]] == [
        ("contradicts", "forgotten")
    ]
    assert "nothing new" in b("sync").stdout


def test_each_machine_only_appends_to_its_own_file(machines, remote):
    for number, machine in enumerate(machines * 2):
        machine("remember", f"Fact {number}.")
        machine("sync")
    changes = [line.split() for line in remote.git("log", "--numstat", "--format=", "main").splitlines()]
    assert ([change[:2] for change in changes], len({change[2] for change in changes})) == (
        [["1", "0"]] * 6,
        3,
    )


def test_edits_on_both_sides_lose_neither_text_and_one_approval_ends_it(machines):
    a, b, c = machines
    memory = a.json("remember", "First.")["id"]
    settle(a, b)
    a("edit", memory, "Mine.")
    b("edit", memory, "Theirs.")
    settle(a, b, c)
    [winner], [other] = in_use(c)
    assert ({winner, other}, in_use(a), in_use(b)) == ({"Mine.", "Theirs."}, in_use(c), in_use(c))
    c("approve", "--all")
    settle(c, a, b)
    assert [in_use(machine) for machine in machines] == [([other], [])] * 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_text_written_while_the_other_side_forgot_the_memory_is_proposed(machines, order):
    a, b, _ = machines
    memory = a.json("remember", "First.")["id"]
    settle(a, b)
    a("forget", memory)
    b("edit", memory, "Corrected.")
    settle(*[a, b][::order])
    assert in_use(a) == in_use(b) == ([], ["Corrected."])


def test_a_rejection_outweighs_an_approval_given_at_the_same_time(machines):
    a, b, _ = machines
    a("import", "-", input=json.dumps({"content": "A fact."}))
    settle(a, b)
    [proposal] = a.json("proposals")
    a("approve", proposal["id"])
    b("reject", proposal["id"])
    settle(a, b)
    assert [machine.json("show", proposal["id"])["status"] for machine in (a, b)] == ["rejected"] * 2


def test_a_push_that_comes_second_is_made_again(machines, monkeypatch):
    a, b, _ = machines
    a("remember", "Of a.")
    b("remember", "Of b.")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        b("sync")
        return push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    a("sync")
    b("sync")
    assert in_use(a) == in_use(b) == (["Of a.", "Of b."], [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_a_sync_that_is_killed_in_its_push_is_finished_by_the_next(machines, remote, tmp_path, hook):
    a, b, _ = machines
    a("remember", "A fact.")
    reached, released = tmp_path / "reached", tmp_path / "released"
    script = f"#!/bin/sh\ntouch {reached}\nfor n in $(seq 300); do [ -e {released} ] && break; sleep 0.1; done\nexit 1"
    remote.write(f"hooks/{hook}", script).chmod(0o755)
    with subprocess.Popen(
        [sys.executable, "-m", "ember_core", "--home", a.home, "sync"], cwd=a.repo.path
    ) as child:
        eventually(reached.exists)
        os.kill(child.pid, signal.SIGKILL)
    released.touch()
    (remote.path / "hooks" / hook).unlink()
    (a.home / "sync" / "shallow.lock").touch()
    settle(b, a)
    assert in_use(b) == (["A fact."], [])


def test_a_purge_forgets_at_once_and_destroys_only_where_it_is_confirmed(machines, remote, repo, tmp_path):
    a, b, _ = machines
    memory = a.json("remember", SECRET)["id"]
    a("remember", "Stays.")
    settle(a, b)
    b("edit", memory, "--tag", "seen")
    settle(b, a)
    assert "history keeps the text" in a("forget", memory, "--purge", "--yes").stdout
    assert not (a.home / "sync").exists()
    a("sync")
    assert len(holding(remote, SECRET)) == 1
    assert f"ember forget --purge {memory[:8]}" in b("sync").stdout
    assert (b.json("show", memory)["status"], b.json("status")["sync"]["purges"]) == ("forgotten", [memory])
    (late := Machine(tmp_path / "late", repo))("sync", remote.path)
    assert SECRET not in late("export", "--all").stdout
    b("forget", "--purge", memory, "--yes")
    settle(b, a)
    assert (holding(remote, SECRET), b.json("sync")["purges"]) == ([], [])
    assert a.contents("list", "--status", "all") == b.contents("list", "--status", "all") == ["Stays."]
    objects = subprocess.run(
        ["git", "-C", b.home / "sync", "cat-file", "--batch-all-objects", "--batch"], capture_output=True
    )
    assert (b"Stays." in objects.stdout, SECRET.encode() in objects.stdout) == (True, False)


def test_a_purged_text_does_not_return_as_the_loser_of_a_conflict(machines, remote):
    a, b, _ = machines
    memory = a.json("remember", "First.")["id"]
    settle(a, b)
    a("edit", memory, SECRET)
    a("sync")
    for text in ("Second.", "Third."):
        b("edit", memory, text)
        b("export")
    b("sync")
    assert b.contents("proposals") == [SECRET]
    a("forget", memory, "--purge", "--yes")
    settle(a, b)
    assert (a.contents("list", "--status", "all"), in_use(b)) == ([], ([], []))


def test_a_remote_that_was_made_anew_is_filled_again(machines, remote, repo):
    a, b, c = machines
    a("remember", "A fact.")
    settle(a, b)
    shutil.rmtree(remote.path)
    repo.git("init", "-q", "--bare", remote.path)
    settle(b, c)
    assert in_use(c) == (["A fact."], [])


def test_a_restored_backup_catches_up(machines, tmp_path):
    a, b, _ = machines
    a("remember", "First.")
    a("sync")
    a("backup", tmp_path / "old.zip")
    a("remember", "Second.")
    a("sync")
    a("restore", tmp_path / "old.zip", "--yes")
    settle(a, b)
    assert in_use(a) == in_use(b) == (["First.", "Second."], [])


def test_neither_a_pause_nor_trust_is_lifted_or_spread(machines):
    a, b, _ = machines
    a("share", "--trust")
    a("pause")
    for machine in (a, b):
        machine("remember", f"Of {machine.home.parent.name}.")
    settle(a, b)
    assert [(each.json("status")["paused"], len(each.json("list"))) for each in (a, b)] == [
        (True, 2),
        (False, 2),
    ]
    b.repo.write(".ember/memories/new.md", "Of a teammate.")
    b("refresh")
    assert b.contents("proposals") == ["Of a teammate."]


def test_the_archive_travels_only_if_asked_and_a_deletion_rewrites_its_file(machines, remote):
    a, b, c = machines
    a("archive", "import", a.repo.write("chat.jsonl", json.dumps({"session": "one", "text": SECRET})))
    a("sync")
    assert remote.git("for-each-ref") == ""
    for machine in (a, b):
        machine("sync", "--archive")
    settle(*machines)
    assert [len(machine.json("archive", "search", "vault")) for machine in machines] == [1, 1, 0]
    assert len(holding(remote, SECRET)) == 1
    a("archive", "delete", "one", "--yes")
    a("sync", "--no-archive")
    settle(b, c)
    assert holding(remote, SECRET) == []


def test_a_paused_project_takes_in_no_archived_turns(machines):
    a, b, c = machines
    a("archive", "import", a.repo.write("chat.jsonl", json.dumps({"session": "one", "text": SECRET})))
    b("pause")
    for machine in machines:
        machine("sync", "--archive")
    assert [len(machine.json("archive", "search", "vault")) for machine in (b, c)] == [0, 1]


def test_a_failure_shows_in_the_status_and_the_doctor_until_a_sync_works(machines, remote):
    a, _, _ = machines
    remote.path.rename(away := remote.path.with_name("away"))
    assert "git ls-remote" in a("sync", code=1).stderr
    assert "The last attempt failed" in a("status").stdout
    assert "The last attempt failed" in a("doctor", code=1).stdout
    away.rename(remote.path)
    a("sync")
    assert a.json("status")["sync"]["error"] is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_in_the_background_git_cannot_ask_and_does_not_eventually_ever(machines, tmp_path, monkeypatch):
    (ssh := tmp_path / "bin" / "ssh").parent.mkdir()
    ssh.write_text(
        f'#!/bin/sh\n{{ echo "$@"; env; (: </dev/tty) || echo no terminal; }} > {tmp_path}/seen\nsleep 60'
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{ssh.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_ASKPASS", "ask-in-a-window")
    monkeypatch.setattr("ember_core.sync.remote.TIMEOUT", 2)
    assert "did not answer" in machines[0]("sync", "me@host.invalid:memory", code=1).stderr
    seen = (tmp_path / "seen").read_text()
    assert all(
        word in seen for word in ("BatchMode=yes", "GIT_ASKPASS=\n", "GIT_TERMINAL_PROMPT=0", "no terminal")
    )


def test_a_wrong_remote_is_refused_and_not_kept(machines, repo, remote):
    a, _, _ = machines
    repo.write("app.py", "")
    repo.commit()
    assert "holds other files, such as app.py" in a("sync", repo.path, code=1).stderr
    assert "leave the password out" in a("sync", "https://me:pw@host.invalid/x", code=1).stderr
    assert [a.json("status")["sync"][name] for name in ("remote", "error")] == [str(remote.path), None]
    a("sync", "--off")
    assert (a.json("status")["sync"], "No remote" in a("sync", code=1).stderr) == (None, True)


def test_a_secret_is_not_sent_and_a_bad_row_is_named(machines, remote, repo, tmp_path):
    a, b, _ = machines
    a("remember", "Good.")
    a("remember", "To be spoilt.")
    with open_project(a.home, a.repo.path) as project:
        project.db.execute("UPDATE memories SET content = ? WHERE key = 2", ("ghp_" + "a1B2" * 9,))
    assert "was not sent" in a("sync").stderr
    with run.sync_lock(str(b.home)):
        (other := Remote(str(b.home), str(remote.path))).fetch()
        other.push({"x.memories.0001.jsonl": b'{"content": "Bare."}\nnot json\n'}, "Spoil")
    assert [len(b.json("sync")["refused"]) for _ in range(2)] == [2, 2]
    assert (in_use(b), holding(remote, "ghp_")) == ((["Good."], []), [])


def test_a_session_starts_the_worker_which_syncs(machines):
    a, b, _ = machines
    a("remember", "A fact.")
    a("dream")
    Hooks(b.home, b.repo.path).start()
    eventually(lambda: b.contents("list") == ["A fact."])
    shutil.rmtree(b.home, ignore_errors=True)  # which ends its worker
