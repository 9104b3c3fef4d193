"""The clients that cannot be run here, with payloads as their documentation gives them; and the table itself."""

import json
import subprocess

import pytest

from ember_hooks.dispatch import _kind_of
from ember_installers.clients import HOOK_CLIENTS

RULE = "Always write the changelog in British English."
FACT = "retry_upload gives up after 3 tries, because the gateway bans a fourth."
ASK = "How many times does retry_upload try before it gives up?"


@pytest.fixture
def send(fire, repo, home):
    """Runs the hook that was installed for one client's event, from outside the repository."""

    def run(client, event, payload):
        command = fire.command(event, client)
        done = subprocess.run(
            command, shell=True, input=json.dumps(payload), cwd=home, capture_output=True, text=True
        )
        return json.loads(done.stdout or "{}")

    return run


def from_cursor(repo, event, **fields):
    common = {"conversation_id": "c", "cursor_version": "3.1", "workspace_roots": [str(repo.path)]}
    return {**common, "hook_event_name": event, **fields}


@pytest.mark.parametrize("name", sorted(HOOK_CLIENTS.keys() - {"copilot"}))  # which names no event
def test_the_installers_table_and_the_hook_module_agree(name):
    kind = _kind_of(name)
    assert kind.client == name and kind.__module__.endswith(name)
    assert all(kind.events[event.name] == event.module for event in HOOK_CLIENTS[name].hooks.events)


def test_cursor_gets_a_prompts_memories_with_the_next_tool_result(send, ember, repo):
    def cursor(event, **fields):
        return send("cursor", event, from_cursor(repo, event, **fields))

    ember("remember", RULE)
    assert RULE in cursor("sessionStart")["additional_context"]
    ember("remember", FACT)
    assert cursor("beforeSubmitPrompt", prompt=ASK) == {"continue": True}
    ran = {
        "tool_name": "Shell",
        "tool_input": {"command": "ls"},
        "tool_output": '{"exitCode":0,"stdout":"a"}',
    }
    assert cursor("postToolUseFailure", **ran, error_message="timed out") == {}
    assert FACT in cursor("postToolUse", **ran)["additional_context"]
    assert cursor("postToolUse", **ran, duration=2) == {}
    repo.write("new.py", "LIMIT = 1\n")
    assert cursor("afterAgentResponse", text="I added new.py. Next: cover the marigold.") == {}
    [draft] = ember.json("proposals")
    assert draft["agent"] == "cursor" and "marigold" in draft["content"]


def test_cursor_is_served_by_claude_codes_hooks_only_while_it_has_none_of_its_own(send, ember, repo):
    ember("remember", RULE)
    assert RULE in send("claude", "SessionStart", from_cursor(repo, "sessionStart"))["additional_context"]
    ember("install-hooks", "cursor", "--no-mcp")
    assert send("claude", "SessionStart", from_cursor(repo, "sessionStart", conversation_id="d")) == {}


def test_vs_code_is_served_once_though_it_runs_two_clients_hooks(send, ember, repo):
    ember("remember", RULE)
    ember("install-hooks", "copilot", "--no-mcp")
    start = {
        "hook_event_name": "SessionStart",
        "session_id": "v",
        "cwd": str(repo.path),
        "timestamp": "2026-01-01",
    }
    assert send("claude", "SessionStart", start) == {}
    assert RULE in send("copilot", "sessionStart", start)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_subagent_is_briefed_whatever_its_parent_was_given(fire, ember, client):
    ember("remember", RULE)
    assert RULE in fire.start(client=client).context
    assert RULE in fire("SubagentStart", client=client, agent_id="a1").context
