"""The real clients, and the MCP Inspector, use the server that the installer registers."""

import json
import os
import subprocess

import pytest

from ember_core.mcp.guidance import INSTRUCTIONS
from ember_core.mcp.table import TOOLS
from ember_core.memory.verdicts import list_memories
from support.clients import AGENTS, ALLOW_EMBER, call_ember, path_with_node, program, run_session, say
from support.mcp import stdio_command
from support.server import serving

RULE = "Refunds go through RefundQueue, because retries once paid customers twice."


def flags(client):
    """Codex starts its turn without waiting for a server, and the scripted model answers at once."""
    waits = ["-c", "mcp_servers.ember.required=true", "-c", "mcp_servers.ember.startup_timeout_sec=60"]
    return ALLOW_EMBER[client] + waits * (client == "codex")


@pytest.mark.parametrize("client", AGENTS)
def test_a_real_client_saves_and_recalls(client, ember, repo, project):
    ember("install-mcp", client)
    ember("remember", "Refunds above 500 euros need a second signature.")
    steps = [
        call_ember(client, "memory_remember", {"content": RULE, "kind": "decision", "files": ["README.md"]}),
        call_ember(client, "memory_recall", {"query": "refunds"}),
        say("Done."),
    ]

    session = run_session(client, repo.path, "Note how refunds work.", steps, args=flags(client))

    saved = list_memories(project)[0]
    assert (saved.content, saved.source, saved.agent, saved.files) == (RULE, "agent", client, ["README.md"])
    assert saved.session or client == "gemini"  # which does not tell its servers
    assert INSTRUCTIONS.splitlines()[0] in session.sent
    assert "second signature" not in session.turns[-2] and "second signature" in session.turns[-1]
    assert f"[{saved.short_id} · decision" in session.turns[-1]


@pytest.mark.parametrize("client", AGENTS)
def test_a_real_clients_handoff_takes_the_place_of_its_sessions_draft(client, ember, repo, project):
    ember("install-hooks", client)
    steps = [
        call_ember(client, "memory_handoff", {"content": "Next: add the refund endpoint."}),
        say("Done."),
    ]

    run_session(client, repo.path, "Plan the refund endpoint, then stop.", steps, args=flags(client))

    [handoff] = list_memories(project, status="pending")
    assert (handoff.content, handoff.source) == ("Next: add the refund endpoint.", "agent")
    assert handoff.session == project.db.execute("SELECT id FROM sessions").get


def inspect(target, method, *options):
    command = [program("mcp-inspector"), "--cli", *target, "--method", method, *options]
    done = subprocess.run(
        command, env={**os.environ, "PATH": path_with_node()}, capture_output=True, timeout=180
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def inspect_call(target, tool, **arguments):
    options = [part for name, value in arguments.items() for part in ("--tool-arg", f"{name}={value}")]
    result = inspect(target, "tools/call", "--tool-name", tool, *options)
    assert not result.get("isError"), result
    return result["content"][0]["text"]


def test_the_inspector_lists_and_calls_over_stdio(project, tmp_path):
    python, *arguments = stdio_command()
    config = tmp_path / "servers.json"
    config.write_text(json.dumps({"mcpServers": {"ember": {"command": python, "args": arguments}}}))
    target = ["--config", config, "--server", "ember"]

    assert [tool["name"] for tool in inspect(target, "tools/list")["tools"]] == list(TOOLS)
    assert "for shop" in inspect_call(target, "memory_remember", content=RULE, tags='["money"]')
    assert RULE in inspect_call(target, "memory_recall", query="refunds", limit=1)


def test_the_inspector_calls_every_tool_over_http(repo, project):
    repo.write("refunds.py", "def refund(order):\n    return RefundQueue().put(order)\n")
    with serving() as server:
        target = [
            server.mcp_url,
            "--transport",
            "http",
            "--header",
            f"Authorization: Bearer {server.mcp_token}",
        ]
        listed = {tool["name"] for tool in inspect(target, "tools/list")["tools"]}
        saved = inspect_call(target, "memory_remember", content=RULE).split()[1]
        note = inspect_call(target, "archive_store", text="The queue was full.").split()[5].rstrip(",")
        calls = {
            "memory_recall": ({"query": "refunds", "deep": "true"}, RULE),
            "memory_read": ({"id": json.dumps(saved)}, RULE),
            "memory_supersede": ({"id": json.dumps(saved), "content": "Refunds are manual."}, "Replaced"),
            "memory_forget": ({"id": json.dumps(saved)}, "Forgot"),
            "memory_handoff": ({"content": "Next: drain the queue."}, "handoff"),
            "memory_ask_user": ({}, "nothing was changed"),
            "memory_workspaces": ({}, "shop"),
            "memory_status": ({}, "is running"),
            "archive_search": ({"query": "queue"}, note),
            "archive_read": ({"session": note}, "was full"),
            "code_search": ({"query": "refund"}, "refunds.py"),
            "code_ask": ({"question": "How is an order put on the refund queue?"}, "refunds.py"),
            "code_map": ({"view": "tree"}, "refunds.py"),
            "code_describe": ({}, "Summarise"),
        }
        for tool, (arguments, expected) in calls.items():
            assert expected in inspect_call(target, tool, **arguments)

    assert listed == {*calls, "memory_remember", "archive_store"}
