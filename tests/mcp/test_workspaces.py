import json
from subprocess import PIPE, Popen
from urllib.parse import quote

import pytest

from ember_core.mcp.hints import folder_of
from ember_core.memory.save import remember
from ember_core.memory.verdicts import list_memories
from ember_core.project.author import Author
from ember_core.project.project import open_project
from support.mcp import PROTOCOLS, connected, in_process, stdio_command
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


def test_an_editor_without_a_folder_chooses_its_workspace(shop, blog):
    roots = []
    with connected(in_process("vscode", "/"), roots=roots) as editor:
        assert "is running. No workspace is chosen" in editor("memory_status")
        assert "says more: my blög" in editor.refused("memory_remember", content="Posts are Markdown.")
        assert f"1 memory · {blog.path}" in editor("memory_workspaces")

        editor("memory_workspaces", workspace="my blög")

        assert "for my blög" in editor("memory_remember", content="Posts are Markdown.")
        assert "ATOM" in editor("memory_recall", query="feed")
        assert "feed.py:1" in editor("code_search", query="feed")
        roots.append(shop.path)
        assert workspace_of(editor) == "shop"


def test_a_workspace_chosen_in_one_chat_of_claude_desktop_changes_no_other(shop, blog):
    with connected(in_process("claude-desktop")) as desktop:
        assert "in each call" in desktop("memory_workspaces", workspace="my blög")
        assert "no current project" in desktop.refused("memory_remember", content="Prices are in cents.")
        assert "for my blög" in desktop("memory_remember", content="Posts are Markdown.", workspace="my blög")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "form", ["{path}", "vscode-remote://wsl%2Bubuntu{quoted}", "file://localhost{quoted}/"]
)
def test_a_root_is_read_as_the_editors_write_it(blog, home, protocol, form):
    root = form.format(path=blog.path, quoted=quote(str(blog.path)))
    answer = {"roots": [{"uri": "untitled:1"}, {"uri": None}, {"uri": root}]}
    assert "my blög" in status_with_roots(answer, PROTOCOLS[protocol], home)


def status_with_roots(answer, protocol, folder):
    """Speaks the protocol by hand, since the SDK's client would refuse to send such roots."""
    who, can = {"name": "cursor-vscode", "version": "1"}, {"roots": {}}
    call = {"id": 1, "method": "tools/call", "params": {"name": "memory_status"}}
    if protocol == "legacy":
        hello = {"protocolVersion": "2025-06-18", "capabilities": can, "clientInfo": who}
        messages = [
            {"id": 0, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            call,
        ]
    else:
        told = {"protocolVersion": protocol, "clientInfo": who, "clientCapabilities": can}
        meta = {f"io.modelcontextprotocol/{name}": value for name, value in told.items()}
        call["params"] |= {"_meta": meta, "inputResponses": {"roots": answer}}
        messages = [call]
    with Popen(stdio_command(), stdin=PIPE, stdout=PIPE, cwd=folder, text=True) as server:
        while True:
            print(
                *(json.dumps({"jsonrpc": "2.0", **each}) for each in messages),
                sep="\n",
                file=server.stdin,
                flush=True,
            )
            while (got := json.loads(server.stdout.readline())).get("method") != "roots/list":
                if got.get("id") == 1:
                    return got["result"]["content"][0]["text"]
            messages = [{"id": got["id"], "result": answer}]


@pytest.mark.parametrize(
    ("address", "on_windows", "elsewhere"),
    [
        ("file:///c%3A/my%20shop", r"c:\my shop", "/c:/my shop"),
        ("file://C:/shop", r"C:\shop", None),
        ("file://wsl.localhost/Ubuntu/home/shop", r"\\wsl.localhost\Ubuntu\home\shop", None),
        ("file:////server/share/shop", r"\\server\share\shop", "//server/share/shop"),
        (r"C:\100%25 shop", r"C:\100%25 shop", None),
        ("/c:/shop", r"c:\shop", "/c:/shop"),
        ("/srv/a%20#b", None, "/srv/a%20#b"),
        ("https://example.com/shop", None, None),
    ],
)
def test_each_form_of_a_root_gives_its_folder(address, on_windows, elsewhere):
    assert [folder_of(address, windows=each) for each in (True, False)] == [on_windows, elsewhere]


def test_cursor_without_roots_is_placed_by_its_variable(shop, blog, home, monkeypatch):
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", f"{blog.path},{shop.path}")
    with connected(in_process("cursor", home)) as cursor:
        assert workspace_of(cursor) == "my blög"


def test_claude_desktop_can_start_a_workspace_that_has_no_folder(keyword_only):
    with connected(in_process("claude-desktop", "/")) as desktop:
        assert "`create`" in desktop.refused("memory_recall", query="garden")
        desktop("memory_workspaces", workspace="Garden", create=True)
        saved = desktop.remember(
            "Tomatoes go by the wall; see etc/hosts and config.toml.", workspace="Garden"
        )

        assert "Files:" not in desktop("memory_read", id=saved, workspace="Garden")
        assert "has no folder" in desktop.refused("code_map", workspace="Garden")
    with connected(in_process("claude-desktop", "/")) as restarted:
        assert saved in restarted("memory_recall", query="tomatoes", workspace="garden")


@pytest.mark.parametrize(("client", "has_project"), [("cursor", False), ("codex", True)])
def test_the_home_folder_is_a_project_only_for_a_client_started_there_by_hand(
    keyword_only, home, client, has_project
):
    with connected(in_process(client, home)) as agent:
        assert ("Workspace: home" in agent("memory_status")) == has_project
