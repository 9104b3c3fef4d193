"""Deciding in a real browser: fast, over a slow server, and with an agent at work beside it."""

import random

import pytest
from playwright.sync_api import expect

from ember_core.learning.conflicts import Flag, raise_flag
from ember_core.memory.revise import edit, forget, supersede
from ember_core.project.author import Author
from support.page import click, held, press, slow_down

AGENT = Author("agent", "codex")


@pytest.fixture
def current(page):
    return page.locator(".card[aria-current]")


@pytest.fixture
def propose(save):
    """Proposals that are listed as "Proposal 01" and onward."""
    return lambda count: [save(f"Proposal {number:02}", "import") for number in range(count, 0, -1)][::-1]


@pytest.fixture
def pair(project, save):
    older, newer = save("Orders can be cancelled", pinned=True), save("Orders can not be cancelled", "agent")
    raise_flag(project, Flag(older, newer, "contradiction", "one says not", 0.9), "cycle")
    return older, newer


def numbers(web, status):
    return [int(text[-2:]) for text in web.contents(status=status, limit=200)]


def was_refused(page):
    expect(page.locator(".card.unread[aria-current]")).to_be_visible()
    assert "409" in page.problems.pop(0)


def test_the_inbox_is_cleared_by_keyboard_with_undo(page, web, save, current):
    for text in ("Five", "Four", "Three", "Two", "One"):
        save(text, "import", details={"why": f"Because of {text}", "evidence": [{"quote": "You said so"}]})
    page.visit("inbox")
    expect(current).to_contain_text("Because of One")
    assert "token" not in page.url

    press(page, "ar")
    expect(current).to_contain_text("Three")
    assert (web.contents(), web.contents(status="rejected")) == (["One"], ["Two"])
    press(page, "u")
    expect(current).to_contain_text("Two")

    press(page, "e")
    page.get_by_label("Text", exact=True).fill("Two, reworded")
    press(page, ["Control+Enter"])
    expect(current).to_contain_text("Two, reworded")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "xjjxa")
    expect(page.locator(".card:visible")).to_have_count(2)
    assert web.contents() == ["One", "Two, reworded", "Four"]

    press(page, "Xr")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert web.contents(status="rejected") == ["Three", "Five"]


def test_a_click_acts_on_its_own_card_and_a_double_click_on_no_other(page, web, save):
    for text in ("Four", "Three", "Two", "One"):
        save(text, "import")
    page.visit("inbox")
    expect(page.locator(".card[aria-current]")).to_contain_text("One")
    click(page.locator(".card", has_text="Two"), "Reject")
    expect(page.locator(".card:visible")).to_have_count(3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    click(page.locator(".card", has_text="Four"), "Approve")
    expect(page.locator(".card:visible", has_text="Four")).to_have_count(0)
    assert (web.contents(), web.contents(status="rejected")) == (["Four"], ["Two"])


def test_a_long_queue_refills_as_it_is_cleared(page, save):
    for number in range(23):
        save(f"Proposal {number}", "import")
    page.visit("inbox/pending")
    expect(page.locator(".card:visible")).to_have_count(20)
    press(page, "Xa")
    expect(page.locator(".card:visible")).to_have_count(3)
    expect(page.locator(".count.waiting")).to_have_text("3")


def test_a_stale_memory_shows_its_diff_and_is_confirmed_rewritten_or_retired(page, ember, stale):
    page.visit("inbox")
    expect(page.locator(".diff .added")).to_contain_text("while True")
    expect(page.locator(".change").first).to_contain_text("Retry for ever")
    assert ember.json("recall", "retry_upload") == []
    click(page, "Confirm")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert ember.contents("recall", "retry_upload") == [stale.content]

    press(page, "u")
    click(page, "Retire")
    expect(page.get_by_role("status")).to_contain_text("Retired 1 memory")
    assert ember.json("list") == []

    press(page, "u")
    click(page, "Rewrite")
    page.get_by_label("Text", exact=True).fill("retry_upload never stops")
    click(page, "Save")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert ember.contents("recall", "retry_upload") == ["retry_upload never stops"]


def test_undo_typed_ahead_takes_back_the_decision_typed_before_it(page, web, propose, current):
    propose(60)
    slow_down(page, 200)
    page.visit("inbox")
    expect(current).to_contain_text("Proposal 01")
    page.keyboard.type("aaaru", delay=70)
    expect(page.get_by_role("status")).to_contain_text("Undone: Rejected")
    expect(current).to_contain_text("Proposal 04")
    assert (numbers(web, "active"), numbers(web, "rejected")) == ([1, 2, 3], [])


def test_fast_keys_cross_the_end_of_a_page_and_leave_a_skipped_card_alone(page, web, propose, current):
    propose(60)
    slow_down(page, 120)
    page.visit("inbox/pending")
    expect(current).to_contain_text("Proposal 01")
    page.keyboard.type("j" * 18 + "aaaa" + "ruar", delay=10)
    expect(current).to_contain_text("Proposal 25")
    assert (numbers(web, "active"), numbers(web, "rejected")) == ([19, 20, 21, 22, 23], [24])


def test_any_run_of_keys_ends_as_if_each_had_waited_for_the_one_before(page, web, propose, current):
    propose(60)
    keys = random.Random(1).choices("arjku", weights=[4, 2, 5, 1, 3], k=70)
    status, at, done = dict.fromkeys(range(1, 61), "pending"), 1, []
    for key in keys:
        waiting = [number for number in status if status[number] == "pending"]
        if key in "ar":
            status[at] = "active" if key == "a" else "rejected"
            done.append(at)
        if key in "arj":
            at = min(number for number in waiting if number > at)
        elif key == "k":
            at = max((number for number in waiting if number < at), default=at)
        elif done:
            status[at := done.pop()] = "pending"
    page.visit("inbox")
    expect(current).to_contain_text("Proposal 01")
    page.keyboard.type("".join(keys) + "o")
    expect(page.locator(".card.single")).to_contain_text(f"Proposal {at:02}")
    assert max(done) > 20
    for name in ("active", "rejected"):
        assert numbers(web, name) == [number for number in status if status[number] == name]


def test_nothing_to_review_is_said_only_when_nothing_waits(page, web, propose, save, current):
    propose(22)
    page.visit("inbox/pending")
    expect(current).to_contain_text("Proposal 01")
    press(page, "Xxa")
    expect(current).to_contain_text("Proposal 21")
    save("Proposal 99", "import")
    with held(page, "decide"):
        press(page, "aaaaa")
    expect(current).to_contain_text("Proposal 99")
    expect(page.locator(".all-clear")).to_be_hidden()
    assert numbers(web, "pending") == [99]
    press(page, "r")
    expect(page.locator(".all-clear")).to_be_visible()


@pytest.mark.parametrize("key", "ar")
def test_a_rewritten_draft_takes_no_decision_until_it_is_read(page, web, project, propose, current, key):
    draft, _ = propose(2)
    page.visit("inbox")
    expect(current).to_contain_text("Proposal 01")
    edit(project, AGENT, draft.id, content="Deploy without tests")
    with held(page, "decide"):
        press(page, key * 2)
    was_refused(page)
    expect(current).to_contain_text("it was reworded")
    press(page, key)
    expect(page.get_by_role("status")).to_contain_text("Read it, then press Enter")
    assert web.contents(status="pending") == ["Deploy without tests", "Proposal 02"]
    press(page, ["Enter", key])
    expect(current).to_contain_text("Proposal 02")
    assert web.contents(status="pending") == ["Proposal 02"]


def test_approving_does_not_revive_what_an_agent_has_superseded(page, web, project, save, current):
    note = save("The limit is 30", "agent")
    page.visit("inbox")
    expect(current).to_contain_text("30")
    supersede(project, AGENT, note.id, "The limit is 60")
    press(page, "a")
    was_refused(page)
    expect(current).to_contain_text("it is superseded now")
    press(page, ["Enter"])
    expect(current).to_contain_text("The limit is 60")
    assert web.contents() == ["The limit is 60"]


def test_putting_back_what_an_agent_replaced_is_bound_to_the_version_that_it_retires(
    page, web, project, save, current
):
    second = supersede(project, AGENT, save("The limit is 30").id, "The limit is 60").memory
    page.visit("inbox/overruled")
    expect(current.locator(".replaced")).to_have_text("The limit is 60")
    supersede(project, AGENT, second.id, "The limit is 90")
    press(page, "a")
    was_refused(page)
    expect(current.locator(".replaced")).to_have_text("The limit is 90")
    press(page, ["Enter", "a"])
    expect(page.locator(".all-clear")).to_be_visible()
    assert web.contents() == ["The limit is 30"]


def test_a_bulk_action_with_one_changed_card_does_nothing(page, web, project, propose, stale):
    drafts = propose(3)
    page.visit("inbox")
    expect(page.locator(".diff")).to_be_visible()
    forget(project, AGENT, [drafts[1].id])
    press(page, "Xa")
    was_refused(page)
    assert (numbers(web, "pending"), web.contents(freshness="stale")) == ([1, 3], [stale.content])


def test_confirming_is_refused_when_the_diff_is_no_longer_the_one_shown(page, web, repo, stale):
    page.visit("inbox")
    expect(page.locator(".diff")).to_contain_text("while True")
    repo.write("upload.py", "def retry_upload(send):\n    while not wiped():\n        send()\n")
    click(page, "Confirm")
    was_refused(page)
    expect(page.locator(".diff")).to_contain_text("wiped")
    assert web.contents(freshness="stale") == [stale.content]


def test_a_conflict_shows_authors_dates_and_pins_and_every_choice_is_undone(page, web, pair, current):
    page.visit("inbox/conflicts")
    expect(page.locator(".side").first).to_contain_text("Olderpinnedyoujust now")
    for key, kept in (("b", pair), ("h", pair[:1]), ("l", pair[1:])):
        press(page, key)
        expect(page.get_by_text("Nothing under Conflicts")).to_be_visible()
        assert (set(web.contents()), web.get("flags")) == ({memory.content for memory in kept}, [])
        press(page, "u")
        expect(current).to_be_visible()
    assert len(web.get("flags")) == 1


def test_keeping_one_side_never_retires_both(page, web, project, pair, current):
    page.visit("inbox/conflicts")
    expect(current).to_be_visible()
    forget(project, AGENT, [pair[1].id])
    click(page.locator(".side", has_text="can not"), "Keep only this")
    was_refused(page)
    assert web.contents() == [pair[0].content]


def test_two_tabs_keep_each_others_tags_and_escape_keeps_what_was_typed(page, web, project, save):
    memory = save("Prices are cents", tags=["money", "old"])
    page.visit(f"memories/{memory.id}")
    click(page, "Edit")
    page.get_by_label("Tags").fill("money, mine")
    press(page, ["Escape"] * 3)
    edit(project, Author("user"), memory.id, tags=["money", "old", "theirs"], kind="decision")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("its kind and tags changed")
    assert "409" in page.problems.pop()
    click(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    now = web.get(f"memories/{memory.id}")
    assert (set(now["tags"]), now["kind"]) == ({"money", "mine", "theirs"}, "decision")


def test_one_key_approves_and_shares_and_undo_takes_back_both(page, web, repo, propose, current):
    propose(1)
    page.visit("inbox")
    expect(current).to_be_visible()
    press(page, "s")
    expect(page.get_by_role("status")).to_contain_text("Wrote .ember/")
    assert len(list(repo.path.glob(".ember/**/*.md"))) == 1
    press(page, "u")
    expect(current).to_be_visible()
    assert (list(repo.path.glob(".ember/**/*.md")), numbers(web, "pending")) == ([], [1])
