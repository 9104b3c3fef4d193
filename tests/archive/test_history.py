import hashlib
import re
import shutil

import pytest

from ember_core.archive import history, transcript
from ember_core.project.pause import pause_workspace
from support.repos import Repo
from support.transcripts import SAMPLES, ClaudeTranscript

pytestmark = pytest.mark.usefixtures("keyword_only")

CLAUDE_MEMORY = (
    "---\nname: Test runner\ndescription: How\nmetadata:\n  type: feedback\n---\n\nUse pytest -q.\n"
)
CODEX_MEMORY = """# Task Group: shop checks

scope: running checks
applies_to: cwd={folder}; reuse_rule=safe

## Task 1: fix add, success

### keywords

- calc, add

## Failures and how to do differently

- The checks need a database; start it first. [Task 1][Task 2]

# Task Group: everywhere

applies_to: cwd=any repository; reuse_rule=safe

## User preferences

- The user wants short answers. [Task 1]
"""


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def claude_folder(home, root):
    return home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))


def sample(client, folder):
    return SAMPLES[client].read_text(encoding="utf-8").replace("/home/dev/shop", str(folder))


def titles(ember):
    return sorted(session["title"] for session in ember.json("archive", "list"))


@pytest.fixture
def past(home, repo):
    """Months of use: sessions of each client, and native memories."""
    claude, codex, gemini = claude_folder(home, repo.path), home / ".codex", home / ".gemini" / "tmp"
    put(claude / "one.jsonl", sample("claude", repo.path))
    put(claude / "agent-1.jsonl", SAMPLES["claude"].with_name("subagent-transcript.jsonl").read_text())
    put(claude / "memory" / "runner.md", CLAUDE_MEMORY)
    put(claude / "memory" / "MEMORY.md", "- [Test runner](runner.md) — how to test\n")
    put(codex / "sessions/2026/12/25/rollout-1.jsonl", sample("codex", repo.path / "src"))
    put(codex / "archived_sessions/rollout-2.jsonl", sample("older codex", repo.path))
    put(codex / "memories/MEMORY.md", CODEX_MEMORY.format(folder=repo.path))
    put(gemini / "shop/chats/session-1.jsonl", sample("gemini", repo.path))
    put(gemini / "shop/.project_root", str(repo.path))
    hashed = hashlib.sha256(str(repo.path).encode()).hexdigest()
    put(gemini / hashed / "chats/session-2.json", sample("older gemini", repo.path))


def test_history_is_imported_once_and_native_memories_start_unreviewed(ember, past):
    report = ember.json("import-history")
    assert (report["transcripts"], report["proposals"], report["skipped"]) == (5, 3, [])
    assert len(titles(ember)) == 5
    assert ember.json("archive", "search", "pytest", "--agent", "codex")
    assert ember.contents("proposals") == ["The user wants short answers."]
    proposals = ember.json("list", "--status", "all")
    assert [each["reviewed_at"] for each in proposals] == [None] * 3
    assert {(p["content"], p["kind"], p["agent"], p["scope"]) for p in proposals} == {
        ("Use pytest -q.", "preference", "claude", "workspace"),
        ("The checks need a database; start it first.", "learning", "codex", "workspace"),
        ("The user wants short answers.", "preference", "codex", "global"),
    }
    ember("reject", proposals[0]["id"])
    assert "Nothing new" in ember("import-history").stdout
    assert "Nothing new" in ember("import-history", "--dry-run").stdout


def test_codexs_file_for_all_projects_is_not_read_again_as_one_projects_notes(ember, past, home, repo):
    ember("import-history", "codex")
    before = ember.contents("list", "--status", "all")
    put(home / ".codex/memories/MEMORY.md", CODEX_MEMORY.format(folder=repo.path) + "\n- Answer in French.\n")
    ember("refresh")
    assert "The user wants short answers." in before
    assert ember.contents("list", "--status", "all") == before


def test_a_dry_run_counts_and_changes_nothing(ember, past, home, tmp_path):
    other = Repo.create(tmp_path / "other")
    ClaudeTranscript(claude_folder(home, other.path), other.path).user("Hello")
    assert "Would read 6 sessions and propose 3 memories" in ember("import-history", "--dry-run").stdout
    assert ember.json("archive", "list", "--all") == ember.json("proposals") == []
    assert [workspace["name"] for workspace in ember.json("workspaces")] == ["shop"]
    assert ember.json("import-history", "--here", "claude")["transcripts"] == 1


def test_sessions_go_by_their_recorded_folder_not_by_its_name(ember, home, tmp_path, monkeypatch):
    names = ("work/app", "personal/app", "a-b", "a/b")
    for name in names:
        root = Repo.create(tmp_path / name).path
        ClaudeTranscript(claude_folder(home, root), root).user(f"In {name}")
    put(claude_folder(home, tmp_path / "a-b") / "memory" / "runner.md", CLAUDE_MEMORY)
    report = ember.json("import-history")
    assert report["proposals"] == 0 and report["skipped"][0]["path"].endswith("runner.md")
    for name in names:
        monkeypatch.chdir(tmp_path / name)
        assert titles(ember) == [f"In {name}"]


def test_worktrees_join_their_repository_and_a_vanished_folder_keeps_its_own(ember, home, repo, tmp_path):
    for folder in (repo.worktree(tmp_path / "tree", "feature").path, tmp_path / "gone"):
        ClaudeTranscript(claude_folder(home, folder), folder).user(f"In {folder.name}")
    ember("import-history")
    assert titles(ember) == ["In tree"]
    assert len(ember.json("archive", "list", "--workspace", "gone")) == 1


def test_an_interrupted_run_goes_on_and_a_moved_client_folder_is_found(ember, past, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(shutil.move(home / ".codex", home / "elsewhere")))
    calls, ingest = [], history.ingest

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return ingest(*arguments)

    monkeypatch.setattr(history, "ingest", interrupted)
    ember("import-history", code=1)
    assert ember.json("import-history")["transcripts"] == 3
    assert len(calls) == 6 and len(titles(ember)) == 5


def test_paused_workspaces_and_machine_run_sessions_stay_out(ember, project, home, repo, tmp_path):
    for folder in (repo.path, tmp_path / "ember-model-x", home / "ember" / "run"):
        ClaudeTranscript(claude_folder(home, folder), folder).user("Hello")
    put(home / ".codex/sessions/rollout-1.jsonl", sample("codex", home / ".codex" / "memories"))
    pause_workspace(project, True)
    assert "shop is paused" in ember("import-history").stderr
    assert ember.json("archive", "list", "--all") == []


def test_a_document_too_large_to_read_is_named(ember, past, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_DOCUMENT", 1000)
    [skipped] = ember.json("import-history", "gemini")["skipped"]
    assert skipped["path"].endswith("session-2.json") and "MiB" in skipped["reason"]
