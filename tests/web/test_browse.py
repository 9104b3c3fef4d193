import socket
from pathlib import Path

import pytest

from ember_core.memory import review
from ember_core.memory.revise import forget
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.project.session import Session
from ember_core.reports import browse
from ember_core.reports.browse import Selection
from ember_core.text.times import DAY, now

PERSON = Author("user")


def everything(project, query="", limit=2, **selection):
    contents, after = [], ""
    while after is not None:
        page = browse.page(project, Selection(**selection), query, after=after, limit=limit)
        contents, after = contents + [memory.content for memory in page.memories], page.next
    return contents


def test_pages_hold_this_workspaces_and_the_global_memories_once_newest_first(project, save):
    with open_project(workspace="other") as other:
        remember(other, PERSON, "Theirs")
        remember(other, PERSON, "Global from there", scope="global")
    texts = [
        save(f"Note {number}", scope="global" if number == 2 else "workspace").content for number in range(5)
    ]
    project.db.execute("UPDATE memories SET created_at = 1000")
    assert everything(project) == [*reversed(texts), "Global from there"]


def test_a_page_does_not_skip_when_earlier_memories_leave(project, save):
    for number in range(4):
        save(f"Note {number}")
    first = browse.page(project, Selection(), limit=2)
    forget(project, PERSON, [memory.id for memory in first.memories])
    second = browse.page(project, Selection(), after=first.next, limit=2)
    assert ([memory.content for memory in second.memories], second.next) == (["Note 1", "Note 0"], None)


@pytest.mark.parametrize(("query", "small_part"), [("", 100), ("note", 100), ("note", 1)])
def test_filters_narrow_both_the_list_and_a_search(project, save, monkeypatch, query, small_part):
    monkeypatch.setattr(browse, "SMALL_PART", small_part)
    save("Plain note")
    save("Decided note", kind="decision", tags=["money"], pinned=True)
    save("Agent's note", "agent")
    save("Proposed note", "dream")
    for selection in ({"kind": "Decision"}, {"tag": "Money"}, {"pinned": True}):
        assert everything(project, query, **selection) == ["Decided note"]
    assert everything(project, query, unreviewed=True) == ["Agent's note"]
    assert everything(project, query, status="pending") == ["Proposed note"]
    assert len(everything(project, query, status=None)) == 4


def test_for_a_word_that_is_everywhere_the_newest_memories_come_first(project, save, monkeypatch):
    for name, value in (("SMALL_PART", 1), ("KEYWORD_BUDGET", 3), ("NEWEST_RANKED", 2)):
        monkeypatch.setattr(browse, name, value)
    for text in ("Note on zebras", "Note two", "Note three"):
        save(text)
    save("Note proposed", "dream")
    assert everything(project, "note") == ["Note three", "Note two", "Note on zebras"]
    assert everything(project, "note zebras")[0] == "Note on zebras"


def test_a_scan_for_freshness_that_runs_out_of_time_goes_on_where_it_stopped(
    project, stale, save, monkeypatch
):
    for number in range(3):
        save(f"Fresh {number}", files=["README.md"])
    monkeypatch.setattr(browse, "PAGE_SECONDS", -1)
    monkeypatch.setattr(browse, "FEWEST_CHECKED", 2)
    first = browse.page(project, Selection(freshness=("stale",)), limit=50)
    assert (first.memories, bool(first.next), browse.waiting(project)["more"]) == ([], True, True)
    assert everything(project, freshness=("stale",), limit=50) == [stale.content]


def test_a_search_lists_every_match_and_filters_by_freshness_before_any_cut(
    project, stale, save, monkeypatch
):
    monkeypatch.setattr(browse, "FUSED", 2)
    for number in range(5):
        save(f"Attempts, attempts {number}")
    assert (
        len(everything(project, "attempts"))
        == browse.page(project, Selection(), "attempts", limit=1).total
        == 6
    )
    assert everything(project, "attempts", freshness=("stale",)) == [stale.content]


def test_a_list_by_freshness_is_counted_past_its_first_page(project, stale, save):
    for number in range(3):
        save(f"Fresh {number}", files=["README.md"])
    first = browse.page(project, Selection(freshness=("fresh",)), limit=2)
    assert (len(first.memories), first.total) == (2, 3)
    assert everything(project, freshness=("fresh",)) == ["Fresh 2", "Fresh 1", "Fresh 0"]


def test_memories_are_found_by_file_and_folder_and_tags_are_counted(project, repo, save):
    for path in ("src/shop/Cart.py", "src/shopping.py"):
        repo.write(path, "RATE = 19\n")
    save("Rounding is signed off", files=["src/shop/Cart.py"], tags=["money", "audit"])
    save("Lists are sorted", files=["src/shopping.py"], tags=["money"])
    for typed in ("src/shop/Cart.py", "cart.py", "./src/shop/", "src\\shop"):
        assert everything(project, typed) == everything(project, file=typed) == ["Rounding is signed off"]
    assert browse.tag_counts(project) == [("money", 2), ("audit", 1)]


def test_a_search_says_when_the_embedder_has_failed(project, save):
    save("Prices are cents")
    assert browse.page(project, Selection(), "prices", limit=5).notes == []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        settings = f'embedder = "openai"\n[embedding]\nurl = "{address}"\nmodel = "m"\n'
        Path(project.home, "config.toml").write_text(settings)
        with open_project() as failing:
            failing.prepare_embedder(download=False)
            found = browse.page(failing, Selection(), "prices", limit=5)
    assert (len(found.memories), found.notes[0].startswith("Searched by words only")) == (1, True)


def test_search_takes_ids_and_any_punctuation(project, save):
    memory = save("Use C++ for pve-01, 数据库迁移 aside")
    save("Something else")
    for query in (memory.short_id.upper(), "pve-01", '"迁移', "C++ NOT *\0"):
        assert everything(project, query) == [memory.content]


def test_search_finds_by_meaning_and_leaves_out_the_unrelated(embedded_project):
    for text in ("Prices are stored as integer cents", "The linter runs before each commit"):
        remember(embedded_project, PERSON, text)
    assert everything(embedded_project, "money amounts") == ["Prices are stored as integer cents"]


def test_the_counts_agree_with_the_terminals_inbox(project, repo, stale, save):
    save("A proposal", "dream")
    save("An agent's note", "agent")
    save("An agent's note on the readme", "agent", files=["README.md"])
    repo.write("README.md", "Rewritten\n")
    assert browse.waiting(project) == {
        "overruled": 0,
        "pending": 1,
        "changed": 2,
        "unreviewed": 1,
        "more": False,
    }
    assert len(review.inbox(project)) == 4


def test_days_are_counted_from_the_readers_midnight(project):
    session = Session(project, "one", "claude")
    session.note("prompt", text="Why?")
    session.note("served", memories=["a", "b"], withheld=["c"])
    session.save()
    project.db.execute("UPDATE events SET at = ?", ((now() // DAY - 2) * DAY + 60,))
    [utc], [west] = (
        [day for day in browse.served_by_day(project, 7, hours) if day["prompts"]] for hours in (0, -5)
    )
    assert (utc["prompts"], utc["injected"], utc["withheld"]) == (1, 2, 1)
    assert west["day"] < utc["day"]
