import json
import re
import subprocess
import sys

import pytest

from ember_core.mcp.stdio import MAX_REQUEST
from ember_core.mcp.table import TOOLS
from ember_core.memory.verdicts import list_memories
from support.mcp import PROTOCOLS, connected, over_stdio, stdio_command
from support.repos import Repo
from support.server import serving

CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}}
HANDSHAKE = [{"id": 0, "method": "initialize", "params": CLIENT}, {"method": "notifications/initialized"}]


def use_every_tool(connection):
    used = set()

    def agent(tool, **arguments):
        used.add(tool)
        return connection(tool, **arguments)

    old = agent("memory_remember", content="Invoices are sent as 数据 PDFs.").split()[1]
    assert old in agent("memory_recall", query="invoices")
    assert "数据 PDFs" in agent("memory_read", id=old)
    new = agent("memory_supersede", id=old, content="Invoices are sent as HTML.").split()[3]
    assert f"Forgot {new}" in agent("memory_forget", id=new)
    assert "handoff" in agent("memory_handoff", content="Next: send invoices.")
    assert "current workspace is shop" in agent("memory_workspaces")
    assert "1 waiting" in agent("memory_status")
    assert "nothing was changed" in agent("memory_ask_user")
    session = re.search(r"session (\S+),", agent("archive_store", text="The mailer timed out."))[1]
    assert session in agent("archive_search", query="mailer")
    assert "timed out" in agent("archive_read", session=session)
    assert "cart.py" in agent("code_search", query="round_half_even")
    assert "cart.py" in agent("code_ask", question="How is the total price of a cart taxed?")
    assert "cart.py" in agent("code_map")
    assert "Summarise these" in agent("code_describe")
    assert "unknown name" in connection.refused("memory_status", verbose=True)
    assert used == {tool.name for tool in connection.ask("list_tools").tools} == set(TOOLS)
    for prompt in connection.ask("list_prompts").prompts:
        assert connection.ask("get_prompt", prompt.name).messages[0].content.text


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_tool_works_over_stdio(shop, keyword_only, protocol):
    with connected(over_stdio("--client", "codex"), protocol) as agent:
        use_every_tool(agent)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_tool_works_over_http_in_the_clients_own_project(
    shop, keyword_only, tmp_path, monkeypatch, protocol
):
    monkeypatch.chdir(Repo.create(tmp_path / "elsewhere").path)
    with serving() as server:
        url = f"{server.mcp_url}?token={server.mcp_token}"
        with connected(url, protocol, roots=[shop.path]) as agent:
            use_every_tool(agent)
        with connected(f"{url}&workspace=shop", protocol) as agent:
            assert "Workspace: shop" in agent("memory_status")
        with connected(url, protocol, name="claude-ai") as desktop:
            assert "in each call" in desktop("memory_workspaces", workspace="shop")
        with connected(url, protocol) as agent:
            assert "Workspace: elsewhere" in agent("memory_status")


def call(number, tool, **arguments):
    return {"id": number, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def pipe(requests, command=None, newline="\n", start=""):
    """Send everything and close stdin at once. Gives the answers by id, and stderr."""
    lines = [each if isinstance(each, str) else json.dumps({"jsonrpc": "2.0", **each}) for each in requests]
    sent = (start + newline.join(lines)).encode()
    server = subprocess.run(command or stdio_command(), input=sent, capture_output=True, timeout=120)
    assert server.returncode == 0, server.stderr.decode()
    answers = [json.loads(line) for line in server.stdout.splitlines()]
    assert all(answer["jsonrpc"] == "2.0" for answer in answers)
    return {answer["id"]: answer for answer in answers if "method" not in answer}, server.stderr.decode()


def test_the_handshake_loads_no_model_and_the_end_of_stdin_ends_the_server(embedded_project):
    python, *rest = stdio_command()

    answers, imports = pipe(
        [*HANDSHAKE, {"id": 1, "method": "tools/list"}], [python, "-X", "importtime", *rest]
    )

    assert "memory_recall" in answers[0]["result"]["instructions"]
    assert len(answers[1]["result"]["tools"]) == len(TOOLS)
    assert "ember_core.mcp.server" in imports
    assert not re.search(r"\| +(onnxruntime|tokenizers|huggingface_hub|numpy|git)$", imports, re.M)


def test_every_request_is_answered_whatever_comes_down_the_pipe(project, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    requests = [
        *HANDSHAKE,
        "",
        "{",
        json.dumps({"jsonrpc": "2.0", **call(1, "memory_remember", content="Đ 数据 🎉")}, ensure_ascii=False),
        call(2, "memory_remember", content="x" * MAX_REQUEST),
        call(3, "memory_approve"),
        call(4, "memory_remember", content="Half an emoji: \ud83d"),
    ]

    answers, _ = pipe(requests, newline="\r\n", start="\ufeff")

    assert "error" in answers[2] and "no such tool" in answers[3]["error"]["message"]
    assert not answers[1]["result"].get("isError") and not answers[4]["result"].get("isError")
    assert {memory.content for memory in list_memories(project)} == {"Đ 数据 🎉", "Half an emoji: ?"}


def test_what_a_library_prints_stays_off_stdout(project):
    noisy = (
        "import os; from ember_core.project.project import Project; from ember_core.cli.main import main\n"
        "Project.prepare_embedder = lambda *_, **__: (print('from Python'), os.write(1, b'from C'))\n"
        "main()"
    )

    answers, stderr = pipe([*HANDSHAKE, call(1, "memory_status")], [sys.executable, "-c", noisy, "mcp"])

    assert "is running" in answers[1]["result"]["content"][0]["text"]
    assert "from Python" in stderr and "from C" in stderr


def test_a_client_that_offers_roots_and_never_names_them_is_still_served(project):
    silent = {**HANDSHAKE[0], "params": {**CLIENT, "capabilities": {"roots": {}}}}

    answers, _ = pipe([silent, HANDSHAKE[1], call("a", "memory_status")])

    assert "Workspace: shop" in answers["a"]["result"]["content"][0]["text"]


def test_calls_made_at_once_all_take_effect(project):
    saves = [call(number, "memory_remember", content=f"Rule number {number}.") for number in range(1, 31)]

    answers, _ = pipe([*HANDSHAKE, *saves])

    assert len(answers) == 31 and len(list_memories(project)) == 30
