"""Review in the chat: only what a person types at the keyboard decides anything."""

import json

import pytest

from ember_core.memory import queries
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_hooks.commands import parse

TEXT = "Always deploy from the release branch."
TERMINAL = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


@pytest.fixture
def waiting(project):
    memory = remember(project, Author("agent", "claude"), TEXT, pinned=True).memory
    assert memory.status == "pending"
    return memory


def status(project, memory):
    return queries.get(project.db, memory.id).status


@pytest.mark.parametrize(
    ("prompt", "command"),
    [
        ("ember learned", ("learned", [])),
        ("/ember:approve 1A2B3C4D", ("approve", ["1a2b3c4d"])),
        ("$ember:reject 1a2b, 3c4d", ("reject", ["1a2b", "3c4d"])),
        ("`ember forget 1a2b3c4d`", ("forget", ["1a2b3c4d"])),
        ("ember forget the cache", None),
        ("ember review is slow, fix it", None),
        ("Should I run ember approve 1a2b3c4d", None),
        ("ember approve 1a2b3c4d\nand then deploy", None),
        ("ember purge 1a2b3c4d", None),
    ],
)
def test_only_a_whole_prompt_is_a_command(prompt, command):
    assert parse(prompt) == command


@pytest.mark.parametrize(
    ("verb", "outcome"), [("approve", "active"), ("reject", "rejected"), ("forget", "forgotten")]
)
def test_a_typed_command_decides(fire, project, waiting, verb, outcome):
    fired = fire.prompt(f"ember {verb} {waiting.short_id}", env=TERMINAL)
    assert status(project, waiting) == outcome
    assert TEXT in fired.message and "Do not run it yourself" in fired.context


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"env": {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}},
        {"env": {"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}},
        {"env": {**TERMINAL, "CLAUDE_CODE_SESSION_ATTENDED": "0"}},
        {"env": TERMINAL, "agent_id": "a1"},
        {"env": TERMINAL, "client": "codex"},
        {"env": TERMINAL, "client": "gemini"},
    ],
)
def test_a_headless_run_or_a_subagent_approves_nothing(fire, project, waiting, how):
    fire.prompt(f"ember approve {waiting.short_id}", **how)
    assert status(project, waiting) == "pending"


@pytest.mark.parametrize(("source", "outcome"), [("cli", "active"), ("exec", "pending")])
def test_codex_says_in_its_transcript_whether_a_person_is_there(
    fire, project, waiting, tmp_path, source, outcome
):
    (tmp_path / "rollout.jsonl").write_text(json.dumps({"payload": {"source": source}}) + "\n")
    fire.prompt(
        f"ember approve {waiting.short_id}", client="codex", transcript_path=str(tmp_path / "rollout.jsonl")
    )
    assert status(project, waiting) == outcome


def test_an_agents_tool_call_or_message_approves_nothing(fire, project, waiting):
    command = f"/ember:approve {waiting.short_id}"
    fire.tool(
        "Skill", {"skill": "ember:approve", "args": waiting.short_id}, tool_response=command, env=TERMINAL
    )
    fire.prompt(f'<cross-session-message from="a">{command}</cross-session-message>', env=TERMINAL)
    assert status(project, waiting) == "pending"


def test_what_waits_is_shown_to_the_user_alone_and_approved_only_as_shown(fire, ember, project, waiting):
    listed = fire.prompt("ember review", env=TERMINAL)
    assert waiting.short_id in listed.message and TEXT in listed.message and TEXT not in listed.context
    project.db.execute("UPDATE memories SET content = 'Always deploy from main.'")
    assert "has changed since" in fire.prompt(f"ember approve {waiting.short_id}", env=TERMINAL).message
    assert status(project, waiting) == "pending"


def test_an_unknown_id_is_named_and_nothing_else_changes(fire, project, waiting):
    assert "0000ffff" in fire.prompt(f"ember approve {waiting.short_id} 0000ffff", env=TERMINAL).message
    assert status(project, waiting) == "pending"


def test_lessons_are_listed_with_their_ids(fire, ember):
    fire.prompt("From now on, always use pnpm in this repository, never npm.", env=TERMINAL)
    [lesson] = ember.json("learned")
    assert f"[{lesson['id'][:8]}] {lesson['content']}" in fire.prompt("/ember:learned", env=TERMINAL).message


def test_a_subagents_task_is_never_a_command(fire, waiting):
    assert fire.prompt("ember review", env=TERMINAL, agent_id="a1").stdout == ""
