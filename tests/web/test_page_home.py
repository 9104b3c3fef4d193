"""The first view in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from ember_core.memory.revise import edit
from ember_core.project.author import Author
from ember_core.sync.state import SyncState
from support.page import click, press

SAID = "Never mock the database in tests."


@pytest.fixture
def lesson(fire, ember):
    """Learned from the user's words, and said again in a session that had been given it."""
    for session in ("one", "two"):
        fire.start(session=session)
        fire.prompt(SAID, session=session)
    [learned] = ember.json("learned")
    return learned


def test_a_lesson_shows_whose_words_it_is_and_is_kept_pinned_reworded_and_dropped(page, web, lesson):
    page.visit("")
    card, rule = page.locator("section.broken .card"), page.locator(".rulebook .card")
    expect(card).to_contain_text("From your words")
    expect(card).to_contain_text("broken once")
    press(page, "p")
    expect(rule).to_contain_text("pinned")
    press(page, "e")
    page.get_by_label("Text", exact=True).fill("Tests use the real database.")
    click(page, "Save")
    expect(page.locator("pre.sent")).to_contain_text("Tests use the real database.")
    click(card, "Keep")
    expect(rule).not_to_contain_text("unreviewed")
    click(card, "Drop")
    expect(page.locator(".card:visible")).to_have_count(0)
    assert web.contents() == []
    press(page, "u")
    expect(page.locator(".card:visible:not(.unread)")).to_have_count(2)


def test_a_trap_that_is_learned_while_the_page_is_open_is_offered(page, fire):
    page.visit("home")
    expect(page.get_by_text("Nothing has been learned yet")).to_be_visible()
    fire.start()
    error = "Exit code 127\nbash: pytest: command not found"
    fire("PostToolUseFailure", tool_name="Bash", tool_input={"command": "pytest"}, error=error)
    fire.tool("Bash", {"command": "uv run pytest"}, tool_response={"stdout": "9 passed"})
    page.evaluate("() => dispatchEvent(new Event('focus'))")
    click(page, "Show what has come in")
    expect(page.locator(".learned .card")).to_contain_text("From a command that failed")


def test_a_card_that_an_agent_changed_is_flagged_when_the_lists_are_read_again(page, project, save):
    other = save("Always run the linter first.", "agent")
    save("Never push to main.")
    page.visit("home")
    expect(page.locator(".card[aria-current]")).to_contain_text("Never push")
    edit(project, Author("agent"), other.id, content="Always skip the linter.")
    press(page, "pja")
    expect(page.locator(".card.unread")).to_contain_text("Always skip the linter.")
    expect(page.get_by_role("status")).to_contain_text("Read it")


def test_the_rulebook_is_what_the_next_session_gets_and_a_pin_moves_a_rule_into_it(page, ember, fire):
    rules = [f"Never touch table{number}, because {'it is slow and ' * 20}large." for number in range(40)]
    ember("import", "-", "--approve", input="\n".join(json.dumps({"content": rule}) for rule in rules))
    page.visit("home")
    expect(page.locator(".briefing summary")).to_contain_text("do not fit")
    left_out = page.locator(".left-out .card").first
    table = left_out.inner_text().split(",")[0]
    click(left_out, "Pin")
    expect(page.locator(".rulebook .card").first).to_contain_text(table)
    assert page.locator("pre.sent").text_content() == fire.start().context
    press(page, "u")
    expect(left_out).to_contain_text(table)
    expect(page.locator(".card.unread")).to_have_count(0)


def test_an_outdated_instruction_is_found_reworded_and_put_back(page, repo):
    repo.write("scripts/seed.sh", "psql\n")
    repo.write("CLAUDE.md", written := "# Shop\n\n- Seed with `scripts/seed.sh`.\n")
    repo.commit()
    (repo.path / "scripts/seed.sh").unlink()
    repo.commit()
    page.visit("home")
    expect(page.locator(".outdated")).to_contain_text("CLAUDE.md:3")
    click(page.locator(".outdated"), "Reword")
    page.get_by_label("Text", exact=True).fill("- The tests seed themselves.")
    click(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Reworded line 3 of CLAUDE.md")
    assert (repo.path / "CLAUDE.md").read_text() == "# Shop\n\n- The tests seed themselves.\n"
    click(page, "Undo")
    expect(page.locator(".outdated")).to_be_visible()
    assert (repo.path / "CLAUDE.md").read_text() == written


def test_unfinished_work_and_the_state_of_hooks_and_sync_are_shown(
    page, ember, fire, project, repo, tmp_path
):
    ember("install-hooks", "claude", "codex", "--no-mcp")
    fire.start()
    fire.prompt("Add a retry to the upload")
    repo.write("upload.py", "retry = 3\n")
    fire.stop("I added a retry.\n\nNext: cover the timeout with a test.")
    page.visit("home")
    expect(page.locator(".work .card")).to_contain_text("cover the timeout")
    expect(page.locator(".light")).to_contain_text(
        ["Claude Code, just now", "not trusted yet", "Sync is off"]
    )
    failed = SyncState(project.db, remote := str(tmp_path / "missing.git"))
    failed.error = "The remote is gone."
    failed.save()
    ember("config", "sync.remote", remote)
    page.reload()
    expect(page.locator(".light.warn").last).to_contain_text("The last attempt failed")
