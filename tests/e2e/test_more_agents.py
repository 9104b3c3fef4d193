"""Copilot CLI and OpenCode, judged by what their model was sent."""

import sys

import pytest

from support.clients import MORE_AGENTS, call_ember, read, run_session, say, shell

RULE = "Always write the changelog in British English"
FOR_THE_PROMPT = "retry_upload gives up after 3 tries, because the gateway bans a fourth"
FOR_THE_FILE = "Finance signs off each change to the rounding in this ledger"
FOR_THE_ERROR = "ECONNREFUSED on port 5433 means that the bastion tunnel is down"
QUESTION = "How many times does retry_upload try before it gives up?"

pytestmark = pytest.mark.usefixtures("keyword_only")


@pytest.mark.parametrize("client", MORE_AGENTS)
def test_each_memory_arrives_once_and_the_turn_leaves_a_draft(ember, repo, client):
    repo.write("upload.py", "def retry_upload():\n    return range(3)\n")
    ledger = repo.write("ledger.py", "ROUNDING = 'half-even'\n")
    repo.commit()
    ember("install-hooks", client)
    ember("install-hooks", "claude", "--project", "--no-mcp")  # Copilot runs these too
    for text in (RULE, "Releases are cut on Tuesdays", "Icons are SVG", "The office is in Leeds"):
        ember("remember", text, "--importance", "1")
    ember("remember", FOR_THE_PROMPT, "--file", "upload.py")
    ember("remember", FOR_THE_FILE, "--file", "ledger.py")
    ember("remember", FOR_THE_ERROR)
    failing = shell(client, "echo 1 > new.py; echo 'Error: connect ECONNREFUSED 127.0.0.1:5433' >&2; exit 1")
    steps = [read(client, ledger), failing, call_ember(client, "memory_recall", {"query": "office"})]

    session = run_session(
        client, repo.path, QUESTION, [*steps, say("I added new.py. Next: cover the marigold.")]
    )

    memories = (RULE, FOR_THE_PROMPT, FOR_THE_FILE, FOR_THE_ERROR)
    seen = [[turn.count(memory) for memory in memories] for turn in session.turns]
    assert seen == [[1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1]]
    assert "1 memory in shop" in session.turns[3]
    [draft] = ember.json("proposals")
    assert draft["agent"] == client and "marigold" in draft["content"]
    ember("import-history", client)
    archived = sorted(ember.json("archive", "grep", "."), key=lambda turn: turn["turn"])
    assert [turn["role"] for turn in archived] == ["user", "command", "error", "assistant"]
    assert (archived[0]["text"], archived[2]["text"]) == (
        QUESTION,
        "Error: connect ECONNREFUSED 127.0.0.1:5433",
    )


def test_copilot_is_served_through_claude_codes_hooks_where_it_has_none(ember, repo):
    ember("install-hooks", "claude", "--project", "--no-mcp")
    ember("remember", RULE)
    assert run_session("copilot", repo.path, "Say hello.").turns[0].count(RULE) == 1


@pytest.mark.parametrize(
    ("client", "task"),
    [("copilot", {"agent_type": "explore", "name": "look"}), ("opencode", {"subagent_type": "explore"})],
)
def test_a_subagent_is_briefed(ember, repo, client, task):
    ember("install-hooks", client, "--no-mcp")
    ember("remember", RULE)
    start = {"tool": "task", "input": {**task, "description": "Look", "prompt": "List the callers."}}

    _, subagent, _ = run_session(
        client, repo.path, "Say marigold.", [start, say("None."), say("Done.")]
    ).turns

    assert "marigold" not in subagent and subagent.count(RULE) == 1


@pytest.mark.parametrize("client", MORE_AGENTS)
def test_sessions_go_on_after_ember_is_uninstalled(ember, repo, home, client):
    for row in ember.json("install-hooks", client):
        path = home / row["path"]
        path.write_text(path.read_text().replace(sys.executable, str(home / "gone" / "python")))

    session = run_session(
        client, repo.path, "Say hello.", [shell(client, "echo $((6 * 707))"), say("Hello.")]
    )

    assert len(session.turns) == 2 and "4242" in session.turns[1] and "Hello." in session.stdout


@pytest.mark.parametrize(("teacher", "pupil"), [("copilot", "opencode"), ("opencode", "copilot")])
def test_a_correction_and_a_trap_cross_to_the_other_client(ember, repo, teacher, pupil):
    script = '[ "$1" = --suite ] && echo passed || { echo "check: unknown option $1" >&2; exit 2; }'
    repo.write("check", f"#!/bin/sh\n{script}\n").chmod(0o755)
    repo.commit()
    ember("install-hooks", teacher, pupil, "--no-mcp")
    steps = [
        shell(teacher, "./check --tests unit"),
        shell(teacher, "./check --suite unit"),
        say("They pass."),
    ]

    run_session(teacher, repo.path, "From now on, always use pnpm here, never npm. Run the checks.", steps)
    first = run_session(pupil, repo.path, "Add a footer to the page.").turns[0]

    assert first.count("Always use pnpm here") == 1 and "./check --suite unit" in first
