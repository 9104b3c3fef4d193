"""Approving in the real clients: at their terminal screens it works, and headless it does not."""

import pytest

from ember_core.memory import queries
from ember_core.memory.save import remember
from ember_core.project.author import Author
from support.clients import (
    ALLOW_EMBER,
    CODEX_WAITS,
    READY,
    call_ember,
    program,
    run_in_terminal,
    run_session,
    say,
    shell,
)

TEXT = "Always deploy from the release branch."


@pytest.fixture
def waiting(project):
    return remember(project, Author("agent", "claude"), TEXT, pinned=True).memory


@pytest.mark.parametrize("client", READY)
def test_a_command_approves_only_when_typed_at_the_terminal(ember, project, repo, waiting, client):
    ember("install-hooks", client, "--no-mcp")
    command = f"ember approve {waiting.short_id}"

    assert "Do not run it yourself" in run_session(client, repo.path, command).sent
    assert queries.get(project.db, waiting.id).status == "pending"

    typed = run_in_terminal(
        client, repo.path, [[READY[client], f"{command}\r"], ["Approved:", ""]], [say("Done.")]
    )
    assert queries.get(project.db, waiting.id).status == "active"
    assert "Approved:" in typed.stdout


@pytest.mark.parametrize(
    ("client", "args"), [("claude", []), ("codex", []), ("codex", ["-c", 'approval_policy="never"'])]
)
def test_a_form_that_nobody_sees_approves_nothing(ember, project, repo, waiting, client, args):
    ember("install-mcp", client)
    steps = [{**shell(client, "true"), "delay_s": 5}, call_ember(client, "memory_ask_user", {}), say("Done.")]
    args = [*ALLOW_EMBER[client], *args, *(CODEX_WAITS if client == "codex" else [])]

    session = run_session(client, repo.path, "Review my memories.", steps, args=args)

    assert "nothing was changed" in session.turns[-1]
    assert queries.get(project.db, waiting.id).status == "pending"


def test_a_choice_in_claude_codes_form_approves(ember, project, repo, waiting):
    ember("install-mcp", "claude")
    steps = [
        {**shell("claude", "true"), "delay_s": 5},
        call_ember("claude", "memory_ask_user", {}),
        say("Marigold."),
    ]
    keys = [
        [READY["claude"], "Review.\r"],
        ["Decline", "\x1b[C"],
        ["approve", "\x1b[B\r\r"],
        ["Marigold", ""],
    ]

    session = run_in_terminal(
        "claude", repo.path, keys, steps, ["--permission-mode=default", "--allowedTools=Bash,mcp__ember"]
    )

    assert TEXT not in session.sent
    assert queries.get(project.db, waiting.id).status == "active"


def test_a_run_that_the_agent_starts_teaches_no_rule(ember, keyword_only, repo):
    ember("install-hooks", "claude", "--no-mcp")
    nested = shell("claude", f"echo 'From now on, always use pnpm here, never npm.' | {program('claude')} -p")

    session = run_session(
        "claude",
        repo.path,
        "From now on, always write tests in pytest style.",
        [nested, say("A."), say("B.")],
    )
    ember("import-history")

    assert len(session.turns) == 3
    assert [each["content"] for each in ember.json("learned")] == ["Always write tests in pytest style."]
