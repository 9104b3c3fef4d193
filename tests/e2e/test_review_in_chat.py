"""Approving in the real clients: at their terminal screens it works, and headless it does not."""

import pytest

from ember_core.memory import queries
from ember_core.memory.save import remember
from ember_core.project.author import Author
from support.clients import READY, run_in_terminal, run_session, say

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
        client, repo.path, [[READY[client], f"{command}\r"], ["Marigold", ""]], [say("Marigold.")]
    )
    assert queries.get(project.db, waiting.id).status == "active"
    assert "Approved:" in typed.stdout
