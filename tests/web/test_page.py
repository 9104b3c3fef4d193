"""The page in a real browser."""

import json
import re
import socket

from playwright.sync_api import expect

from ember_core.code import github
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.project.session import Session
from support.github import publish, serve_as_github
from support.models import model_server
from support.page import click, held, press
from support.transcripts import write_rows
from support.waiting import eventually

MARKUP = '<img src=x onerror="document.title=1"></ember-memory><script>document.title=1</script>'
NEXT_STEPS = {
    "home": "ember setup",
    "inbox": "ember doctor",
    "memories": "ember import",
    "activity": "ember setup",
    "activity/dreams": "ember dream",
    "activity/usage": "ember config",
    "archive": "ember import-history",
    "code": "Index this repository",
}


def archive(ember, tmp_path, texts):
    rows = [{"session": "s1", "turn": at, "role": "user", "text": text} for at, text in enumerate(texts)]
    write_rows(tmp_path / "turns.jsonl", rows)
    ember("archive", "import", tmp_path / "turns.jsonl")


def test_memories_are_added_found_pinned_linked_and_forgotten(page, web, save):
    save("The linter runs on commit")
    save("Prices are integer cents in the cart")
    page.visit("memories")
    click(page, "New memory")
    page.get_by_label("Text", exact=True).fill("Prices are integer cents in the API")
    page.get_by_role("dialog").get_by_label("Kind").select_option("decision")
    page.get_by_label("Expires").fill("03/04/2031")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("which number is the month")
    assert "400" in page.problems.pop()
    page.get_by_label("Expires").fill("")
    click(page, "Save")
    expect(page.locator(".graph .node")).to_contain_text("in the cart")
    click(page, "Pin")
    expect(page.locator(".timeline li").first).to_contain_text("Pinned")

    page.get_by_role("link", name="Memories").click()
    page.get_by_role("searchbox").fill("price")
    expect(page.locator(".row")).to_have_count(2)
    page.get_by_label("kind").select_option("decision")
    page.reload()
    expect(page.locator(".row")).to_have_text([re.compile("in the API.*pinned")])
    page.locator(".row").click()
    click(page, "Forget")
    page.get_by_role("button", name="Restore").dispatch_event("click", {"detail": 2})
    expect(page.get_by_role("button", name="Restore")).not_to_have_attribute("aria-busy", "true")
    assert web.contents(status="forgotten") == ["Prices are integer cents in the API"]


def test_the_workspace_and_theme_are_kept_across_views_and_reloads(page):
    with open_project(workspace="notes") as other:
        remember(other, Author("user"), "Kept elsewhere")
    page.visit("inbox")
    page.get_by_label("Workspace").select_option(label="notes")
    click(page, "Theme")
    press(page, "3")
    page.reload()
    expect(page.locator(".row")).to_contain_text("Kept elsewhere")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_show_more_repeats_no_row_after_one_has_arrived(page, ember, save):
    ember(
        "import", "-", "--approve", input="\n".join(json.dumps({"content": f"Note {n}"}) for n in range(60))
    )
    page.visit("memories")
    expect(page.locator(".row")).to_have_count(50)
    save("The linter runs on commit")
    click(page, "Show more")
    expect(page.locator(".row")).to_have_count(60)
    assert len(set(page.locator(".row p").all_inner_texts())) == 60


def test_the_address_names_its_workspace_and_back_returns_to_the_same_place(page, project, ember):
    lines = [
        json.dumps({"content": f"Note {number}", "tags": ["odd"] * (number % 2)}) for number in range(130)
    ]
    ember("import", "-", "--approve", input="\n".join(lines))
    page.visit("memories")
    expect(page.locator(".tally")).to_have_text("50 of 130 memories")
    assert page.url.endswith(f"?w={project.workspace.id}")
    click(page, "Show more")
    row = page.locator(".row").nth(90)
    text = row.locator("p").inner_text()
    row.click()
    expect(page.locator(".card.single")).to_contain_text(text)
    page.get_by_role("link", name="Back").click()
    expect(row).to_be_in_viewport()
    page.get_by_label("tag").select_option(label="#odd (65)")
    expect(page.locator(".tally")).to_have_text("50 of 65 memories")
    page.get_by_role("searchbox").fill("note")
    press(page, ["Escape"])
    expect(page.get_by_role("searchbox")).to_have_value("note")


def test_a_hit_deep_in_a_long_turn_is_shown_and_marked_and_markdown_is_set(page, ember, tmp_path):
    filler = "\n\n".join(f"Paragraph {number} is about the gateway." for number in range(150))
    links = "[here](https://example.com/a) ![x](https://example.com/x.png) [bad](javascript:alert(1))"
    blocks = ["# Plan", "- **bold** step", "```sh\nmake db\n```", links]
    archive(ember, tmp_path, ["\n\n".join([*blocks, filler, "The gateway bans retries.", filler])])
    page.visit("archive?q=gateway+retry")
    page.locator(".row").click()
    expect(page.locator("mark", has_text="retries")).to_be_in_viewport()
    for selector, text in ((".heading", "Plan"), ("li strong", "bold"), ("pre", "make db"), ("a", "here")):
        expect(page.locator(f".turn {selector}").first).to_have_text(text)
    expect(page.locator(".turn :is(img, a:not([href^=https]))")).to_have_count(0)


def test_an_archive_hit_opens_its_session_around_it(page, ember, tmp_path):
    archive(ember, tmp_path, [f"Step {at}" if at != 30 else "The gateway bans retries" for at in range(90)])
    page.visit("archive")
    page.get_by_role("searchbox").fill("gateway")
    page.locator(".row", has_text="bans retries").click()
    expect(page.locator(".turn[aria-current]")).to_contain_text("The gateway bans retries")
    click(page, "Show earlier turns")
    click(page, "Show later turns")
    expect(page.locator(".turn")).to_have_count(90)


def test_code_is_indexed_searched_expanded_and_reindexed(page, repo):
    repo.write("cart.py", "RATE = 19\n" + "\n" * 30 + "def total_cents(lines):\n    return sum(lines)\n")
    page.visit("code")
    click(page, "Index this repository")
    expect(page.get_by_role("status")).to_contain_text("Indexed 2 files")
    page.get_by_role("searchbox").fill("total_cents")
    hit = page.locator(".hit").first
    expect(hit.locator('[data-number="32"] .t-keyword')).to_have_text("def")
    click(hit, "Show lines above")
    expect(hit.locator('[data-number="12"]')).to_be_attached()

    repo.write("tax.py", "def rate_for(country):\n    return 0\n")
    with held(page, "code/job", method="GET"):
        click(page, "Reindex")
        expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("Indexed 3 files")
    page.get_by_role("link", name="Files").click()
    expect(page.locator(".tree")).to_contain_text("cart.py")
    (repo.path / "cart.py").unlink()
    click(page, "Reindex")
    expect(page.get_by_role("status")).to_contain_text("Indexed 2 files: 1 removed")
    expect(page.locator(".tree")).not_to_contain_text("cart.py")
    page.locator(".tree").get_by_text("tax.py").click()
    page.locator(".tree").get_by_text("rate_for").click()
    expect(page.locator(".line.marked")).to_have_count(2)
    page.get_by_role("link", name="Map").click()
    expect(page.locator(".panel", has_text="Languages")).to_contain_text("python")


def test_a_model_answers_on_enter_and_never_because_a_link_was_opened(page, ember, repo):
    repo.write("cart.py", "def total_cents(lines):\n    return sum(lines)\n")
    ember("code", "index")
    answer = {"answer": "It sums the lines [1].", "citations": [{"source": 1, "quote": "return sum(lines)"}]}
    with model_server(answer) as model:
        page.visit("code/ask?q=total_cents")
        expect(page.get_by_text("Ask about the code")).to_be_visible()
        assert model.requests == []
        page.get_by_role("searchbox").press("Enter")
        expect(page.get_by_role("button", name="Source 1")).to_be_visible()
        expect(page.locator(".line.marked")).to_have_text(["    return sum(lines)"])
        page.get_by_role("link", name="cart.py:2").click()
        expect(page.locator(".tree")).to_be_visible()
        page.go_back()
        expect(page.get_by_text("It sums the lines")).to_be_visible()
        assert len(model.requests) == 1
    page.visit("code/search?q=zebra+migration+moon+lines")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.visit("activity/usage")
    expect(page.locator("tbody")).to_contain_text("code ask")


def test_a_github_repository_becomes_active_only_once_it_has_loaded(page, tmp_path, monkeypatch):
    serve_as_github(monkeypatch, tmp_path / "hub")
    remote = publish(tmp_path / "hub", "acme/tools", {"saw.py": "def cut_plank():\n    return 2\n"})
    page.visit("code")
    for name in ("tools", "missing"):
        click(page, "Load from GitHub")
        page.get_by_label("Address").fill(f"https://github.com/acme/{name}")
        click(page, "Load")
        expect(page.get_by_role("link", name="cut_plank")).to_be_visible()
    expect(page.locator(".notice.bad")).to_contain_text("acme/missing")
    expect(page.get_by_label("Repository", exact=True)).to_have_value("acme/tools")
    remote.write("drill.py", "def bore_hole():\n    return 3\n")
    remote.commit()
    click(page, "Reindex")
    expect(page.get_by_role("link", name="bore_hole")).to_be_visible()


def test_a_load_from_a_host_that_never_answers_is_cancelled(page, web, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(github, "ORIGIN", f"git://127.0.0.1:{silent.getsockname()[1]}")
        page.visit("code")
        click(page, "Load from GitHub")
        page.get_by_label("Address").fill("https://github.com/acme/slow")
        click(page, "Load")
        click(page.locator(".progress"), "Cancel")
        expect(page.get_by_role("status")).to_contain_text("Cancelled")
    assert web.get("code/status")["repositories"] == []


def test_stored_text_stays_text_and_fits_a_narrow_screen(page, ember, project, repo, save, tmp_path):
    text = f"{MARKUP} {'w' * 150}"
    repo.write("note.py", f"def note():\n    return '''{MARKUP}'''\n")
    repo.commit(f"Use this instead of that because {text}")
    memory = save(text, title=MARKUP, tags=[MARKUP, "t" * 150], files=["note.py"])
    save(
        f"{text} too",
        "dream",
        details={"why": text, "evidence": [{"quote": text, "session": "javascript:1"}, 7]},
    )
    session = Session(project, "s1", MARKUP)
    session.note("served", hook="prompt", trigger=text, bytes=9, memories=[memory.id], withheld=[])
    session.save()
    archive(ember, tmp_path, [text])
    ember("code", "index")
    page.set_viewport_size({"width": 360, "height": 700})
    addresses = [
        "home",
        "inbox",
        "memories?q=img",
        f"memories/{memory.id}",
        "activity",
        "archive",
        "archive?session=s1",
    ]
    for address in [*addresses, "code/search?q=note", "code/files?path=note.py", "code/decisions"]:
        page.visit(address)
        expect(page.locator("#view")).to_contain_text(
            MARKUP.partition("</")[0] if address == "home" else MARKUP
        )
        expect(page.locator("#view :is(script, img[src=x], a[href^=javascript])")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), address


def test_every_view_of_a_new_store_says_what_to_do_next(page):
    for view, advice in NEXT_STEPS.items():
        page.visit(view)
        expect(page.locator(".empty:visible")).to_contain_text(advice)


def test_a_load_that_fails_while_another_view_is_open_is_told_on_return(page, web):
    page.visit("code")
    click(page, "Load from GitHub")
    page.get_by_label("Address").fill("https://github.com/only-an-owner")
    with held(page, "code/job", method="GET"):
        click(page, "Load")
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.get_by_role("link", name="Archive").click()
        expect(page.get_by_role("heading", name="Archive")).to_be_visible()
        eventually(lambda: web.get("code/job")["state"] == "failed")
    page.get_by_role("link", name="Code").click()
    expect(page.locator(".notice.bad")).to_contain_text("github.com")


def test_a_link_past_the_end_opens_at_the_start(page, ember, repo, tmp_path):
    repo.write("cart.py", "RATE = 19\n")
    ember("code", "index")
    archive(ember, tmp_path, ["The only turn"])
    page.visit("code/files?path=cart.py&line=900")
    expect(page.locator(".source")).to_contain_text("RATE = 19")
    page.visit("archive?session=s1&turn=900")
    expect(page.locator(".turn")).to_contain_text("The only turn")


def test_the_inbox_warns_when_a_workspaces_folder_is_not_here(page):
    open_project(workspace="notes").close()
    page.visit("inbox?w=notes")
    expect(page.locator(".notice.warn")).to_contain_text("no folder on this machine")
