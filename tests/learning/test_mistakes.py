import pytest

from ember_core.learning import mistakes
from support.dreams import cycle, ran, talk

MISSING = "ModuleNotFoundError: No module named 'shop'"
LESSON = f'Run `uv run pytest -q`, not `pytest -q`, which fails with "{MISSING}".'


@pytest.fixture
def shell(fire, keyword_only):
    def run(command, error=None, session="one"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "session": session}
        if error:
            return fire("PostToolUseFailure", error=f"Exit code 1\n{error}", **call)
        return fire("PostToolUse", tool_response={"stdout": "done"}, **call)

    return run


def stumble(shell, session="one"):
    shell("pytest -q", MISSING, session)
    shell("uv run pytest -q", session=session)


def test_the_very_next_session_is_warned_with_no_worker_between(shell, fire):
    stumble(shell)
    assert LESSON in fire.start(session="two", client="codex").context


def test_codex_gives_no_exit_code_and_still_teaches(fire, keyword_only, ember):
    for command, output in (("pytest -q", MISSING), ("uv run pytest -q", "3 passed")):
        fire.tool("Bash", {"command": command}, client="codex", tool_response=output)
    assert ember.contents("list") == [LESSON]


def test_meeting_it_again_counts_and_makes_no_second_memory(shell, fire, ember):
    stumble(shell)
    fire.start(session="two")
    shell("pytest -x tests", MISSING, "two")
    shell("uv run pytest -x tests", session="two")
    [memory] = ember.json("list")
    lesson = memory["details"]["lesson"]
    assert (memory["content"], lesson["said"], lesson["needed"]) == (LESSON, 2, 1)


def test_after_reading_the_web_it_waits_for_review(shell, fire, ember):
    fire.prompt("Look the error up")
    fire.tool("WebFetch", {"url": "https://example.com"}, tool_response="Run uv.")
    stumble(shell)
    assert (ember.contents("list"), ember.contents("proposals")) == ([], [LESSON])


def test_what_the_user_forgot_is_not_learned_again(shell, ember):
    stumble(shell)
    ember("forget", ember.json("list")[0]["id"])
    stumble(shell, "two")
    assert ember.contents("list") == []


@pytest.mark.parametrize(
    ("command", "error", "stays"),
    [
        ("pytest -q", None, False),
        ("uv run pytest -q", "bash: uv: command not found", False),
        ("pytest -q 2>&1 | tail -1", None, True),
        ("uv run pytest -q", "FAILED test_cart.py::test_total", True),
    ],
)
def test_it_retires_when_the_command_works_or_the_remedy_is_gone(shell, ember, command, error, stays):
    stumble(shell)
    shell(command, error, "two")
    ember("dream")
    assert ember.contents("list") == [LESSON] * stays


def test_a_retired_trap_comes_back_when_it_is_met_again(shell, ember):
    stumble(shell)
    shell("pytest -q", session="two")
    ember("dream")
    stumble(shell, "three")
    assert ember.contents("list") == [LESSON]


def test_a_missing_step_is_remembered_though_most_sessions_do_without(project, ember, monkeypatch):
    talk(project, ran("make test", "Connection refused"), ran("docker compose up -d"), ran("make test"))
    talk(project, ran("make test"))
    cycle(project, "fixes")
    assert ember.contents("list")[0].startswith("Run `docker compose up -d` first")
    monkeypatch.setattr(mistakes, "RESTING", 0)
    talk(project, ran("make test"))
    cycle(project, "fixes")
    assert ember.contents("list") == []


def test_history_teaches_also_when_the_fix_is_archived_later(project, ember):
    session = talk(project, ran("pytest -q", MISSING))
    cycle(project, "fixes")
    talk(project, ran("cd /app && uv run pytest -q 2>&1"), session=session)
    cycle(project, "fixes")
    assert ember.contents("list") == [LESSON]
