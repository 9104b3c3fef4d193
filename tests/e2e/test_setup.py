"""What `ember setup` writes, at the real clients' terminal screens."""

import pytest

from support.clients import AGENTS, CODEX_WAITS, READY, call_ember, run_in_terminal

SAVED = "The marigold queue is drained at midnight"
ASKING = {"claude": "Do you want to proceed", "codex": "Allow the ember", "gemini": "Allow execution"}
MODE = {"claude": ["--permission-mode=default"], "codex": CODEX_WAITS, "gemini": []}


@pytest.mark.parametrize("client", AGENTS)
def test_saving_needs_no_permission_and_forgetting_does(ember, keyword_only, repo, home, client):
    (home / f".{client}").mkdir()
    ember("setup", "--allow-tools", "--status-line")
    old = ember.json("remember", "Icons are SVG")["id"]
    steps = [
        {**call_ember(client, "memory_status", {}), "delay_s": 8},  # for the server to start
        call_ember(client, "memory_remember", {"content": SAVED}),
        call_ember(client, "memory_forget", {"id": old}),
    ]

    session = run_in_terminal(
        client, repo.path, [[READY[client], "Go on.\r"], [ASKING[client], ""]], steps, MODE[client]
    )

    assert {each["content"] for each in ember.json("list")} == {SAVED, "Icons are SVG"}
    assert client != "claude" or "Ember: 1 kept" in " ".join(session.stdout.split())
