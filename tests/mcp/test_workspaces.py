import pytest

from ember_core.memory.save import remember
from ember_core.memory.verdicts import list_memories
from ember_core.project.author import Author
from ember_core.project.project import open_project
from support.mcp import PROTOCOLS, connected, in_process
from support.repos import Repo

USER = Author("user")


@pytest.fixture
def blog(tmp_path, project):
    """A second repository, in a folder whose address needs escaping, with one memory."""
    made = Repo.create(tmp_path / "my blög")
    made.write("feed.py", "def feed():\n    return ATOM_FORMAT\n")
    with open_project(folder=made.path) as other:
        remember(other, USER, "The feed uses ATOM_FORMAT.", files=["feed.py"])
    return made


def workspace_of(agent):
    return agent("memory_status").splitlines()[1].removeprefix("Workspace: ").partition(" (")[0]


def test_the_working_directory_gives_the_workspace_even_from_a_subfolder(shop, blog):
    with connected(in_process(folder=shop.write("src/a.py", "").parent)) as agent:
        assert workspace_of(agent) == "shop"
        assert "ATOM" not in agent("memory_recall", query="feed")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_clients_root_comes_before_the_working_directory(shop, blog, protocol):
    roots = [blog.path]
    with connected(in_process(), protocol, roots) as agent:
        assert "ATOM" in agent("memory_recall", query="feed")
        roots.append(shop.path)
        assert workspace_of(agent) == "shop"


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("roots", [[], ["file:///no/such/folder"]])
def test_roots_that_name_no_folder_are_passed_over(project, protocol, roots):
    with connected(in_process(), protocol, roots) as agent:
        assert workspace_of(agent) == "shop"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_codex_names_its_project_and_session_with_each_call(project, blog, protocol):
    turn = {"session_id": "01a2-ad79", "workspaces": {str(blog.path): {"has_changes": False}}}
    with connected(in_process("codex"), protocol) as codex:
        for text, meta in (("Posts are Markdown.", turn), ("Prices are in cents.", "of a later version")):
            codex.ask("call_tool", "memory_remember", {"content": text}, meta={"x-codex-turn-metadata": meta})

    with open_project(folder=blog.path) as other:
        assert list_memories(other)[0].session == "01a2-ad79"
    assert [memory.content for memory in list_memories(project)] == ["Prices are in cents."]


def test_the_argument_comes_first_and_is_judged_in_its_own_checkout(agent, blog, monkeypatch):
    monkeypatch.setenv("EMBER_WORKSPACE", "shop")
    for name in ("MY BLöG", str(blog.path)):
        assert "ATOM" in agent("memory_recall", query="feed", workspace=name)
    blog.write("feed.py", "def feed():\n    return RSS\n")
    assert "ATOM" not in agent("memory_recall", query="feed", workspace="my blög")


def test_a_workspace_named_in_the_set_up_comes_before_roots(shop, blog):
    with connected(in_process(workspace="my blög"), roots=[shop.path]) as agent:
        assert workspace_of(agent) == "my blög"


def test_a_mistyped_workspace_starts_no_new_one(agent, blog):
    for _ in range(2):
        error = agent.refused("memory_remember", content="Invoices are PDFs.", workspace="shpo")
        assert "no workspace 'shpo'" in error and "my blög" in error


def test_a_folder_that_is_no_project_cannot_be_read_through_the_tools(agent, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "diary.py").write_text("def diary(): ...\n")

    assert "not a git repository" in agent.refused(
        "code_search", query="diary", workspace=str(tmp_path / "private")
    )
    assert "no workspace" in agent.refused("code_search", query="diary", workspace="../private")


def test_looking_at_another_workspace_does_not_move_a_client_that_has_a_project(agent, blog):
    assert "in each call" in agent("memory_workspaces", workspace="my blög")
    assert workspace_of(agent) == "shop"


def test_claude_desktop_chooses_its_workspace(shop, blog):
    with connected(in_process("claude-desktop")) as desktop:
        assert "is running. No workspace is chosen" in desktop("memory_status")
        assert "memory_workspaces: my blög" in desktop.refused(
            "memory_remember", content="Posts are Markdown."
        )
        assert f"1 memory · {blog.path}" in desktop("memory_workspaces")

        desktop("memory_workspaces", workspace="my blög")

        assert "for my blög" in desktop("memory_remember", content="Posts are Markdown.")
        assert "ATOM" in desktop("memory_recall", query="feed")
        assert "feed.py:1" in desktop("code_search", query="feed")


def test_claude_desktop_can_start_a_workspace_that_has_no_folder(keyword_only):
    with connected(in_process("claude-desktop", "/")) as desktop:
        assert "`create`" in desktop.refused("memory_recall", query="garden")
        desktop("memory_workspaces", workspace="Garden", create=True)
        saved = desktop.remember("Tomatoes go by the wall; see etc/hosts and config.toml.")

        assert "Files:" not in desktop("memory_read", id=saved)
        assert "has no folder" in desktop.refused("code_map")
    with connected(in_process("claude-desktop", "/")) as restarted:
        assert saved in restarted("memory_recall", query="tomatoes", workspace="garden")


@pytest.mark.parametrize(("client", "has_project"), [("cursor", False), ("codex", True)])
def test_the_home_folder_is_a_project_only_for_a_client_started_there_by_hand(
    keyword_only, home, client, has_project
):
    with connected(in_process(client, home)) as agent:
        assert ("Workspace: home" in agent("memory_status")) == has_project
