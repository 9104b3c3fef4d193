"""A handoff follows its work across sessions, and asks for a decision only while that is unfinished."""

import os

import pytest

from ember_core.freshness.files import Files
from ember_core.handoff.done import LEFT_OUT, without_done
from ember_core.handoff.draft import draft, save_handoff
from ember_core.handoff.prose import corrections_in, goal_of
from ember_core.handoff.turns import note_reply
from ember_core.handoff.unfinished import Exchange, Unfinished
from ember_core.mcp.caller import Caller
from ember_core.memory.record import Memory
from ember_core.project.session import Session
from ember_core.text.markdown import prose_lines
from support.dreams import cycle

CART = "I added the cart page.\n\nNext steps:\n- Wire up the checkout button\n- Translate the labels"


@pytest.fixture
def sit(fire, repo, keyword_only):
    """One session. Each turn is a prompt, a reply, and perhaps a file to write."""

    def session(name, *turns, commit=True):
        fire.start(session=name)
        for prompt, reply, *files in turns:
            fire.prompt(prompt, session=name)
            for file in files:
                repo.write(file, f"NOTE = {prompt!r}\n")
            if commit:
                repo.commit()
            fire.stop(reply, session=name)

    return session


def run(fire, command, error=None, session="one"):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "session": session}
    fire("PostToolUseFailure", error=f"Exit code 1\n{error}", **call) if error else fire(
        "PostToolUse", **call
    )


def test_finished_work_needs_no_decision(sit, ember):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    assert len(ember.json("proposals")) == 1
    sit("one", ("yes, go ahead", "Both are in place.", "cart.py"))
    sit("two", ("Add a login page.", "Added login.", "login.py"))
    assert ember.json("proposals") == []


def test_uncommitted_work_is_open_until_it_is_committed(sit, ember, repo, project):
    sit("one", ("Add a login page.", "Added login.", "login.py"), commit=False)
    cycle(project, "handoffs")
    assert len(ember.json("proposals")) == 1
    repo.commit()
    cycle(project, "handoffs")
    assert ember.json("proposals") == []


@pytest.mark.parametrize("worker_comes_first", [True, False])
def test_a_session_in_mid_turn_shares_no_draft_with_another_terminal(
    fire, ember, repo, project, keyword_only, worker_comes_first
):
    fire.start(session="busy")
    fire.prompt("Find out why the invoice upload is slow.", session="busy")
    fire.start(session="other")
    fire.prompt("Add a cart page.", session="other")
    repo.write("cart.py", "CART = 1\n")  # by a shell command, so that nothing tells whose it is
    if worker_comes_first:
        draft(Session(project, "busy", "claude"))
    fire.stop(CART, session="other")
    draft(Session(project, "busy", "claude"))
    cycle(project, "handoffs")
    [other] = [each["content"] for each in ember.json("proposals") if each["session"] == "other"]
    assert other.startswith("Goal: Add a cart page.")
    assert "busy" in [each["session"] for each in ember.json("proposals")]


def test_a_draft_keeps_the_correction_and_drops_the_refused_step(sit, ember):
    questions = [
        (f"what does the {name} module do?", "It is not involved.")
        for name in ("tax", "mail", "stock", "log")
    ]
    sit(
        "one",
        ("Add a cart page.", CART, "cart.py"),
        ("No, never translate the labels.", "Understood."),
        *questions,
    )
    [text] = ember.contents("proposals")
    assert 'Corrections: "No, never translate the labels."' in text
    assert "Next: Wire up the checkout button.\n" in text


def test_a_failing_test_keeps_work_open_until_it_passes(fire, repo, ember, project):
    fire.start()
    fire.prompt("Add tax.")
    repo.write("tax.py", "RATE = 2\n")
    repo.commit()
    run(fire, "pytest -q", "FAILED tests/test_tax.py::test_rate")
    run(fire, "pytest tests/test_cart.py")
    fire.stop("Tax is added.")
    assert "Failing: `pytest -q` (FAILED tests/test_tax.py::test_rate)" in ember.contents("proposals")[0]
    fire.prompt("Run the tests.", session="two")
    run(fire, "uv run pytest", session="two")
    fire.stop("They pass.", session="two")
    cycle(project, "handoffs")
    assert ember.json("proposals") == []


@pytest.mark.parametrize(
    ("failed", "passed", "is_cleared"),
    [
        ("pytest -q", "make test", True),
        ("pytest -q", "pytest -k test_rate", True),
        ("npx tsc", "npm run check", True),
        ("pytest -q", "npm test", False),
        ("pytest -q", "pytest -k cart", False),
        ("pytest -q", "pytest --collect-only", False),
        ("mypy", "ruff check", False),
    ],
)
def test_only_the_same_check_clears_a_failure(failed, passed, is_cleared):
    left, exchange = Unfinished(), Exchange(0, "Add tax.")
    exchange.ran = [
        {"command": failed, "trouble": "FAILED test_tax.py::test_rate", "exit_code": 1},
        {"command": passed, "trouble": "", "exit_code": 0},
    ]
    left.follow(exchange)
    assert len(left.failing) == (0 if is_cleared else 1)


@pytest.mark.parametrize(
    ("step", "failed", "passed", "is_closed"),
    [
        ("Fix test_rate.", "pytest -q", "pytest", True),
        ("Fix the two failing tests.", "pytest -q", "make test", True),
        ("Get pytest to pass.", "pytest -q", "pytest", True),
        ("Fix the type errors.", "mypy", "mypy", True),
        ("Fix test_other.", "pytest -q", "pytest -k test_rate", False),
        ("Fix test_rate.", "pytest -q", "ruff check", False),
        ("Fix the lint errors.", "pytest -q", "pytest", False),
        ("Fix the latest rounding bug.", "pytest -q", "pytest", False),
        ("Add a failing test for refunds.", "pytest -q", "pytest", False),
        ("Pass the rate to the test client.", "pytest -q", "pytest", False),
    ],
)
def test_a_step_to_fix_a_check_closes_when_that_passes(step, failed, passed, is_closed):
    left = Unfinished({"steps": [step], "failing": [f"`{failed}` (FAILED test_tax.py::test_rate)"]})
    exchange = Exchange(0, "continue")
    exchange.ran = [{"command": passed, "trouble": "", "exit_code": 0}]
    left.close(exchange)
    assert left.steps == ([] if is_closed else [step])


def test_an_approved_handoff_is_briefed_without_what_is_done(fire, repo, ember, keyword_only):
    fire.start()
    fire.prompt("Add tax.")
    repo.write("tax.py", "RATE = 2\n")
    run(fire, "pytest -q", "FAILED tests/test_tax.py::test_rate")
    fire.stop("Tax is added.\n\nNext steps:\n1. Fix test_rate.\n2. Translate the labels.")
    ember("approve", "--all")
    [approved] = ember.contents("list")
    assert "Failing" in approved and "not committed" in approved

    def go_on(session, reply):
        fire.start(session=session)
        fire.prompt("continue", session=session)
        repo.write("tax.py", f"RATE = {session!r}\n")
        run(fire, "pytest", session=session)
        repo.commit()
        fire.stop(reply, session=session)
        return fire.start(session=f"after {session}").context

    told = go_on("two", "All green, and committed.")
    assert "Next: Translate the labels.\n" in told and "Changed: tax.py (on main)" in told
    assert "Failing" not in told and "test_rate" not in told
    assert ember.contents("list") == [approved]
    assert "Add tax" not in go_on("three", "The labels are translated.")


@pytest.mark.parametrize(
    ("text", "done", "rest"),
    [
        ("Next:\n1. **Deploy**\n2. Tag it\nDeployment is slow.", ["Deploy."], "Next:\n2. Tag it\nDeployment is slow."),
        ("Failing: `a` (x); `b` (y)", ["`b` (y)"], "Failing: `a` (x)"),
        ("Goal: Tag it.\nNext: Tag it.", ["Tag it.", 7, ""], "Goal: Tag it."),
        ("Changed: a.py (2 files not committed)", ["not committed"], "Changed: a.py"),
    ],
)  # fmt: skip
def test_only_what_is_done_is_left_out(text, done, rest):
    assert without_done(Memory(title=None, content=text, details={"done": done})) == f"{rest}\n{LEFT_OUT}"


@pytest.mark.parametrize("prompt", ["ok thanks, gotta go", "See you tomorrow!", "Let’s call it a day."])
def test_a_farewell_is_no_request(sit, ember, prompt):
    sit("one", ("Add a cart page.", CART, "cart.py"), (prompt, "Bye!"), ("We need to go faster.", "Yes."))
    assert "Also asked: We need to go faster\n" in ember.contents("proposals")[0]


@pytest.mark.parametrize(
    "prompt",
    [
        "never mind, leave it for now",
        "No worries, add the cart page.",
        "No module named shop",
        "Leave a comment on the pull request",
    ],
)
def test_not_every_no_is_a_correction(prompt):
    assert corrections_in(prompt) == []


def test_the_briefing_points_to_real_work_before_an_uncommitted_typo(sit, fire, ember):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    [cart] = ember.json("proposals")
    sit("two", ("Fix the typo in the notes.", "Fixed the typo.", "notes.py"), commit=False)
    assert f"ember show {cart['id'][:8]}" in fire.start(session="three").context


@pytest.mark.parametrize("is_automatic", [False, True])
def test_a_typo_fixed_later_hides_nothing(sit, fire, ember, project, is_automatic):
    ember("config", "auto_approve_handoffs", is_automatic)
    sit("one", ("Add a cart page.", CART, "cart.py"))
    is_automatic or ember("approve", "--all")
    sit("two", ("Fix the typo on the cart page.", "Fixed the typo.", "cart.py"))
    cycle(project, "handoffs")
    assert "Wire up the checkout button" in fire.start(session="three").context


def test_a_later_session_finishes_the_steps_one_by_one(sit, ember, project):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    sit("two", ("Translate the labels.", "They are in French too.", "labels.py"))
    cycle(project, "handoffs")
    assert "Next: Wire up the checkout button.\n" in ember.contents("proposals")[0]
    sit("three", ("Go on with the cart.", "The checkout button is wired up.", "cart.py"))
    cycle(project, "handoffs")
    assert ember.json("proposals") == []


def test_one_draft_waits_for_each_piece_of_work(sit, ember, project):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    sit("two", ("Add a login page.", "Added login. Next: hash the passwords.", "login.py"))
    sit("three", ("Show totals.", "Totals are shown. Next: round them.", "cart.py"))
    cycle(project, "handoffs")
    sit("three", ("Make them bold.", "They are bold.", "cart.py"))
    login, cart = sorted(ember.contents("proposals"), reverse=True)
    assert "hash the passwords" in login and cart.startswith(
        "Goal: Add a cart page.\nAlso asked: Show totals"
    )
    assert "Next: round them. Wire up the checkout button. Translate the labels.\n" in cart


def test_the_model_hears_that_a_draft_waits_and_the_user_is_told_once(sit, fire):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    first, second = fire.start(session="two"), fire.start(session="three")
    assert "waits for review" in first.message and second.message == ""
    assert "A draft handoff of unfinished work" in second.context and "checkout" not in second.context


def test_it_follows_a_renamed_branch(sit, fire, ember, repo):
    repo.git("switch", "-qc", "cart")
    sit("one", ("Add a cart page.", CART, "cart.py"))
    ember("approve", "--all")
    repo.git("branch", "-m", "basket")
    assert "Wire up" in fire.start(session="two").context


def test_it_follows_a_removed_worktree(fire, ember, repo, tmp_path, keyword_only):
    other = repo.worktree(tmp_path / "other", "cart")
    fire.start(cwd=str(other.path))
    fire.prompt("Add a cart page.", cwd=str(other.path))
    other.write("cart.py", "ITEMS = []\n")
    other.commit()
    fire.stop(CART, cwd=str(other.path))
    ember("approve", "--all")
    assert "Wire up" not in fire.start(session="two").context
    repo.git("worktree", "remove", other.path)
    assert "Wire up" in fire.start(session="three").context


@pytest.mark.parametrize("marks", ["```", "~~~", "````"])
@pytest.mark.parametrize(("before", "inside"), [(1, 400), (400, 400), (1, 900)])
def test_a_long_reply_cut_inside_its_code_keeps_its_next_steps(project, marks, before, inside):
    code = f"{marks}py\n" + "total += 1\n" * inside + marks
    after = "It adds up.\n" * (300 if inside == 400 and before == 1 else 1)
    session = Session(project, "one", "claude")
    note_reply(session, "I read it.\n" * before + f"{code}\n{after}{CART}")
    assert session.save()
    prose = prose_lines(session.events("stop")[-1].data["text"])
    assert "- Translate the labels" in prose and "total += 1" not in prose


def test_a_turn_that_changes_nothing_reads_no_file_again(project, repo, monkeypatch):
    def turn(prompt):
        session = Session(project, "one", "claude")
        session.note_prompt(prompt)
        note_reply(session, f"Answered: {prompt}")
        assert session.save() and draft(session)

    os.utime(repo.write("shard.bin", "data"), (2**32, 2**32))
    turn("Make the shard.")
    monkeypatch.setattr(Files, "hash", lambda *_: pytest.fail("A file was hashed."))
    turn("Why is there one shard?")


@pytest.mark.parametrize(
    ("prompt", "goal"),
    [
        ("/todos", ""),
        ("/fix the cart", "/fix the cart"),
        ("/etc/hosts is wrong", "/etc/hosts is wrong"),
        ("## User Input\n\n```text\nBuild it.\n```\n\nYou MUST obey.\n\n## Outline\n1. Run", "Build it."),
        ("Follow the plan:\n\n# Retry uploads\n\n## Context\nLong", "Follow the plan: Retry uploads"),
    ],
)  # fmt: skip
def test_the_goal_is_what_was_asked_and_not_its_template(prompt, goal):
    assert goal_of(prompt) == goal


def test_after_a_clear_the_agents_handoff_is_its_own_sessions(sit, fire, ember, project):
    fire.start(session="before")
    fire("SessionEnd", session="before", reason="clear")
    fire.start("clear", session="mine")
    sit("other terminal", ("Add a cart page.", CART, "cart.py"))
    author = Caller(project.home, "claude", project.checkout.root, None, "before").author(project)
    assert save_handoff(project, author, "Next: pause between tries.").session == "mine"
    assert len(ember.json("proposals")) == 2


def test_work_on_another_branch_finishes_no_step(sit, ember, repo, project):
    sit("one", ("Add a cart page.", CART, "cart.py"))
    repo.git("switch", "-qc", "other")
    sit("two", ("Translate the labels.", "They are in French too.", "labels.py"))
    cycle(project, "handoffs")
    assert "Translate the labels" in ember.contents("proposals")[0]
