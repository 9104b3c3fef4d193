import json
import subprocess
import sys

import pytest

from ember_core.memory.save import remember
from ember_core.project.author import Author


@pytest.fixture
def proposals(project, ember):
    ember("import", "-", input="\n".join(json.dumps({"content": f"Note {n}."}) for n in (4, 3, 2, 1)))


def test_the_inbox_takes_one_key_for_each_decision(proposals, ember):
    assert "1 left for later" in ember("review", input="arusra").stdout
    assert (ember.contents("list"), ember.contents("proposals")) == (["Note 1.", "Note 4."], ["Note 2."])


def test_the_inbox_edits_and_acts_in_bulk(proposals, ember, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i s/Note/Edited/")
    assert "The inbox is clear" in ember("review", input="eRnAy").stdout
    assert ember.contents("list") == ["Edited 1.", "Note 2.", "Note 3.", "Note 4."]


def test_the_inbox_shows_what_changed_and_what_agents_saved(project, ember, repo):
    repo.write("limits.py", "MAX_CART = 20\n")
    repo.commit()
    ember("remember", "MAX_CART is 20 because of the printer.", "--file", "limits.py")
    remember(project, Author("agent", "codex"), "An agent's note.")
    repo.write("limits.py", "MAX_CART = 30\n")
    assert "+MAX_CART = 30" in ember("review", input="fa").stdout
    assert [(each["content"], bool(each["reviewed_at"])) for each in ember.json("list")] == [
        ("An agent's note.", True)
    ]
    assert ember.json("review") == []


@pytest.mark.parametrize(
    "command", [["list"], ["recall", "bold"], ["review"], ["status"], ["workspaces"], ["config"], ["log"]]
)
def test_stored_text_is_printed_as_text(project, ember, command):
    ember("remember", "[bold red]x[/] \x1b]0;title\x07\x9b2J [/nonsense]")
    output = ember(*command).stdout
    assert output and not set(output) & set("\x1b\x07\x9b")
    assert ("[bold red]x[/]" in output) == (command[0] in ("list", "recall"))
    assert isinstance(ember.json(*command), list | dict)


def test_text_may_be_an_argument_a_flag_or_piped(project, ember):
    first = ember.json("remember", "--content", "One.")
    ember("remember", "-", input="\ufeffTwo.\r\nLines.\r\n")
    ember("supersede", "--id", first["id"], "Three.")
    assert ember.contents("list") == ["Three.", "Two.\nLines."]
    assert ember.contents("recall", "--query", "three") == ["Three."]


@pytest.mark.parametrize(
    "arguments", [["remember"], ["approve"], ["show", "a", "b"], ["list", "--status", "odd"], ["odd"]]
)
def test_wrong_usage_exits_2(project, ember, arguments):
    assert "Usage:" in ember(*arguments, code=2).stderr


def test_recall_says_when_it_is_by_keyword_and_can_explain_and_go_deep(project, ember):
    ember("remember", "Invoices are immutable.")
    ember("archive", "add", "We argued about invoices.")
    result = ember("recall", "invoices", "--explain", "--deep")
    assert "keyword only" in result.stderr
    assert all(part in result.stdout for part in ("relevance", "utility", "unreviewed", "We argued"))
    assert [each["source"] for each in ember.json("recall", "invoices", "--deep")] == ["user", "archive"]


def test_the_demo_shows_the_loop_and_touches_nothing(repo, home):
    output = subprocess.run(
        [sys.executable, "-m", "ember_core", "demo"], capture_output=True, text=True, check=True
    ).stdout
    rule, trap, briefing, listed, handoff, recall, withheld = output.strip().split("\n\n")[:7]
    assert "ember forget" in rule and "ember forget" in trap
    assert all("Use httpx, not requests." in step and "uv run pytest" in step for step in (briefing, listed))
    assert "Goal: Add exponential backoff" in handoff and "Approved" in handoff
    assert recall.count("gives up after 3 tries") == 2
    assert "ember review" in withheld and "bans clients" not in withheld
    assert not (home / "ember").exists()
    assert repo.git("status", "--porcelain") == ""


def test_editing_without_a_terminal_or_with_a_failing_editor_says_so(proposals, ember, monkeypatch):
    assert "no terminal" in ember("edit", ember.json("proposals")[0]["id"], code=1).stderr
    monkeypatch.setenv("EDITOR", "false")
    assert "3 left for later" in ember("review", input="\n" * 5000 + "ea").stdout


def test_a_mistyped_workspace_a_past_expiry_and_a_cut_list_are_pointed_out(proposals, ember):
    assert "this starts one" in ember("list", "--workspace", "shpo").stderr
    assert "in the past" in ember("remember", "Old news.", "--expires", "2020-01-01").stderr
    assert "Only the newest 2" in ember("proposals", "--limit", "2", "--json").stderr
    assert "not UTF-8" in ember("show", "\udcff", code=1).stderr
