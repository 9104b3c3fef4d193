import pytest

from ember_core.recall.failures import describing
from ember_core.text.troubles import error_lines
from support.recalling import CLOCKS, MIGRATIONS, REFUNDS, load

FACT = "retry_upload gives up after 3 tries."
CURE = "If the tests fail with 'port 5433 is already allocated', stop the old postgres container."
ERROR = "Starting db\nError response from daemon: Bind for 0.0.0.0:5433 failed: port is already allocated\n"
PATCH = "*** Begin Patch\n*** Update File: src/upload.py\n@@\n+# note\n*** End Patch\n"


@pytest.fixture(autouse=True)
def _memories(ember, repo, _by_keyword):
    repo.write("src/upload.py", "def retry_upload(tries=3):\n    return tries\n")
    ember("remember", FACT, "--file", "src/upload.py")
    ember("remember", CURE)


@pytest.mark.parametrize(
    ("client", "event", "tool", "given"),
    [
        ("claude", "PostToolUse", "Read", {"file_path": "src/upload.py"}),
        ("claude", "PostToolUse", "Edit", {"file_path": "src/upload.py"}),
        ("codex", "PostToolUse", "Bash", {"command": "sed -n '1,80p' 'src/upload.py' | head"}),
        ("codex", "PostToolUse", "apply_patch", {"command": PATCH}),
        ("gemini", "AfterTool", "read_file", {"file_path": "./src/upload.py"}),
    ],
)
def test_a_files_memory_is_injected_once(fire, client, event, tool, given):
    contexts = [
        fire(event, client=client, tool_name=tool, tool_input=given, call=n).context for n in range(2)
    ]
    assert FACT in contexts[0]
    assert contexts[1] == ""


def test_a_subagent_has_a_context_of_its_own(fire):
    read = ("Read", {"file_path": "src/upload.py"})
    assert FACT in fire.tool(*read).context
    assert FACT in fire.tool(*read, agent_id="a1").context
    assert fire.tool(*read, agent_id="a1", call=2).context == ""


def test_other_files_print_nothing_and_a_stale_memory_is_named_once(fire, repo):
    assert fire.tool("Read", {"file_path": "README.md"}).stdout == ""
    assert fire.tool("Read", {"file_path": "../src/upload.py"}).stdout == ""
    repo.write("src/upload.py", "def retry_upload(tries=5):\n    return tries\n")
    told = fire.tool("Read", {"file_path": "src/upload.py"}, call=1).context
    assert "Withheld as outdated: " in told and "\n- [" not in told
    assert fire.tool("Read", {"file_path": "src/upload.py"}).stdout == ""


@pytest.mark.parametrize(
    ("client", "event", "tool", "fields"),
    [
        ("claude", "PostToolUseFailure", "Bash", {"error": f"Exit code 1\n{ERROR}"}),
        ("codex", "PostToolUse", "Bash", {"tool_response": ERROR}),
        (
            "gemini",
            "AfterTool",
            "run_shell_command",
            {"tool_response": {"llmContent": f"Output: {ERROR}Exit Code: 1"}},
        ),
    ],
)
def test_a_failed_commands_memory_is_injected(fire, client, event, tool, fields):
    assert (
        CURE
        in fire(event, client=client, tool_name=tool, tool_input={"command": "make test"}, **fields).context
    )


def test_a_command_that_only_prints_an_error_text_gets_nothing(fire):
    assert fire.tool("Bash", {"command": "make test"}, tool_response={"stdout": ERROR}).stdout == ""
    assert fire.tool("Bash", {"command": "cat old.log"}, tool_response=ERROR, client="codex").stdout == ""


@pytest.mark.parametrize(
    ("memory", "output", "matches"),
    [
        (
            "ERR_OSSL_EVP_UNSUPPORTED means Node is too new for webpack; use nvm.",
            "  code: 'ERR_OSSL_EVP_UNSUPPORTED'",
            True,
        ),
        (
            "\"No module named 'psycopg2'\": run uv sync --extra pg.",
            "ModuleNotFoundError: No module named 'psycopg2'",
            True,
        ),
        (
            "\"No module named 'psycopg2'\": run uv sync --extra pg.",
            "ModuleNotFoundError: No module named 'yaml'",
            False,
        ),
        (
            "'database is locked' in tests comes from the dev server.",
            "sqlite3.OperationalError: database is locked",
            True,
        ),
        (
            "'database is locked' in tests comes from the dev server.",
            "\x1b[31mOperationalError\x1b[0m: \x1b[1mdatabase\x1b[0m is locked",
            True,
        ),
        ("The test database is created by conftest.", "sqlite3.OperationalError: database is locked", False),
        ("A failed test is retried once; errors go to the log file.", "FAILED test_add: expected 3", False),
    ],
)
def test_only_the_same_error_matches(ember, project, memory, output, matches):
    ember("remember", memory)
    assert bool(describing(project, error_lines(output, failed=True))) == matches


def test_what_embers_own_tool_has_shown_is_not_injected_again(fire):
    shown = fire.tool("Read", {"file_path": "src/upload.py"}, session="other").context
    fire.tool(
        "mcp__ember__memory_recall", {"query": "uploads"}, tool_response=[{"type": "text", "text": shown}]
    )
    assert fire.tool("Read", {"file_path": "src/upload.py"}).stdout == ""


@pytest.mark.parametrize(
    ("note", "there", "elsewhere"),
    [
        ("Everything in `legacy/` is frozen.", "src/legacy/old/a.py", "src/legacy.py"),
        ("web/src/ is bundled by esbuild.", "web/src/a.py", "api/src/a.py"),
        (
            "Running terraform apply locks the state for an hour.",
            "terraform apply -no-color",
            "terraform plan",
        ),
        ("`git commit --amend` drops the trailer.", "cd x && git commit --amend", "git commit -m x"),
        ("create_issue files into the public tracker.", "mcp__hub__create_issue", "mcp__hub__get_issue"),
    ],
)
def test_a_memory_comes_when_the_agent_first_goes_to_its_place(fire, project, repo, note, there, elsewhere):
    load(
        project, note, "A long way in, " + "after much else, " * 20 + "it names legacy/ and terraform apply."
    )

    def go(place, **more):
        if place.endswith(".py"):
            repo.write(place, "")
            return fire.tool("Read", {"file_path": place}, **more).context
        return fire.tool(*((place, {}) if "__" in place else ("Bash", {"command": place})), **more).context

    assert go(elsewhere) == ""
    given = go(there)
    assert note in given and given.count("\n- [") == 1
    assert go(there, call=2) == ""


@pytest.mark.parametrize(
    ("client", "tool", "is_given"), [("gemini", "read_file", True), ("claude", "Read", False)]
)
def test_an_imported_note_comes_by_its_reach_unless_the_client_loads_its_file(
    fire, ember, repo, client, tool, is_given
):
    rule = "Always use snake_case keys."
    repo.write(".claude/rules/api.md", f"---\npaths: ['api/**']\n---\n- {rule}\n")
    repo.write("api/users.py", "")
    ember("import", ".claude/rules/api.md", "--approve")
    assert rule not in fire.start(client=client).context
    event = "AfterTool" if client == "gemini" else "PostToolUse"
    given = fire(event, client=client, tool_name=tool, tool_input={"file_path": "api/users.py"}).context
    assert (rule in given) == is_given


def test_a_plan_is_recalled_for_and_so_is_the_work_as_it_goes_on(fire, embedded_project):
    load(embedded_project, MIGRATIONS, REFUNDS, CLOCKS)
    assert fire.prompt("fix the bug").context == ""
    found = [
        fire.tool("Grep", {"pattern": each}).context for each in ("partial refund", "discount", "refundLines")
    ]
    assert [REFUNDS in each for each in found] == [False, False, True]
    assert MIGRATIONS in fire.tool("ExitPlanMode", {"plan": "Apply the database migrations by hand."}).context


def test_a_prompt_is_answered_after_work_on_a_file_whose_name_is_only_an_ending(fire, repo):
    repo.write(".gitignore", "")
    fire.tool("Read", {"file_path": ".gitignore"})
    assert FACT in fire.prompt("When does retry_upload give up?").context


def test_a_trap_is_not_given_back_to_the_session_that_found_it(fire, keyword_only, ember):
    for command, output in (
        ("npm test", 'npm error Missing script: "test"'),
        ("npm run test:unit", "3 passed"),
    ):
        assert fire.tool("Bash", {"command": command}, client="codex", tool_response=output).context == ""
    assert "test:unit" in fire.start(session="two").context
