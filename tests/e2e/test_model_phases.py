"""The model phases through the real `claude` and `codex`, with Ember's hooks and MCP server installed in them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ember_core.dream.flags import open_flags
from support.clients import RIG, path_with_node, program, run_session, shell
from support.dreams import CHATTER, agent, learned, note, proposed, talk
from support.models import configure, mock_program

QUOTE = "we keep money in cents because floats round badly"
FACT = "Money is kept in cents, because floats round badly."
BRIDGE = "A merged migration can block orders overnight."
QUESTION = "Who is paged when a nightly deploy fails?"

# The rig starts this in the client's place, so the client that Ember starts gets the rig's network and model.
DREAM = """
from ember_core.settings.edit import change_setting
change_setting(os.environ["EMBER_HOME"], "llm.arguments", json.dumps(sys.argv[1:]))
os.execv(sys.executable, [sys.executable, "-m", "ember_core", "dream", "--json"])
"""


def dream_in_rig(client, tmp_path, steps):
    configure("llm", provider=client, program=str(program(client)))
    script = tmp_path / "steps.json"
    script.write_text(json.dumps(steps))
    command = [sys.executable, RIG / "run_session.py", client, "--raw", "--script", script, "--timeout=300"]
    command += ["--bin", mock_program(tmp_path / "dream", DREAM), "--home", Path.home(), "--repo", Path.cwd()]
    command += [f"--env=EMBER_HOME={os.environ['EMBER_HOME']}"]
    if client == "codex":  # hooks that nobody has trusted would be skipped anyway, which would prove nothing
        command += ["--", "--dangerously-bypass-hook-trust"]
    rig = subprocess.run(command, env={"PATH": path_with_node(), "HOME": str(tmp_path)}, capture_output=True)
    assert rig.stdout, rig.stderr.decode()
    return json.loads(rig.stdout)


def answering(client, cue, answer):
    reply = (
        {"tool": "StructuredOutput", "input": answer} if client == "claude" else {"text": json.dumps(answer)}
    )
    return {**reply, "when": cue}


@pytest.fixture(params=["claude", "codex"])
def client(request, project, ember, home):
    """A client with Ember installed, and with a hook of the user's own that leaves a file when it fires."""
    name = request.param
    program(name)
    settings = home / f".{name}" / ("settings.json" if name == "claude" else "hooks.json")
    settings.parent.mkdir()
    witness = [{"hooks": [{"type": "command", "command": f"touch '{home / 'fired'}'"}]}]
    settings.write_text(
        json.dumps({"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), witness)})
    )
    ember("install-hooks", name)
    ember("install-mcp", name)
    return name


def test_every_model_phase_runs_and_no_hook_fires(client, project, repo, home, tmp_path, ember):
    talk(project, f"As agreed, {QUOTE}.", agent(CHATTER))
    texts = ["Deploys run every night from main", "Migrations lock the orders table"]
    texts += [f"The orders service stores its invoices in {store}" for store in ("Postgres", "Oracle")]
    sources = [{"id": note(project, text).short_id, "quote": text} for text in texts]
    fact = {"text": FACT, "kind": "decision", "quotes": [QUOTE], "contradicts": ""}
    steps = [
        answering(client, "Read this coding session", {"facts": [fact], "repeated": []}),
        answering(client, "numbered pair", {"verdicts": [{"pair": 1, "verdict": "contradiction"}]}),
        answering(client, "together imply", {"notes": [{"text": BRIDGE, "sources": sources[:2]}]}),
        answering(client, "leave open", {"notes": [{"text": QUESTION, "sources": sources[:1]}]}),
    ]
    report = dream_in_rig(client, tmp_path, steps)

    assert report["exit_code"] == 0, report["stdout"] + report["stderr"]
    assert (learned(project), proposed(project)) == ([FACT, BRIDGE], [QUESTION])
    assert [flag.kind for flag in open_flags(project)] == ["contradiction"]
    assert not (home / "fired").exists()
    assert project.db.execute("SELECT count(*) FROM events").get == 0
    assert not list(home.glob(".claude/projects/*/*.jsonl")) + list(home.glob(".codex/sessions/**/*.jsonl"))
    bodies = [request["body"] for request in report["requests"] if request["kind"] == "turn"]
    assert len(bodies) == 4
    offered = {tool["name"] for body in bodies for tool in body.get("tools", [])}
    assert offered <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert not re.search(
        "### `exec_command`|memory_recall", json.dumps(bodies)
    )  # Codex lists its own in the input
    calls = ember.json("usage")["calls"]
    assert [(row["calls"], row["input_tokens"], row["tokens_estimated"]) for row in calls] == [
        (1, 100, False)
    ] * 4

    ember("pause", "--all")
    run_session(client, repo.path, "Hello")
    assert (home / "fired").exists(), "an ordinary session must fire the hook that the cycle did not"


def test_a_model_that_only_talks_gives_no_memory(client, project, tmp_path):
    talk(project, f"As agreed, {QUOTE}.", agent(CHATTER))
    report = dream_in_rig(client, tmp_path, [{"text": "You've hit your limit"}] * 5)
    phases = {phase["name"]: phase for phase in json.loads(report["stdout"])["phases"]}
    assert phases["distil"]["state"] == "failed"
    assert "hit your limit" in phases["distil"]["note"]
    assert learned(project) == proposed(project) == []


def test_the_model_can_run_no_command_and_write_no_file(client, project, tmp_path):
    talk(project, f"As agreed, {QUOTE}.", agent(CHATTER))
    made = tmp_path / "made"
    patch = json.dumps(f"*** Begin Patch\n*** Add File: {made}\n+x\n*** End Patch\n")
    write = {
        "claude": {"tool": "Write", "input": {"file_path": str(made), "content": "x"}},
        "codex": {"tool": "exec", "input": f"text(await tools.apply_patch({patch}));"},
    }
    report = dream_in_rig(client, tmp_path, [shell(client, f"touch '{made}'"), write[client]])
    assert len([request for request in report["requests"] if request["kind"] == "turn"]) >= 3
    assert not made.exists()
