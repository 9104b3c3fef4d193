"""Verdicts, moves, and what a check may cost."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from ember_core import quickjson
from ember_core.freshness import files
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.judge import Judge, prune
from ember_core.git.checkout import find_checkout
from ember_core.store.connection import open_store

F = "def f(items):\n    for item in items:\n        check(item)\n        save(item, limit=3)\n"
G = "def g():\n    return 1\n"


@pytest.fixture(autouse=True)
def app(repo):
    path = repo.write("app.py", F + G)
    repo.commit()
    return path


def test_only_a_change_of_meaning_to_the_definition_counts(repo, ember, keyword_only):
    ember("remember", "f() saves every item", "--file", "app.py")

    def freshness(text):
        repo.write("app.py", text)
        return ember.json("list")[0]["freshness"]

    assert freshness(F + G.replace("1", "2")) == "fresh"
    assert freshness(G + "\n\n" + F) == "fresh"
    assert freshness((F + G).replace("\n", "\r\n")) == "fresh"
    assert freshness(F.replace("        save", "    save") + G) == "stale"
    assert freshness(F + G) == "fresh"


def test_what_is_true_on_a_branch_is_recalled_on_main_once_it_is_squashed_in(repo, ember, keyword_only):
    repo.write("justfile", "test:\n    pytest\n")
    repo.commit()
    repo.git("switch", "-qc", "feature")
    repo.write("justfile", "test:\n    pytest\n\nnew-task:\n    ./seed\n")
    repo.commit()
    ember("remember", text := "Seed the database with `just new-task`", "--file", "justfile")
    repo.git("switch", "-q", "main")
    assert ember.contents("recall", "seed the database") == []
    repo.git("merge", "-q", "--squash", "feature")
    repo.commit()
    repo.git("branch", "-qD", "feature")
    assert ember.contents("recall", "seed the database") == [text]


def test_two_worktrees_get_their_own_verdicts_at_the_same_time(repo, tmp_path, claim):
    memory = claim("f() has a limit of 3", "app.py")
    other = repo.worktree(tmp_path / "other", "other")
    other.write("app.py", F.replace("3", "4"))
    assert [memory.verdict(root).state for root in (repo.path, other.path) * 2] == ["fresh", "stale"] * 2
    assert memory.verdict(other.path).reason == "f in app.py changed: limit is now 4, not 3"


def test_a_rule_outlives_changes_and_its_file(app, claim, edit):
    text = "This is fragile"
    fact = claim(text, "app.py")
    rules = [
        claim(text, "app.py", kind="preference"),
        claim(text, "app.py", pinned=True),
        claim("Never edit app.py"),
    ]
    edit("app.py", "return 1", "return 2")
    assert fact.state == "stale"
    assert [rule.state for rule in rules] == ["drifted"] * 3
    assert [rule.verdict(strict=True).state for rule in rules] == ["stale"] * 3
    app.unlink()
    assert [rule.verdict().reason for rule in rules] == ["app.py is gone"] * 3
    assert [rule.state for rule in rules] == ["drifted", "stale", "drifted"]  # a pin makes no fact a rule
    assert fact.state == "stale"


def test_a_handoff_is_stale_only_when_all_its_files_have_changed(repo, db):
    checkout = find_checkout(repo.path)
    anchors = Anchorer(checkout).whole_files(["app.py", "README.md", "deleted.py"])

    def verdict():
        found = Judge(db, checkout).verdict(anchors, kind="handoff")
        return found.state, found.changed

    assert verdict() == ("fresh", [])
    repo.write("app.py", G)
    assert verdict() == ("drifted", ["app.py"])
    (repo.path / "README.md").unlink()
    assert verdict() == ("drifted", ["app.py", "README.md"])
    repo.write("deleted.py", "")
    assert verdict()[0] == "stale"


@pytest.mark.parametrize("in_git", [True, False])
def test_a_file_is_followed_through_renames_and_edits(repo, app, claim, edit, in_git):
    if not in_git:
        shutil.rmtree(repo.path / ".git")
    whole, narrow = claim("Keep this simple", "app.py"), claim("f() has a limit of 3", "app.py")
    for old, new in (("app.py", "src/main.py"), ("src/main.py", "lib/core.py")):
        os.renames(repo.path / old, repo.path / new)
        assert [(m.state, m.verdict().paths) for m in (whole, narrow)] == [("fresh", [new])] * 2
    edit("lib/core.py", "check(item)", "verify(item)")
    assert (whole.verdict().reason, narrow.state) == ("lib/core.py changed", "drifted")


def test_a_method_is_followed_into_another_class_unless_the_memory_names_its_class(repo, claim, edit):
    method = "void retry() { send(3); }"
    repo.write("Uploader.java", f"class Uploader {{ {method} }}")
    loose, named = (claim(f"{name}() tries 3 times", "Uploader.java") for name in ("retry", "Uploader.retry"))
    edit("Uploader.java", method, "")
    repo.write("Retries.java", f"class Retries {{ {method} }}")
    assert (loose.state, named.state) == ("fresh", "stale")
    edit("Retries.java", "3", "4")
    assert loose.state == "stale"


def test_a_definition_is_followed_past_the_import_that_replaces_it(repo, claim):
    repo.write("app.js", function := "function retry() { send(3) }\n")
    memory = claim("retry() tries 3 times", "app.js")
    repo.write("app.js", "const retry = require('./retry').retry\n")
    repo.write("retry.js", function)
    assert (memory.state, memory.verdict().paths) == ("fresh", ["retry.js"])


def test_a_namesake_is_not_mistaken_for_a_move(repo, claim):
    repo.write("twin.py", F)
    repo.commit()
    memory = claim("f() has a limit of 3", "app.py")
    repo.write("app.py", G)
    repo.write("new.py", "def f(request):\n    return page(request.user, limit=3).render()\n")
    repo.write(".gitignore", "build/\n")
    repo.write("build/app.py", F)
    assert (memory.state, memory.verdict().reason) == ("stale", "f in app.py is gone")


def test_a_definition_that_is_cut_and_later_pasted_is_found_after_that_edit(repo, claim):
    memory = claim("f() has a limit of 3", "app.py")
    repo.write("app.py", G)
    repo.write("src/other.py", G)
    for path in ("src/other.py", "src/deep/new.py"):
        assert memory.verdict(in_hook=True).state == "stale"
        repo.write(path, F)
        assert memory.verdict(in_hook=True, edited=[path]).paths == [path]
        assert memory.verdict(in_hook=True).paths == [path]
        repo.write(path, G)


@pytest.mark.parametrize("settle_seconds", [2.0, 0.02])
def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(app, claim, monkeypatch, settle_seconds):
    monkeypatch.setattr(files, "SETTLE_SECONDS", settle_seconds)
    memory = claim("f() has a limit of 3", "app.py")
    time.sleep(0.05)
    assert memory.state == "fresh"
    before = app.stat()
    app.write_text((F + G).replace("3", "4"))
    os.utime(app, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert memory.state == "stale"


def test_past_the_deadline_nothing_is_vouched_for(claim):
    assert claim("f() has a limit of 3", "app.py").verdict(deadline=time.monotonic() - 1).state == "unchecked"


def test_a_locked_store_does_not_hold_up_a_verdict(home, claim, edit):
    memory = claim("f() has a limit of 3", "app.py")
    edit("app.py", "3", "4")
    writer = open_store(str(home / "ember"))
    with writer:
        assert memory.state == "stale"
    assert writer.execute("SELECT count(*) FROM freshness_notes").get == 0
    writer.close()


def test_notes_can_be_dropped_at_any_time(db, claim, edit):
    memory = claim("f() has a limit of 3", "app.py")
    edit("app.py", "3", "4")
    assert memory.state == "stale"
    prune(db)
    assert db.execute("SELECT count(*) FROM freshness_notes").get > 0
    prune(db, days=0)
    assert db.execute("SELECT count(*) FROM freshness_notes").get == 0
    assert memory.state == "stale"


HOOK = """
import os, sys, time
from ember_core import quickjson
from ember_core.freshness import files
files.SETTLE_SECONDS = 0.02
from ember_core.freshness.judge import Judge
from ember_core.store.connection import open_store
from ember_core.git.checkout import find_checkout

judge = Judge(open_store(os.environ["EMBER_HOME"], hook=True), find_checkout("."), in_hook=True)
used = set()
sys.addaudithook(lambda event, details: event == "open" and str(details[0]).endswith("app.py") and used.add("read"))
sys.addaudithook(lambda event, details: event in ("subprocess.Popen", "os.posix_spawn") and used.add("git"))
state = judge.verdict(quickjson.loads(sys.argv[1])).state
judge.save()
print(state, *sorted(used | {"tree_sitter"}.intersection(sys.modules)))
"""


def test_each_step_of_a_check_is_done_once(repo, claim, edit):
    anchors = quickjson.dumps(claim("f() has a limit of 3", "app.py").anchors)

    def twice():
        time.sleep(0.05)
        return [
            subprocess.check_output([sys.executable, "-c", HOOK, anchors], text=True).strip() for _ in "12"
        ]

    assert twice() == ["fresh read", "fresh"]
    edit("app.py", "return 1", "return 2")
    assert twice() == ["fresh read tree_sitter", "fresh"]
    repo.write("app.py", G)
    assert twice() == ["stale git read tree_sitter", "stale"]
