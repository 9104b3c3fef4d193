"""Activity in a real browser."""

import pytest
from playwright.sync_api import expect

from ember_core.dream import log
from ember_core.memory.revise import edit
from ember_core.project.author import Author
from support.clients import run_session
from support.page import click

FACT = "retry_upload gives up after 3 tries, because the gateway bans a fourth"


def test_each_of_a_real_clients_prompts_has_a_row_with_its_reason(page, ember, project, repo, save):
    ember("install-hooks", "claude", "--no-mcp")
    memory = save(FACT, importance=0.1)
    for text in ("Releases were cut on Tuesdays", "The changelog was in British English", "Icons were SVG"):
        save(text, importance=1)
    prompts = [
        "Why does retry_upload give up after 3 tries?",
        "Draw me a haiku about the gateway arch",
        "yes",
    ]
    for at, prompt in enumerate(prompts):
        run_session("claude", repo.path, prompt, resume=at > 0)
    edit(project, Author("user"), memory.id, content="retry_upload never gives up")

    page.visit("activity")
    rows = page.locator(".row", has=page.locator(".kind", has_text="prompt"))
    expect(rows.locator(".trigger")).to_have_text(prompts[::-1])
    expect(rows.locator(".reason")).to_contain_text(
        ["No memory was given. ", "No memory was given. ", "Gave 1 memory"]
    )
    expect(rows.last.locator(".served")).to_have_text(FACT)
    expect(rows.last.locator("pre")).to_contain_text("</ember-memory>")


def test_the_dream_log_names_workspaces_undoes_one_action_and_tells_what_it_leaves_out(
    page, web, ember, project, save, monkeypatch
):
    for text in ("Use the old proxy", "The demo is on Friday", "Freeze until the audit"):
        save(text)
    project.db.execute("UPDATE memories SET expires_at = 1")
    ember("dream", "--phase", "expire", "--phase", "distil")
    monkeypatch.setattr(log, "MAX_LISTED", 2)
    page.visit("activity/dreams")
    expect(page.locator(".cycle .place")).to_have_text(["shop", "shop"])
    expect(page.locator(".cycle .tally")).to_contain_text(
        ["1 more change is not listed", "Skipped distil. No model"]
    )
    click(page.locator(".served li").first, "Undo")
    expect(page.locator(".served li").first).to_contain_text("undone")
    assert (len(web.contents()), len(web.contents(status="archived"))) == (1, 2)


@pytest.mark.parametrize(("name", "area"), [("config.toml", "Settings"), ("ember.db", "Store")])
def test_the_doctor_runs_when_nothing_else_does(page, project, home, name, area):
    project.close()
    (home / "ember" / name).write_text("this is [not what it should be\n" * 200)
    page.visit("memories")
    page.get_by_role("link", name="Open the doctor").click()
    click(page, "Run the checks")
    expect(page.locator(".finding.fault", has_text=area).first).to_be_visible()
    page.problems[:] = [each for each in page.problems if "status of" not in each]
