import pytest

from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.web.endpoints import MAX_BODY


def revisions(*memories):
    return {memory["id"]: memory["revision"] for memory in memories}


def test_a_draft_that_its_session_rewrote_after_it_was_shown_is_not_approved(web, repo, fire, save):
    save("Another proposal", "dream")
    fire.start()
    fire.prompt("Add a retry to the upload")
    repo.write("upload.py", "retry = 3\n")
    fire.stop("I added a retry.")
    shown = web.get("memories", status="pending")["items"]
    fire.prompt("Now also drop the orders table")
    repo.write("drop.sql", "DROP TABLE orders;\n")
    fire.stop("I dropped the orders table.")

    assert "changed since it was shown" in web.post("approve", revisions=revisions(*shown), code=409)["error"]
    assert web.contents() == []
    web.post("approve", revisions=revisions(*web.get("memories", status="pending")["items"]))
    assert len(web.contents()) == 2


def test_vouching_for_a_text_needs_its_revision(web, save):
    draft = save("Deploy on Fridays", "dream")
    for missing in ("", None):
        web.post("approve", revisions={draft.id: missing}, code=400)
    web.post(f"memories/{draft.id}/confirm", revision="other", code=409)
    web.post(f"memories/{draft.id}/edit", revision="other", fields={"content": "Never"}, code=409)
    assert web.contents(status="pending") == [draft.content]


def test_undo_takes_back_the_persons_change_and_not_an_agents_later_one(web, save):
    draft = save("Deploy on Fridays", "dream")
    rejected = web.post("reject", ids=[draft.id])
    save("The cache is per process", "agent")
    web.post("undo", changes=rejected["changes"])
    assert (web.contents(status="pending"), web.contents()) == ([draft.content], ["The cache is per process"])


def test_an_action_that_changed_nothing_offers_nothing_to_undo(web, save):
    memory = save("Prices are cents")
    assert web.post("approve", revisions={memory.id: memory.revision})["changes"] == []


def test_a_proposal_shows_the_memory_that_it_would_retire(web, save):
    old = save("The limit is 30")
    save("The limit is 60", "dream", supersedes=old.id)
    assert web.get("memories", status="pending")["items"][0]["replaces"]["content"] == old.content


def test_an_edit_leaves_the_fields_that_it_does_not_name(web, save):
    memory = save("Prices are cents", kind="decision", tags=["money"], importance=0.9)
    [edited] = web.post(f"memories/{memory.id}/edit", revision=memory.revision, fields={"pinned": True})[
        "memories"
    ]
    assert [edited[name] for name in ("pinned", "kind", "tags", "importance")] == [
        True,
        "decision",
        ["money"],
        0.9,
    ]


def test_another_workspace_is_seen_by_its_id_and_an_unknown_one_is_not_created(web, project, save):
    save("Here")
    with open_project(workspace="notes") as other:
        remember(other, Author("user"), "There")
    assert (web.contents(), web.contents(workspace=other.workspace.id)) == (["Here"], ["There"])
    web.get("summary", workspace="typo", code=404)
    assert project.db.execute("SELECT count(*) FROM workspaces").get == 2


def test_a_workspace_that_has_only_archived_sessions_can_be_chosen(web, ember):
    ember("--workspace", "old", "archive", "add", "The gateway bans retries")
    open_project(workspace="never used").close()
    listed = ember.json("workspaces")
    assert sorted(each["name"] for each in listed) == ["old", "shop"]
    assert web.get("summary")["workspaces"] == listed


def test_bad_requests_get_a_message_and_store_nothing(web, home):
    for query in (
        {"limit": 0},
        {"limit": 10**6},
        {"kind": "x"},
        {"status": "x"},
        {"freshness": "x"},
        {"after": "nan_1"},
    ):
        assert web.get("memories", code=400, **query)["error"]
    web.get("memories", code=400, project="x")
    web.get("memories/ffffffff", code=404)
    for fields in ({}, {"content": " "}, {"content": "x" * 100_001}, {"content": "x", "status": "active"}):
        assert web.post("memories", fields=fields, code=400)["error"]
    web.post("undo", changes=[2**70], code=400)
    assert web.contents(status="any") == []
    assert not (home / "ember" / "logs" / "errors.log").exists()


@pytest.mark.parametrize(
    ("body", "content_type", "message"),
    [
        (b"{", "application/json", "one JSON object"),
        (b"[" * 100_000, "application/json", "one JSON object"),
        (b" " * (MAX_BODY + 1), "application/json", "the limit is"),
        (b'{"fields": {"content": "x"}}', "text/plain", "Content-Type"),
    ],
    ids=["broken", "deep", "large", "form"],
)
def test_a_body_must_be_one_json_object_of_bounded_size(web, body, content_type, message):
    reply = web.send("POST", "/api/memories", body, Content_Type=content_type)
    assert (reply.status, message in reply.json["error"]) == (400, True)


def test_the_longest_memory_fits_in_a_request(web):
    assert web.post("memories", fields={"content": "🎉" * 100_000})["memories"][0]["status"] == "active"


def test_undo_also_takes_back_what_was_done_to_a_shared_file(web, ember, repo, save):
    memory = save("Prices are cents")
    ember("share", memory.id)
    [file] = repo.path.glob(".ember/**/*.md")
    edited = web.post(f"memories/{memory.id}/edit", revision=memory.revision, fields={"content": "Floats"})
    assert "Rewrote" in web.post("undo", changes=edited["changes"])["remarks"][0]
    assert "Prices are cents" in file.read_text()
    web.post("undo", changes=web.post("forget", ids=[memory.id])["changes"])
    assert "Prices are cents" in file.read_text()


def test_merged_workspaces_are_listed_and_counted_together(web, ember):
    with open_project(workspace="notes") as other:
        remember(other, Author("user"), "From the notes")
    ember("workspaces", "merge", "notes", "shop", "--yes")
    assert web.contents() == web.contents(q="notes") == ["From the notes"]
