import pytest

from support.transcripts import SAMPLES, write_rows


@pytest.fixture
def chat(ember, keyword_only, tmp_path):
    rows = [{"session": "chat", "text": f"step {n} [red]", "time": f"2026-03-0{n + 1}"} for n in range(4)]
    ember("archive", "import", write_rows(tmp_path / "chat.jsonl", rows))


def left(ember):
    return [turn["turn"] for turn in ember.json("archive", "read", "chat")]


def test_an_import_is_embedded_when_it_returns(ember):
    assert ember.json("archive", "import", SAMPLES["claude"])["added"] == 9
    [hit] = ember.json("archive", "search", "--query=delegate to a helper agent", "--limit", 1)
    assert (hit["turn"], hit["text"], hit["unreviewed"]) == (5, "I will ask a subagent.", True)
    assert "0 new turns" in ember("archive", "import", SAMPLES["claude"]).stdout


def test_what_is_shown_is_labelled_and_stays_text(ember, chat):
    for command in (["search", "step"], ["grep", "step 2"], ["read", "chat"]):
        shown = ember("archive", *command).stdout
        assert "unreviewed" in shown and "step 2 [red]" in shown
    assert "step 0 [red]" in ember("archive", "list").stdout
    assert "--turns 2-" in ember("archive", "read", "chat", "--limit", 2).stderr


def test_the_archive_is_never_injected(ember, fire, chat):
    ember("archive", "add", "Staging deploys go through the marigold pipeline")
    assert (
        "marigold"
        not in fire.start().context + fire.prompt("How do staging deploys go through marigold?").context
    )
    assert ember.json("recall", "marigold") == []
    assert "marigold" in ember("recall", "marigold", "--deep").stdout


def test_a_file_without_turns_fails_and_names_the_fix(ember, keyword_only, repo):
    assert "archive add --file" in ember("archive", "import", "README.md", code=1).stderr
    assert "Cannot read" in ember("archive", "import", "missing.jsonl", code=1).stderr


def test_a_note_comes_from_words_stdin_or_a_file(ember, keyword_only, repo):
    repo.write("build.log", b"\xef\xbb\xbf\x1b[31mbuild\x1b[0m failed\r\n")
    ways = (["build", "failed"], ["-"], ["--file", "build.log"])
    assert len({ember.json("archive", "add", *way, input="build failed")["session"] for way in ways}) == 1
    ember("archive", "add", code=2)
    assert "UTF-8" in ember("archive", "add", "-", input="hi".encode("utf-16"), code=1).stderr


def test_destroying_asks_first(ember, chat):
    ember("archive", "delete", "chat", input="n\n", code=1)
    ember("archive", "prune", "--older-than", "2026-03-02", code=1)
    assert ember.json("archive", "prune", "--older-than", "2026-03-02", "--dry-run")["turns"] == 1
    assert left(ember) == [0, 1, 2, 3]
    ember("archive", "prune", "--older-than", "2026-03-02", "--yes")
    ember("archive", "delete", "chat", "--turns", "3-", input="y\n")
    assert left(ember) == [1, 2]


@pytest.mark.parametrize(
    "arguments", [["prune"], ["read", "chat", "--turns", "3-1"], ["search", "x", "-n", "0"]]
)
def test_wrong_usage_exits_2(ember, chat, arguments):
    assert "Error" in ember("archive", *arguments, code=2).stderr


def test_deleting_names_the_backups_that_remain(ember, chat, tmp_path):
    ember("backup", tmp_path / "kept.zip")
    assert "kept.zip" in ember("archive", "delete", "chat", "--yes").stderr


def test_a_grep_that_runs_out_of_time_says_so(ember, chat):
    ember("archive", "add", "a" * 60 + "!")
    assert "--timeout" in ember("archive", "grep", "(a+)+$", "--timeout", 0.3, code=1).stderr
