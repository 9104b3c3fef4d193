"""The reason, the diff and the commit behind a verdict."""

import shutil

import pytest

APP = "def other():\n    return 1\n\n\ndef retry():\n    prepare()\n    send(limit=3)\n"


@pytest.fixture
def memory(repo, claim):
    repo.write("app.py", APP)
    repo.commit()
    return claim("retry() has a limit of 3", "app.py")


def test_the_commit_that_made_it_wrong_is_named_with_the_diff_of_the_anchor(repo, memory, edit):
    assert memory.explained() == []
    edit("app.py", "prepare()", "warm_up()")
    repo.commit("Warm up")
    edit("app.py", "limit=3", "limit=5")
    culprit = repo.commit("Try harder")
    edit("app.py", "return 1", "log()\n    return 2")
    repo.commit("Unrelated")
    [row] = memory.explained()
    assert (row["path"], row["symbol"], row["state"]) == ("app.py", "retry", "stale")
    assert row["reason"] == "retry in app.py changed: limit is now 5, not 3"
    assert (row["commit"]["sha"], row["commit"]["subject"]) == (culprit, "Try harder")
    assert row["diff"].splitlines() == [
        "--- a/app.py",
        "+++ b/app.py",
        "@@ -5,3 +6,3 @@",
        " def retry():",
        "-    prepare()",
        "-    send(limit=3)",
        "+    warm_up()",
        "+    send(limit=5)",
    ]


def test_an_uncommitted_change_has_a_diff_and_no_commit(repo, memory, edit):
    edit("app.py", "prepare()", "warm_up()")
    repo.commit()
    edit("app.py", "limit=3", "limit=5")
    [row] = memory.explained()
    assert row["commit"] is None
    assert "+    send(limit=5)" in row["diff"]


def test_a_deleted_file_shows_what_was_anchored(repo, memory):
    (repo.path / "app.py").unlink()
    repo.commit("Drop it")
    [row] = memory.explained()
    assert row["commit"]["subject"] == "Drop it"
    assert row["diff"].endswith("@@ -5,3 +0,0 @@\n-def retry():\n-    prepare()\n-    send(limit=3)")


def test_a_moved_definition_is_compared_across_files(repo, memory):
    (repo.path / "app.py").unlink()
    repo.write("net.py", APP.replace("3", "4"))
    repo.commit("Move")
    [row] = memory.explained()
    assert row["diff"].startswith("--- a/app.py\n+++ b/net.py\n")
    assert row["commit"]["subject"] == "Move"


def test_a_version_that_git_never_saw_is_shown_too(repo, claim, edit):
    shutil.rmtree(repo.path / ".git")
    repo.write("app.py", APP)
    memory = claim("retry() has a limit of 3", "app.py")
    assert memory.state == "fresh"
    edit("app.py", "3", "4")
    assert "-    send(limit=3)\n+    send(limit=4)" in memory.explained()[0]["diff"]


def test_only_the_quoted_part_of_a_document_is_shown(repo, claim, edit):
    repo.write("app.yml", "port: 80\n" + "".join(f"key{n}: x\n" for n in range(20)) + "name: a\n")
    repo.commit()
    memory = claim("The port is 80", "app.yml")
    edit("app.yml", "80", "81")
    edit("app.yml", "name: a", "name: b")
    diff = memory.explained()[0]["diff"]
    assert "+port: 81" in diff
    assert "name" not in diff


def test_secrets_and_escape_codes_stay_out_of_diffs_and_the_store(repo, db, claim, edit):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.write("deploy.sh", f"port=80\nlogin {token} \x1b[2J\n")
    repo.write(".env", "PORT=80\nDB=plain-words\n")
    memory = claim("The port is 80", "deploy.sh", ".env")
    assert memory.state == "fresh"
    edit("deploy.sh", "80", "81")
    edit(".env", "80", "81")
    script, env = memory.explained()
    assert "+port=81" in script["diff"]
    assert env["diff"] == ""
    seen = script["diff"] + str(db.execute("SELECT value FROM freshness_notes").fetchall())
    assert not any(text in seen for text in (token, "plain-words", "\x1b"))
