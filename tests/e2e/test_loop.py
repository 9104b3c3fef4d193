"""The whole loop in the real clients, judged by what their model was sent."""

import sys
import time

import pytest

from support.clients import AGENTS, path_with_node, read, run_session, say, shell
from support.configs import trust_codex_hooks

FIX = "printf 'def add(a, b):\\n    return a + b\\n' > calc.py"
OUTCOME = "I fixed add() in calc.py. Next: cover the overflow of the marigold counter."
QUESTION = "How many times does retry_upload try before it gives up?"
UPLOAD = "def retry_upload():\n    return range({})\n"
FOR_THE_PROMPT = "retry_upload gives up after 3 tries, because the gateway bans a fourth"
FOR_THE_FILE = "Finance signs off each change to the rounding in this ledger"
FOR_THE_ERROR = "ECONNREFUSED on port 5433 means that the bastion tunnel is down"


def spies(folder):
    """A PATH on which `claude`, `codex` and `gemini` only leave a mark."""
    folder.mkdir()
    for name in AGENTS:
        (folder / name).write_text(f"#!/bin/sh\n: > '{folder}/called'\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{path_with_node()}"}


def eventually(find, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return found


def fill_the_briefing(ember):
    """A session opens with the most important memories, which would hide what the later hooks do."""
    for rule in ("Releases are cut on Tuesdays", "The changelog is in British English", "Icons are SVG"):
        ember("remember", rule, "--importance", "1")


@pytest.mark.parametrize(
    ("author", "reader"), [("claude", "codex"), ("codex", "gemini"), ("gemini", "claude")]
)
def test_a_session_is_archived_and_its_handoff_reaches_another_client_only_once_approved(
    ember, repo, tmp_path, author, reader
):
    repo.write("calc.py", "def add(a, b):\n    return a - b\n")
    repo.commit()
    ember("install-hooks", author, reader, "--no-mcp")
    env = spies(tmp_path / "spies")

    work = run_session(
        author, repo.path, "Fix add() in calc.py.", [shell(author, FIX), say(OUTCOME)], env=env
    )

    [draft] = ember.json("proposals")
    assert (draft["kind"], draft["agent"], draft["files"]) == ("handoff", author, ["calc.py"])
    assert len(work.turns) == 2, "a hook made the client take another turn"
    assert eventually(lambda: ember.json("status")["last_dream"]), "SessionEnd started no worker"
    assert eventually(lambda: OUTCOME in [hit["text"] for hit in ember.json("archive", "search", "marigold")])

    before = run_session(reader, repo.path, "Where did we leave the work on calc.py?", env=env)
    assert f"The last session ({author}" in before.sent and "marigold" not in before.sent

    ember("approve", draft["id"])
    after = run_session(reader, repo.path, "Where did we leave the work on calc.py?", env=env)
    assert after.turns[0].count(draft["id"][:8]) == 1 and "marigold" in after.turns[0]
    assert not (tmp_path / "spies" / "called").exists(), "Ember called a model with its default settings"


@pytest.mark.parametrize("client", AGENTS)
def test_memories_arrive_at_the_moment_of_need_and_not_after_their_code_changes(ember, repo, client):
    repo.write("upload.py", UPLOAD.format(3))
    ledger = repo.write("ledger.py", "ROUNDING = 'half-even'\n")
    repo.commit()
    ember("install-hooks", client, "--no-mcp")
    fill_the_briefing(ember)
    ember("remember", FOR_THE_PROMPT, "--file", "upload.py")
    ember("remember", FOR_THE_FILE, "--file", "ledger.py")
    ember("remember", FOR_THE_ERROR)
    failing = shell(client, "echo 'Error: connect ECONNREFUSED 127.0.0.1:5433' >&2; exit 1")

    session = run_session(client, repo.path, QUESTION, [read(client, ledger), failing, say("Three.")])

    memories = (FOR_THE_PROMPT, FOR_THE_FILE, FOR_THE_ERROR)
    seen = [[turn.count(memory) for memory in memories] for turn in session.turns]
    assert seen == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]

    repo.write("upload.py", UPLOAD.format(5))
    later = run_session(client, repo.path, QUESTION)
    assert "Icons are SVG" in later.sent and FOR_THE_PROMPT not in later.sent


@pytest.mark.parametrize("client", ["claude", "codex"])  # Gemini fires no hook after it compresses
def test_the_checkpoint_and_the_briefing_return_after_a_compaction(ember, keyword_only, repo, client):
    ember("install-hooks", client, "--no-mcp")
    fill_the_briefing(ember)
    steps = [
        shell(client, "true"),
        shell(client, "true"),
        {**shell(client, FIX), "input_tokens": 990_000},
        say("Done."),
    ]

    session = run_session(client, repo.path, "Fix add() in calc.py for the marigold release.", steps)

    assert "compaction" in [request["kind"] for request in session.requests]
    _, found, checkpoint = session.turns[-1].partition("before it was compacted")
    assert found and "marigold" in checkpoint[:1500] and "calc.py" in checkpoint[:1500]
    assert session.turns[-1].count("Icons are SVG") == 1


@pytest.mark.parametrize("client", AGENTS)
def test_sessions_go_on_after_ember_is_uninstalled(ember, keyword_only, repo, home, client):
    for row in ember.json("install-hooks", client):
        path = home / row["path"]
        path.write_text(path.read_text().replace(sys.executable, str(home / "gone" / "python")))

    session = run_session(
        client, repo.path, "Say hello.", [shell(client, "echo $((6 * 707))"), say("Hello there.")]
    )

    assert len(session.turns) == 2 and "4242" in session.turns[1] and "Hello there." in session.stdout
    assert "Ember cannot start" not in session.sent


def test_the_doctor_judges_trust_as_codex_does(ember, keyword_only, repo, home):
    repo.write("ledger.py", "ROUNDING = 'half-even'\n")
    ember("install-hooks", "codex")
    fill_the_briefing(ember)
    ember("remember", FOR_THE_FILE, "--file", "ledger.py")
    steps = [read("codex", "ledger.py"), say("Read.")]

    assert "Icons are SVG" not in run_session("codex", repo.path, "Say hello.", trust=False).sent
    assert "not trusted yet" in ember("doctor", code=1).stdout

    trust_codex_hooks(home / "ember")
    trusted = run_session("codex", repo.path, "Say hello.", steps, trust=False)
    assert "Icons are SVG" in trusted.turns[0] and FOR_THE_FILE in trusted.turns[1]
    assert "Last fired" in ember("doctor").stdout
