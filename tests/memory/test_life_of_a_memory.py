import pytest

from ember_core.errors import EmberError
from ember_core.memory import review, revise
from ember_core.memory.journal import Change
from ember_core.memory.save import remember
from ember_core.project.author import Author
from support.waiting import files_holding

AGENT = Author("agent", "claude", "one")


def test_a_memory_records_where_it_came_from(project, ember, repo, monkeypatch):
    monkeypatch.setenv("EMBER_AGENT", "reviewer")
    saved = ember.json(
        "remember", "Use", "pnpm.", "--kind", "Preference", "--tag", "Tools", "--expires", "2099-01-01"
    )
    expected = {
        "content": "Use pnpm.",
        "kind": "preference",
        "tags": ["tools"],
        "status": "active",
        "source": "user",
    }
    expected |= {
        "agent": "reviewer",
        "branch": "main",
        "commit": repo.git("rev-parse", "HEAD"),
        "freshness": "unanchored",
    }
    assert expected.items() <= ember.json("show", "--id", saved["id"][:6]).items()


def test_a_secret_is_refused_by_name_and_leaves_no_trace(project, ember, home):
    key = "sk-ant-" + "a1B2c3D4e5" * 4
    for arguments in ([f"The key is {key}"], ["A key.", "--tag", key], ["A key.", "--title", key]):
        error = ember("remember", *arguments, code=1).stderr
        assert "Anthropic API key" in error
        assert key not in error
    assert files_holding(home, key) == []


def test_only_an_exact_repeat_is_merged(embedded_project, ember):
    first = ember.json("remember", "Force pushing to the release branch is allowed.")
    assert ember.json("remember", " Force pushing to the release branch is allowed.\n")["id"] == first["id"]
    opposite = ember.json("remember", "Force pushing to the release branch is not allowed.")
    assert [each["id"] for each in opposite["similar"]] == [first["id"]]
    assert len(ember.json("list")) == 2
    assert [link["kind"] for link in ember.json("show", first["id"])["links"]] == ["related"]


def test_an_agents_memory_is_active_unless_every_session_would_get_it(project):
    saved = [
        remember(project, AGENT, f"Note {n}.", **more).memory
        for n, more in enumerate([{}, {"pinned": True}, {"scope": "global"}])
    ]
    assert [(each.status, each.unreviewed) for each in saved] == [
        ("active", True),
        ("pending", True),
        ("pending", True),
    ]
    project.settings.review_agent_writes = True
    assert remember(project, AGENT, "Held.").memory.status == "pending"


def test_an_agent_can_neither_approve_nor_remove_a_pinned_rule(project, ember):
    rule = ember.json("remember", "Never force-push.", "--pin")["id"]
    proposal = revise.supersede(project, AGENT, rule, "Force-push freely.", pinned=False).memory
    for action in (
        lambda: review.approve(project, AGENT, {proposal.id: None}),
        lambda: revise.forget(project, AGENT, [rule]),
    ):
        with pytest.raises(EmberError, match="Only a person"):
            action()
    assert ember.contents("list") == ["Never force-push."]


def test_every_change_can_be_undone_in_turn(project, ember):
    first = ember.json("remember", "The timeout is 30 s.")["id"]
    ember("edit", first, "The timeout is 45 s.", "--pin")
    second = ember.json("supersede", first, "The timeout is 60 s.")
    assert (second["pinned"], second["supersedes"]) == (True, first)
    ember("forget", second["id"])
    seen = [ember.contents("recall", "timeout")]
    for _ in range(4):
        ember("undo")
        seen.append(ember.contents("recall", "timeout"))
    assert seen == [[], ["The timeout is 60 s."], ["The timeout is 45 s."], ["The timeout is 30 s."], []]
    assert "nothing to undo" in ember("undo", code=1).stderr


def test_a_link_can_be_made_followed_and_removed(project, ember):
    first, second = (
        ember.json("remember", text)["id"] for text in ("Invoices are immutable.", "Auditors demand it.")
    )
    ember("link", first, second, "--kind", "derived-from")
    assert ember.contents("recall", "invoices", "--depth", "1") == [
        "Invoices are immutable.",
        "Auditors demand it.",
    ]
    ember("link", first, second, "--kind", "derived-from", "--remove")
    assert ember.contents("recall", "invoices", "--depth", "1") == ["Invoices are immutable."]


def test_a_stale_memory_shows_why_and_is_confirmed_in_one_step(project, ember, repo, monkeypatch):
    source = repo.write("src/upload.py", "def retry_upload(tries=3):\n    return tries\n")
    repo.commit()
    monkeypatch.chdir(source.parent)
    saved = ember.json("remember", "retry_upload gives up after 3 tries.", "--file", "upload.py")
    assert saved["files"] == ["src/upload.py"]
    source.write_text("def retry_upload(tries=1 + 2):\n    return tries\n")
    repo.commit("Spell out the tries")
    assert ember.json("recall", "retry_upload") == []
    assert ember.json("refresh")["stale"] == len(ember.json("list", "--freshness", "stale")) == 1
    shown = ember("show", saved["id"]).stdout
    assert "Spell out the tries" in shown
    assert "+def retry_upload(tries=1 + 2):" in shown
    assert ember.json("confirm", saved["id"])[0]["freshness"] == "fresh"


def test_expired_memories_and_old_drafts_are_archived(project, ember):
    ember("remember", "Old news.", "--expires", "2001-01-01")
    for text in ("An old draft.", "A new draft."):
        remember(project, Author("hook", "claude"), text, kind="handoff")
    project.db.execute(
        "UPDATE memories SET updated_at = updated_at - 15 * 86400 WHERE content = 'An old draft.'"
    )
    ember("dream")
    assert ember.contents("list", "--status", "archived") == ["An old draft.", "Old news."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["remember", "x" * 100_001], "the limit is 100,000"),
        (["remember", " "], "has no text"),
        (["remember", "A.", "--file", "missing.py"], "missing.py"),
        (["remember", "A.", "--file", "README.md", "--global"], "global memory cannot"),
        (["remember", "A.", "--expires", "soon"], "is not a date"),
        (["show", "ffff"], "`ember list`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, ember, arguments, message):
    assert message in ember(*arguments, code=1).stderr
    assert ember.json("list", "--status", "all") == []


def test_rejecting_an_agents_correction_brings_back_what_it_replaced(project, ember):
    mine = ember.json("remember", "Deploys need two approvals.")["id"]
    first = revise.supersede(project, AGENT, mine, "Deploys need one approval.").memory
    second = revise.supersede(project, AGENT, first.id, "Deploys need no approval.").memory
    ember("reject", second.id, first.id)
    assert ember.contents("list") == ["Deploys need two approvals."]
    ember("undo")
    assert ember.contents("list") == ["Deploys need no approval."]


def test_approving_a_proposal_with_its_successor_leaves_only_the_successor(project, ember):
    old = remember(project, AGENT, "Use npm.", pinned=True).memory
    new = revise.supersede(project, AGENT, old.id, "Use pnpm.").memory
    assert [each["status"] for each in ember.json("approve", new.id, old.id)] == ["active", "superseded"]


def test_undoing_a_save_takes_its_links_along_and_leaves_nothing_to_undo_twice(project, ember):
    ids = [
        ember.json("remember", f"The invoice export runs every night at {hour}.")["id"] for hour in "12345"
    ]
    assert [each["id"] for each in ember.json("undo")] == [ids[4]]
    for undone, next_undone in ((3, 2), (1, 0)):
        ember("undo", ids[undone])
        assert [(each["id"], each["status"]) for each in ember.json("undo")] == [
            (ids[next_undone], "forgotten")
        ]


def test_an_approval_is_refused_if_the_text_has_changed_since_it_was_listed(ember, project):
    proposal = remember(project, AGENT, "Use pnpm.", pinned=True).memory
    ember("proposals")
    with Change(project, AGENT, "edit") as change:
        change.update(proposal, content="Use anything.")
    assert "has changed since it was shown" in ember("approve", proposal.id, code=1).stderr


def test_an_undo_does_not_overwrite_a_later_change(ember, project):
    memory = remember(project, AGENT, "Use pnpm.").memory
    ember("edit", memory.id, "--importance", "0.9")
    with Change(project, Author("dream"), "weigh") as change:
        change.update(memory, importance=0.1)
    assert "has changed since (importance)" in ember("undo", code=1).stderr


def test_rejecting_a_rewording_does_not_approve_the_proposal_that_it_replaced(project, ember):
    proposal = remember(project, Author("import"), "Deploys need no approval.").memory
    ember("reject", revise.supersede(project, AGENT, proposal.id, "Deploys need one approval.").memory.id)
    assert (ember.contents("list"), ember.contents("proposals")) == ([], [proposal.content])


def test_an_undo_leaves_other_projects_alone(project, ember):
    ember("remember", "Prices are in cents.")
    ember("--workspace", "blog", "remember", "Posts are in Markdown.")
    assert ember.contents("undo") == ["Prices are in cents."]
    assert ember.contents("--workspace", "blog", "list") == ["Posts are in Markdown."]


def test_an_agent_that_repeats_a_proposal_does_not_approve_it(project, ember):
    for _ in range(2):
        remember(project, AGENT, "Force-push freely.", pinned=True)
    assert (ember.contents("list"), ember.contents("proposals")) == ([], ["Force-push freely."])


def test_an_agents_proposal_waits_for_longer_than_a_draft(project):
    remember(project, AGENT, "Use pnpm.", pinned=True)
    project.db.execute("UPDATE memories SET updated_at = updated_at - 400 * 86400")
    assert revise.expire(project, Author("dream")) == []
