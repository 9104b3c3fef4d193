import fcntl
import json
import re
import shlex
import shutil
import sys
import zipfile
from contextlib import closing

import apsw
import pytest

from ember_core.doctor import databases, probes, trial
from ember_core.embedding import prepare
from ember_core.errors import EmberError
from ember_core.settings.agent_token import agent_token
from ember_core.store.connection import open_store
from ember_core.store.log import log_error
from support.configs import trust_codex_hooks
from support.waiting import eventually


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_S", 300)


@pytest.fixture
def data(home):
    return home / "ember"


@pytest.fixture
def doctor(ember):
    """Runs the doctor, and gives the text of its findings of one level."""

    def run(level="fault", *, code=None):
        findings = ember.json("doctor", code=int(level == "fault") if code is None else code)
        return "\n".join(f"{f['area']}: {f['message']} {f['fix']}" for f in findings if f["level"] == level)

    return run


def edit_json(path, change):
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def test_a_sound_install_passes_and_is_left_with_no_trace(ember, data):
    ember("install-hooks", "claude")

    said = ember("doctor").stdout

    assert "saved, embedded, recalled" in said and "No hook has fired yet" in said
    assert "8 hooks in" in said and "The MCP server in" in said and said.count("ran and answered") == 2
    with closing(open_store(str(data))) as db:
        assert [db.execute(f"SELECT count(*) FROM {t}").get for t in ("sessions", "events", "memories")] == [
            0
        ] * 3


def test_it_shows_when_each_client_last_fired(ember, keyword_only, fire, doctor):
    ember("install-hooks", "gemini", "--no-mcp")
    fire.start(client="gemini")
    fire.start(session="two", env={"EMBER_AGENT": "reviewer"})
    found = doctor("ok")
    assert "Gemini CLI: Last fired" in found and "under the name reviewer" in found


def test_codex_hooks_are_a_fault_until_trusted_and_again_once_changed(
    ember, keyword_only, doctor, data, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    ember("install-hooks", "codex", "--no-mcp")
    assert "not trusted yet" in doctor()
    trust_codex_hooks(data)
    assert "You have trusted" in doctor("ok")
    edit_json(
        tmp_path / "codex" / "hooks.json", lambda s: s["hooks"]["Stop"][0]["hooks"][0].update(timeout=9)
    )
    assert "changed since you trusted them (Stop)" in doctor()


def test_commands_whose_python_is_gone_are_faults(ember, keyword_only, doctor, home):
    ember("install-hooks", "gemini")
    path = home / ".gemini" / "settings.json"
    path.write_text(path.read_text().replace(sys.executable, str(home / "gone" / "python")))
    hooks, server = doctor().splitlines()
    assert "Python is gone" in hooks and "ember install-hooks gemini" in hooks
    assert "Python is gone" in server and "ember install-mcp gemini" in server


def test_a_missing_hook_and_a_switch_are_faults(ember, keyword_only, doctor, home):
    ember("install-hooks", "claude", "--no-mcp")
    edit_json(
        home / ".claude" / "settings.json", lambda s: s.update(disableAllHooks=s["hooks"].pop("Stop") != [])
    )
    found = doctor()
    assert "lacks Ember's hook for Stop" in found and "disableAllHooks" in found


def test_a_projects_switch_outranks_the_users(ember, keyword_only, doctor, home, repo):
    ember("install-hooks", "claude", "--no-mcp")
    repo.write(".claude/settings.json", '{"disableAllHooks": true}')
    assert f"disableAllHooks in {repo.path}/.claude/settings.json" in doctor()
    edit_json(home / ".claude" / "settings.json", lambda s: s.update(disableAllHooks=True))
    repo.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    assert doctor(code=0) == ""


@pytest.mark.parametrize(
    ("text", "fault"), [("x = ", "config.toml cannot"), ("features = 1\nhooks = 2", "trusted")]
)
def test_an_odd_codex_config_gives_one_true_fault(ember, keyword_only, doctor, home, text, fault):
    ember("install-hooks", "codex")
    config = home / ".codex" / "config.toml"
    config.write_text(f"{text}\n{config.read_text()}")
    ember("install-hooks", "codex", "--no-mcp")
    [found] = doctor().splitlines()
    assert fault in found


def test_an_entry_for_http_is_kept_and_is_a_fault_once_its_token_is_replaced(
    ember, keyword_only, doctor, home, data
):
    header = {"Authorization": f"Bearer {agent_token(str(data))}"}
    entry = {"type": "http", "url": "http://127.0.0.1:4317/mcp", "headers": header}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"ember": entry}}))
    assert [row["action"] for row in ember.json("install-mcp", "claude")] == ["unchanged"]
    assert "over HTTP" in doctor("ok")
    agent_token(str(data), renew=True)
    assert "no longer opens it" in doctor()


def test_a_file_that_the_client_ignores_is_a_fault(ember, keyword_only, doctor, home):
    ember("install-hooks", "claude", "--no-mcp")
    with (home / ".claude" / "settings.json").open("a") as file:
        file.write("// mine")
    assert "it has comments" in doctor()


def test_a_command_that_came_with_a_repository_is_not_run(keyword_only, doctor, repo):
    hook = {"command": f"touch {repo.path}/ran # import ember_hooks.stop"}
    server = {"command": "sh", "args": ["-c", f"touch {repo.path}/ran # -m ember_core mcp"]}
    repo.write(".gemini/settings.json", json.dumps({"hooks": {"AfterAgent": [{"hooks": [hook]}]}}))
    repo.write(".mcp.json", json.dumps({"mcpServers": {"ember": server}}))
    assert doctor("note", code=1).count("set up by another Ember") == 2
    assert not (repo.path / "ran").exists()


def test_a_client_that_is_here_without_ember_is_noted_and_never_run(keyword_only, doctor, home, monkeypatch):
    (home / "claude").write_text(f"#!/bin/sh\n: > {home}/ran\n")
    (home / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    assert "ember install-hooks claude" in doctor("note")
    assert not (home / "ran").exists()


@pytest.mark.parametrize(
    ("script", "cause"), [("echo Welcome; cat", "printed 'Welcome'"), ("echo Oops >&2", "'Oops'")]
)
def test_a_command_that_chatters_is_described(script, cause):
    assert cause in probes.probe_hook(["sh", "-c", script])


def test_a_command_that_hangs_is_described(monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_S", 0.1)
    assert "did not answer" in probes.probe_hook(["sh", "-c", "exec sleep 600"])


def test_what_a_commands_shell_started_is_ended_with_it(tmp_path):
    with open(tmp_path / "lock", "w") as lock:
        script = (
            f"import fcntl, time; fcntl.flock(f := open({lock.name!r}), 2); print('Held'); time.sleep(120)"
        )
        command = f"{shlex.join([sys.executable, '-u', '-c', script])} || true"
        assert "Held" in probes.probe_hook(["sh", "-c", command])
        eventually(lambda: can_lock(lock), 60)


def can_lock(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def test_broken_settings_are_named_and_the_other_checks_still_run(ember, keyword_only, doctor, data):
    ember("remember", "Deploys go out on Tuesdays")
    (data / "config.toml").write_text("embedder = ")
    assert "config.toml is not valid TOML" in doctor()
    assert "1 active memory" in doctor("ok", code=1)


@pytest.mark.parametrize("damage", ["garbage", "truncated", "one page"])
def test_the_fix_for_a_damaged_store_brings_the_memories_back(ember, keyword_only, doctor, data, damage):
    ember("remember", "Deploys go out on Tuesdays")
    ember("backup", data.parent / "my backup.zip")
    (data / "backups" / "newer-but-cut-short.zip").write_bytes(b"PK")
    store = data / "ember.db"
    whole = store.read_bytes()
    broken = {
        "garbage": b"x" * 9000,
        "truncated": whole[:9000],
        "one page": whole[:8192] + b"x" * 4096 + whole[12288:],
    }
    store.write_bytes(broken[damage])

    found = doctor()

    assert "is damaged" in found and store.read_bytes() == broken[damage]
    ember(*shlex.split(found.split("`")[1])[1:], "--yes")
    assert ember.contents("list") == ["Deploys go out on Tuesdays"]
    assert doctor(code=0) == ""


def test_a_damaged_archive_and_code_index_each_get_their_own_fix(ember, keyword_only, doctor, data, repo):
    repo.write("cart.py", "def total():\n    return 1\n")
    ember("archive", "add", "A note")
    ember("code", "index")
    backup = ember.json("backup")["path"]
    ember("remember", "Saved after the backup")
    for path in data.rglob("*.db"):
        if path.name != "ember.db":
            path.write_bytes(b"x" * 9000)
    archive, index = doctor().splitlines()
    assert f"Unzip archive.db from {backup}, run `ember restore archive.db`" in archive
    assert "ember code index" in index

    with zipfile.ZipFile(backup) as bundle:
        bundle.extract("archive.db")
    ember("restore", "archive.db", "--yes")
    shutil.rmtree(data / "code")
    ember("code", "index")

    assert doctor(code=0) == ""
    assert ember.json("archive", "list") and ember.contents("list") == ["Saved after the backup"]


def test_writes_that_keep_failing_are_told_in_each_session_and_are_a_fault(
    project, fire, doctor, monkeypatch
):
    monkeypatch.setattr(databases, "LOCK_WAIT_MS", 50)
    project.db.execute("INSERT INTO meta VALUES ('dreamed_at', unixepoch())")  # so that no worker starts
    with project.db:
        for session in ("one", "two", "three"):
            assert "ember doctor" in fire.start(session=session).message
        assert "locked" in doctor()
        assert "3 hook calls wait" in doctor("note", code=1)


def test_a_store_from_a_newer_ember_is_a_fault(project, doctor):
    project.db.execute("PRAGMA user_version = 999")
    assert "Upgrade Ember" in doctor()


def test_a_data_folder_that_cannot_exist_is_a_fault(doctor, home, monkeypatch):
    (home / "file").touch()
    monkeypatch.setenv("EMBER_HOME", str(home / "file" / "ember"))
    found = doctor()
    assert "Set EMBER_HOME" in found and "check itself failed" not in found


def test_a_failed_download_is_a_fault_and_is_tried_again_at_once(doctor, monkeypatch):
    def unreachable(*arguments):
        raise OSError("no network")

    with monkeypatch.context() as patch:
        patch.setattr(prepare, "_fetch", unreachable)
        assert "no network" in doctor()
    assert "all-MiniLM-L6-v2" in doctor("ok")


def test_a_damaged_model_is_a_fault(embedded_project, doctor, data, home):
    shutil.copy(embedded_project.embedder.model["tokenizer"], home / "tokenizer.json")
    (home / "model.onnx").write_text("cut short")
    (data / "config.toml").write_text(f'embedder = "onnx"\n[embedding]\nmodel = "{home}"\n')
    assert f"delete {home / 'model.onnx'}" in doctor()


def test_a_recall_that_finds_nothing_or_crashes_is_a_fault(keyword_only, doctor, monkeypatch):
    monkeypatch.setattr(trial, "recall", lambda project, query: [])
    assert "could not be recalled" in doctor()
    monkeypatch.setattr(trial, "recall", lambda project, query: apsw.Connection("").execute("nonsense"))
    assert "The check itself failed (SQLError" in doctor()


def test_recent_errors_are_grouped_and_pauses_are_noted(ember, keyword_only, doctor, data):
    for _ in range(3):
        log_error(str(data), "stop", EmberError("The disk is full."))
    ember("pause")
    found = doctor("note")
    assert re.search(r"stop, 3 times, last .*: The disk is full", found) and "ember resume" in found


@pytest.mark.parametrize("client", ["copilot", "opencode", "cursor"])
def test_hooks_in_a_flat_list_or_a_script_are_found_and_run(ember, keyword_only, client):
    ember("install-hooks", client, "--no-mcp")
    [hooks] = [each for each in ember.json("doctor") if " hooks in " in each["message"]]
    assert "ran and answered" in hooks["message"]
