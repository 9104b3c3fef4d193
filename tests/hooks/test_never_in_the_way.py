"""Whatever is wrong, a hook exits 0 and prints only what its client accepts. `fire` checks both on every call."""

import json
import os
import subprocess
import sys
from pathlib import Path

import apsw
import pytest

from ember_core.process import QUIET_VARIABLE
from ember_core.store.log import read_log
from ember_installers.clients import HOOK_CLIENTS
from support.waiting import eventually

EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "SessionEnd"]
SILENT = EVENTS[3:]
RULE = "Database migrations must be run by hand with make migrate."
ASK = "How must database migrations be run?"
SAMPLES = {"claude": "claude-code", "codex": "codex", "gemini": "gemini-cli"}


def whole_session(fire, **options):
    fields = {"source": "startup", "prompt": ASK, "last_assistant_message": "By hand.", "tool_name": "Read"}
    fired = {
        event: fire(event, tool_input={"file_path": "README.md"}, **fields, **options) for event in EVENTS
    }
    assert [fired[event].stdout for event in SILENT] == ["", "", ""]
    return [each.message for each in fired.values() if each.message]


@pytest.mark.parametrize(
    "stdin", [b"", b"{", b"[1]", b"\xff\xfe\0", b"[" * 100_000], ids=lambda data: repr(data[:5])
)
def test_broken_input_is_logged_and_told_once(fire, home, stdin):
    told = [
        fire.raw(event, stdin).message for event in ("SessionStart", "UserPromptSubmit", "UserPromptSubmit")
    ]
    assert "not a JSON object" in told[0]
    assert told[1:] == ["", ""]
    assert [fire.raw(event, stdin).stdout for event in EVENTS[2:]] == [""] * 4
    assert len(read_log(str(home / "ember"), "errors", 20)) == 7


def test_fields_of_the_wrong_type_are_ignored(fire, home):
    odd = dict.fromkeys(
        ["prompt", "source", "tool_name", "tool_input", "tool_response", "cwd", "transcript_path"], 7
    )
    assert [fire(event, **odd, last_assistant_message=[{}]).stdout for event in EVENTS[:5]] == [""] * 5
    assert not read_log(str(home / "ember"), "errors", 20)


def test_an_unknown_flag_does_no_harm(fire):
    command = [sys.executable, "-I", "-m", "ember_hooks.prompt", "--nonsense", "--home"]
    done = subprocess.run(command, input=b'{"hook_event_name": "Later"}', capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("client", SAMPLES)
def test_every_captured_payload_is_accepted(fire, repo, home, client):
    events = {event.name for event in HOOK_CLIENTS[client].hooks.events}
    for sample in sorted(Path(__file__).parent.parent.glob(f"samples/{SAMPLES[client]}/hooks/*.json")):
        if (event := sample.name.partition(".")[0]) in events:
            fire.raw(event, sample.read_bytes().replace(b"/home/dev/shop", bytes(repo.path)), client)
    assert not [entry for entry in read_log(str(home / "ember"), "errors", 50) if "hook" in entry["source"]]


def test_a_huge_prompt_is_still_answered(fire, ember):
    ember("remember", RULE)
    assert RULE in fire.prompt("log line 12345\n" * 350_000 + ASK).context


def test_input_past_the_limit_is_refused(fire):
    assert "larger than 64 MiB" in fire.raw("UserPromptSubmit", b" " * (65 * 2**20)).message


def test_a_damaged_store_is_told_once_and_left_alone(fire, home):
    store = home / "ember" / "ember.db"
    store.write_bytes(garbage := b"not a database " * 1000)
    [told] = whole_session(fire)
    assert "damaged" in told
    assert store.read_bytes() == garbage


def test_a_newer_store_is_told_once_and_left_alone(fire, project, home):
    project.db.execute("PRAGMA user_version = 999; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    before = (home / "ember" / "ember.db").read_bytes()
    [told] = whole_session(fire)
    assert "newer Ember" in told
    assert (home / "ember" / "ember.db").read_bytes() == before


def test_a_locked_store_still_recalls_and_loses_nothing(fire, ember, repo, home):
    ember("remember", RULE)
    other = apsw.Connection(str(home / "ember" / "ember.db"))
    other.execute("BEGIN IMMEDIATE")
    first = fire.prompt(ASK)
    assert RULE in first.context
    assert "locked" in first.message
    assert fire.prompt(ASK).stdout == ""
    repo.write("migrate.py", "STEPS = []\n")
    fire.stop("I wrote migrate.py. Next: run it.")
    other.close()
    fire("SessionEnd")
    [draft] = eventually(lambda: ember.contents("proposals"))
    assert "I wrote migrate.py." in draft


def test_a_data_folder_that_cannot_be_made_is_told_at_the_start(fire, repo):
    fire.ember_home = repo.path / "README.md" / "ember"
    [told] = whole_session(fire)
    assert "writable folder" in told


def test_a_fault_in_a_silent_hook_is_told_by_the_next_that_may_speak(fire, project):
    project.db.execute("CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT missing(); END")
    assert fire.stop("Done.").stdout == ""
    project.db.execute("DROP TRIGGER broken")
    assert "stop hook failed" in fire.start(session="two").message
    assert fire.prompt(ASK, session="two").message == ""


def test_without_git_the_tools_tell_what_changed(fire, ember, repo):
    no_git = {"PATH": str(repo.path / "nothing")}
    fire.start(env=no_git)
    fire.prompt("Write the notes file.", env=no_git)
    fire.tool("Write", {"file_path": str(repo.write("notes.txt", "hello"))}, env=no_git)
    fire.stop("I wrote it.", env=no_git)
    assert ember.json("proposals")[0]["files"] == ["notes.txt"]


def test_without_the_model_recall_is_by_keyword_and_says_so_once(fire, ember, home):
    ember("remember", RULE)
    (home / "ember" / "config.toml").unlink()
    first, second = fire.prompt(ASK), fire.prompt("Something else entirely.")
    assert RULE in first.context
    assert "keyword only" in first.message
    assert second.stdout == ""


def test_broken_settings_are_told_and_the_last_good_ones_used(fire, ember, home):
    ember("remember", RULE)
    (home / "ember" / "config.toml").write_text("embedder = none\n")
    fired = fire.prompt(ASK)
    assert RULE in fired.context
    assert "not valid TOML" in fired.message


@pytest.mark.parametrize(
    "handler",
    [
        "print('chatter'); import os; os.system('echo more')",
        "import time; time.sleep(600)",
        "raise SystemExit(2)",
    ],
)
def test_a_handler_that_chatters_hangs_or_exits_is_contained(repo, handler):
    code = f"from ember_hooks.runner import run\ndef handle(call, session):\n    {handler}\nrun('stop', handle, 2)"
    payload = json.dumps({"session_id": "one", "hook_event_name": "Stop"}).encode()
    done = subprocess.run([sys.executable, "-I", "-c", code], input=payload, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_text_survives_a_legacy_encoding_and_a_lone_surrogate(fire, ember):
    ember("remember", note := "Đ 数据 🎉 the emoji export needs utf8mb4 columns in MySQL")
    legacy = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    assert note in fire.prompt("\ud83d why does the emoji export need utf8mb4 columns?", env=legacy).context


def test_the_projects_own_modules_are_not_imported(fire, ember, repo):
    ember("remember", RULE)
    for name in ("json.py", "apsw.py", "ember_core/__init__.py"):
        repo.write(name, "raise SystemExit(2)\n")
    assert RULE in fire.prompt(ASK, env={"PATH": os.defpath}).context


@pytest.mark.parametrize(
    "payload",
    [
        {
            "cursor_version": "3.1",
            "conversation_id": "c",
            "session_id": "c",
            "hook_event_name": "UserPromptSubmit",
        },
        {"sessionId": "v", "hookEventName": "UserPromptSubmit"},
        {"session_id": "c", "hook_event_name": "beforeSubmitPrompt"},
    ],
)
def test_other_editors_payloads_do_nothing(fire, ember, payload):
    ember("remember", RULE)
    assert (
        fire.raw("UserPromptSubmit", b"\xef\xbb\xbf" + json.dumps({**payload, "prompt": ASK}).encode()).stdout
        == ""
    )


def test_agents_that_ember_or_codex_run_for_themselves_get_nothing(fire, ember, home):
    ember("remember", RULE, "--global")
    assert fire.prompt(ASK, env={QUIET_VARIABLE: "1"}).stdout == ""
    assert fire.prompt(ASK, client="codex", cwd=str(home / ".codex" / "memories")).stdout == ""
    assert RULE in fire.prompt(ASK, client="codex").context


def test_hooks_leave_the_repository_as_it_was(fire, ember, repo):
    ember("remember", RULE, "--file", "README.md")
    os.utime(repo.path / "README.md", (1, 1))  # a plain `git status` would now rewrite the index

    def tree():
        return {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    before = tree()
    whole_session(fire)
    ember("dream")
    assert tree() == before


def test_the_end_of_a_session_does_not_wait_for_a_locked_store(fire, project):
    with project.db:
        fire("SessionEnd")
    assert eventually(lambda: project.db.execute("SELECT kind FROM events").get) == "end"
    assert fire.start(session="two").message == ""


def test_with_no_time_for_checks_a_hook_gives_only_what_needs_none(ember, repo):
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    ember("remember", fact := "retry_upload gives up after 3 tries.", "--file", "upload.py", "--pin")
    ember("remember", RULE)
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n\n\nLIMIT = 1\n")
    code = (
        "from ember_hooks import dispatch, session_start\ndispatch.CHECK_SECONDS = -1\nsession_start.main()"
    )
    payload = json.dumps({"session_id": "one", "hook_event_name": "SessionStart", "source": "compact"})
    done = subprocess.run([sys.executable, "-I", "-c", code], input=payload, capture_output=True, text=True)
    assert RULE in done.stdout and fact not in done.stdout
