"""Commands do what they appear to do."""

import pytest

from ember_core.memory import revise
from ember_core.memory.save import remember
from ember_core.project.author import Author

pytestmark = pytest.mark.usefixtures("keyword_only")
AGENT = Author("agent", "claude")


@pytest.fixture
def save(ember):
    return lambda *words: ember.json("remember", *words)["id"][:8]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("edit --pin {a} {b}", 1), ("edit {a} {b} {a}", 1), ("supersede {a} {b}", 1), ("remember {b} --pin", 1),
        ("edit {a} --tag money billing", 2), ("edit {a} --file cart.py README.md", 2),
        ("edit {a} One --content Two", 2), ("undo {a} --id {b}", 2), ("forget {a} --dry-run", 2),
    ],
)  # fmt: skip
def test_an_argument_is_not_taken_for_a_memorys_new_text(ember, repo, save, command, code):
    repo.write("cart.py", "")
    ids = {"a": save("Prices are in cents."), "b": save("Queues drain at night.")}
    before = ember.json("list", "--status", "all")
    ember(*command.format(**ids).split(), code=code)
    assert ember.json("list", "--status", "all") == before


def test_a_text_may_mention_an_id_and_an_edit_shows_what_it_replaced(ember, save):
    first, second = save("Prices are in cents."), save("Queues drain at night.")
    assert "It said: Prices are in cents." in ember("edit", first, "See", second, "--tag", "x").stdout


def test_approving_all_mentions_what_is_in_use_unreviewed(ember, project):
    remember(project, AGENT, "Queues drain at night.")
    for command in (["approve", "--all"], ["reject", "--all"], ["proposals"]):
        assert "1 unreviewed memory is in use" in ember(*command).stdout
    assert ember.json("approve", "--unreviewed")[0]["reviewed_at"]
    assert ember("approve", "--all").stdout == "Nothing waits for review.\n"


def test_only_one_version_is_active_whichever_is_approved(ember, save):
    ids = [save("The limit is 10.")]
    for limit in (20, 30):
        ids.append(ember.json("supersede", ids[-1], f"The limit is {limit}.")["id"])
    for version in (0, 1, 2, 0, 2):
        ember("approve", ids[version])
        assert ember.contents("list") == [f"The limit is {10 * version + 10}."]
    ember("undo", ids[2])
    assert ember.contents("list") == ["The limit is 10."]


def test_of_two_proposed_replacements_the_one_approved_last_stands(ember, project, save):
    old = save("The limit is 10.", "--pin")
    for new in [revise.supersede(project, AGENT, old, f"The limit is {n}.").memory for n in (20, 30)]:
        ember("approve", new.id)
    assert ember.contents("list") == ["The limit is 30."]


def test_undoing_one_side_of_a_replacement_undoes_the_other_too(ember, save):
    old = save("The limit is 10.")
    ember("supersede", old, "The limit is 20.")
    ember("undo", old)
    assert ember.contents("list") == ["The limit is 10."]


def test_saving_again_or_replacing_keeps_what_was_not_mentioned(ember):
    first = ember.json(
        "remember", "Freeze on.", "--expires", "30d", "--importance", "0.9", "--confidence", "0.6"
    )
    fields = ("expires_at", "importance", "confidence")
    assert [ember.json("remember", "Freeze on.")[name] for name in fields] == [first[name] for name in fields]
    assert ember.json("remember", "Freeze on.", "--importance", "0.2")["importance"] == 0.2
    assert ember.json("supersede", first["id"], "Freeze goes on.")["expires_at"] == first["expires_at"]
    assert ember.json("remember", "Freeze goes on.", "--expires", "never")["expires_at"] is None
    ember("remember", "Old news.", "--expires", "2020-01-01")
    assert ember.json("remember", "Old news.")["expires_at"] is None


@pytest.mark.parametrize("command", [["edit"], ["supersede"]])
def test_making_a_memory_global_says_that_its_anchor_goes(ember, save, command):
    memory = save("The title is short.", "--file", "README.md")
    assert (
        "no longer checked against README.md"
        in ember(*command, memory, "Titles are short.", "--global").stderr
    )


def test_a_command_says_when_it_has_no_effect_on_recall(ember, save):
    memory, other = save("Prices are in cents."), save("Queues drain at night.")
    ember("forget", memory)
    assert "forgotten already" in ember("forget", memory).stderr
    assert "is not recalled" in ember("edit", memory, "--pin").stderr
    assert "is not recalled" in ember("confirm", memory).stderr
    assert f"{other} stays active" in ember("link", memory, other, "--kind", "supersedes").stderr


def test_a_branchs_memory_can_be_moved_to_this_branch(ember, repo, save):
    memory = save("Carts are mocked.", "--branch")
    repo.git("switch", "-qc", "next")
    assert ember.json("edit", memory, "--branch")["branch"] == "next"


def test_confirming_several_is_all_or_nothing_and_one_undo(ember, project):
    ids = [remember(project, AGENT, text).memory.id for text in ("Prices are in cents.", "Queues drain.")]
    ember("confirm", ids[0], "ffffffff", code=1)
    assert [each["reviewed_at"] for each in ember.json("list")] == [None, None]
    ember("confirm", *ids)
    assert len(ember.json("undo")) == 2


@pytest.mark.parametrize("way", ["forget", "supersede"])
@pytest.mark.parametrize(("key", "is_back"), [("a", True), ("r", False)])
def test_what_an_agent_overrules_waits_to_be_put_back(ember, project, save, way, key, is_back):
    mine = save("The limit is 10.")
    revise.forget(project, AGENT, [remember(project, AGENT, "Its own note.").memory.id])
    if way == "forget":
        revise.forget(project, AGENT, [mine])
    else:
        revise.supersede(project, AGENT, mine, "The limit is 20.")
    assert project.db.execute("SELECT kind FROM news").fetchall() == [("overruled",)]
    assert "put it back" in ember("review", input=f"{key}q").stdout
    assert (ember.contents("list") == ["The limit is 10."]) is is_back
    assert "The limit is 10." not in ember.contents("review")
