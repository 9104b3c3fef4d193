import json
import random
import re
from pathlib import Path

import pytest
from mcp import MCPError

from ember_core.mcp.guidance import END, INSTRUCTIONS, START
from ember_core.mcp.tool import MAX_REPLY, Reply
from ember_core.memory.verdicts import list_memories
from ember_core.store.log import ERRORS, read_log
from support.mcp import connected, in_process

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "mcp.md").read_text(encoding="utf-8")


@pytest.fixture
def tools(agent):
    return [tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.ask("list_tools").tools]


def test_the_definitions_are_small_and_plain(tools):
    sent = json.dumps(tools)

    assert len(tools) == 16 and len(sent) < 12_000
    assert not re.search(r'"(\$ref|\$defs|anyOf|outputSchema)"', sent)
    assert all(re.fullmatch("[a-z_]+", tool["name"]) and tool["description"] for tool in tools)
    assert all("type" in each for tool in tools for each in tool["inputSchema"]["properties"].values())


def test_approval_is_never_a_tool_or_an_argument(tools):
    names = [name for tool in tools for name in (tool["name"], *tool["inputSchema"]["properties"])]

    assert not [
        name for name in names if re.search("approv|review|reject|confirm$|purge|source|^status", name)
    ]


def test_the_manual_lists_each_tool_as_it_is(tools):
    def row(tool):
        schema, hints = tool["inputSchema"], tool["annotations"]
        names = [name for name in schema["properties"] if name != "workspace"]
        arguments = [f"**{name}**" if name in schema.get("required", ()) else name for name in names]
        effect = "reads" if hints["readOnlyHint"] else "retires" if hints["destructiveHint"] else "adds"
        return tool["name"], ", ".join(arguments), effect

    assert re.findall(r"^\| `(\w+_\w+)` \| (.*?) ?\| (\w+) \|", MANUAL, re.M) == [row(tool) for tool in tools]


def test_the_manual_lists_each_prompt(agent):
    section = MANUAL.partition("## Prompts")[2].partition("\n## ")[0]

    assert re.findall(r"^\| `(\w+)`", section, re.M) == [
        each.name for each in agent.ask("list_prompts").prompts
    ]


def test_guidance_names_only_tools_that_exist(tools):
    texts = [INSTRUCTIONS, START, END, MANUAL, (ROOT / "CLAUDE.md.example").read_text(), json.dumps(tools)]

    assert set(re.findall(r"\b(?:memory|archive|code)_[a-z_]+", " ".join(texts))) == {
        t["name"] for t in tools
    }
    assert len(INSTRUCTIONS) < 2048


def test_an_overlong_reply_is_cut_inside_its_fence():
    text = Reply("Found.", "</ember-memory>" * MAX_REPLY).text()

    assert len(text.encode()) < MAX_REPLY + 500
    assert text.count("</ember-memory>") == 1 and text.endswith("Ask for less at a time.)\n</ember-memory>")


def test_dreaming_by_hand_makes_proposals_that_quote_their_source(agent, project):
    quote = "the staging database is reset every Monday"
    agent("archive_store", text=f"Found out today that {quote} at six.")
    assert "quote" in agent.ask("get_prompt", "dream").messages[0].content.text

    agent("memory_remember", content="Staging data lasts a week at most.", quote=quote)
    agent.refused("memory_remember", content="Production is reset too.", quote="production is reset daily")

    [proposal] = list_memories(project, status=None)
    assert proposal.unreviewed and quote in json.dumps(proposal.details)


def test_a_prompt_that_cannot_be_given_says_why(project):
    with connected(in_process("claude-desktop")) as desktop:
        with pytest.raises(MCPError, match="no current project"):
            desktop.ask("get_prompt", "dream")
        with pytest.raises(MCPError, match="start, end, dream"):
            desktop.ask("get_prompt", "nap")
        assert desktop.ask("get_prompt", "dream", {"workspace": "shop"}).messages


ODD_VALUES = [
    "", " ", "cart", "a:b NOT \"x *", "\0", "../..", "/", "~nobody", "%", "[", "[[1]]", "数据 🎉", "x" * 5000,
    "1e999", "30d", -1, 0, 1, 0.5, 10**30, True, None, [], [""], ["cart.py", "\0"], [{"id": "", "summary": ""}], {},
]  # fmt: skip


def test_no_arguments_make_a_tool_fail_unexpectedly(agent, tools):
    choose = random.Random(3)
    saved = agent.remember("Carts are taxed.")
    for tool in tools * 25:
        schema = tool["inputSchema"]
        arguments = {name: saved if name == "id" else "cart" for name in schema.get("required", ())}
        arguments[choose.choice(list(schema["properties"]))] = choose.choice(ODD_VALUES)

        [answer] = agent.ask("call_tool", tool["name"], arguments).content

        assert "fault of its own" not in answer.text, (tool["name"], arguments)


def test_an_unexpected_failure_is_logged_and_not_shown(agent, project, monkeypatch):
    monkeypatch.setattr("ember_core.mcp.workspace_tools.status", lambda project: {}["private detail"])

    error = agent.refused("memory_status")

    assert "errors.log" in error and "private detail" not in error
    assert "private detail" in read_log(project.home, ERRORS, 1)[0]["traceback"]
