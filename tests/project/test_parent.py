"""An agent that is started in a folder above its project."""

import os

import pytest

from ember_core.mcp.caller import Caller, StartingFolder
from support.repos import Repo
from support.waiting import files_holding

pytestmark = pytest.mark.usefixtures("keyword_only")
FACT = "The invoice export uses semicolons because the accountant's spreadsheet needs them."
RULE = "Always keep prices in cents."
QUESTION = "Why does the invoice export use semicolons?"


@pytest.fixture
def above(ember, fire, repo, tmp_path):
    """Hooks as they fire for an agent whose working directory stays the parent folder."""
    ember("remember", FACT)
    ember("remember", RULE)
    fire.folder = tmp_path
    return fire


def test_changing_into_a_repository_brings_its_briefing_and_its_memories(above, repo, tmp_path):
    options = {"env": {"CLAUDE_PROJECT_DIR": str(tmp_path)}}
    assert above.start(**options).context == ""
    context = above.prompt(QUESTION, cwd=str(repo.path), **options).context
    assert context.count(FACT) == context.count(RULE) == 1
    assert above.prompt(QUESTION, cwd=str(repo.path), **options).context == ""


def test_working_on_its_files_does_too_and_the_session_goes_along(above, ember, repo, tmp_path, home):
    above.start()
    above.prompt("Add a limit to the cart of the shop.")
    repo.write("cart.py", "LIMIT = 20\n")
    assert RULE in above.tool("Write", {"file_path": "shop/cart.py"}).context
    above.stop("I added LIMIT to cart.py.")
    [draft] = ember.contents("proposals")
    assert "Add a limit" in draft and "cart.py" in draft
    assert [each["name"] for each in ember.json("workspaces")] == ["shop"]
    for session in ("one", None):
        with Caller(str(home / "ember"), "claude", str(tmp_path), session=session).open() as project:
            assert project.workspace.name == "shop"


def test_a_paused_repository_stays_paused_from_above_each_time_the_agent_returns(
    above, ember, home, tmp_path
):
    ember("pause")
    Repo.create(tmp_path / "blog")
    for _ in range(2):
        above.tool("Read", {"file_path": "blog/README.md"})
        assert above.tool("Read", {"file_path": "shop/README.md"}).context == ""
        above.prompt("Rename the xylophone module.")
    assert files_holding(home, "xylophone") == []


def test_a_vendored_clone_does_not_take_the_session_from_its_project(above, repo):
    vendored = Repo.create(repo.path / "vendor" / "parser")
    options = {"cwd": str(vendored.path), "env": {"CLAUDE_PROJECT_DIR": str(repo.path)}}
    assert FACT in above.prompt(QUESTION, **options).context


def test_a_server_outlives_its_worktree_and_follows_a_move(repo, tmp_path):
    os.chdir(repo.worktree(tmp_path / "tree", "b").path)
    started = StartingFolder(os.getcwd())
    repo.git("worktree", "remove", tmp_path / "tree")
    assert started.now() == str(repo.path)
    os.chdir(repo.path)
    started = StartingFolder(os.getcwd())
    repo.path.rename(tmp_path / "moved")
    assert started.now() == str(tmp_path / "moved")
