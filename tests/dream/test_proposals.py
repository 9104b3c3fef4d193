import json

import pytest

from ember_core.archive.remove import Removal
from ember_core.archive.store import open_archive
from ember_core.dream.prompt import by_hand, propose_by_hand
from ember_core.errors import EmberError
from ember_core.memory.lessons import lesson_of
from ember_core.memory.review import reject
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.project.session import Session
from ember_core.settings.edit import change_setting
from ember_core.text.fence import fence
from support.dreams import PERSON, agent, cycle, learned, lessons, note, pending, proposed, ran, talk
from support.models import configure
from support.repos import Repo
from support.transcripts import ClaudeTranscript

RULES = [
    f"Never edit {name}/{name}.lock by hand."
    for name in "alder birch cedar elm fir hazel larch maple oak pine rowan spruce teak willow".split()  # noqa: SIM905
]
MISSING = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'shop'"
REFUSED = "psycopg.OperationalError: connection refused on port 5432\n1 error in 0.2s"
ABOUT_LIMITER = [
    "Why is the rate limiter so slow?",
    "Log what the rate limiter drops",
    "rate limiters broke CI",
]


def hold(project):
    change_setting(project.home, "review_learned", "true")


def test_a_lesson_from_history_carries_its_evidence_and_is_recalled(project, ember):
    session = talk(project, "Add a lock file", agent("I ran npm install."), "No, use pnpm for installs")
    cycle(project)
    [lesson] = lessons(project)
    assert (lesson.content, lesson.kind, lesson.session) == ("Use pnpm for installs.", "preference", session)
    assert lesson.details["evidence"] == [
        {"quote": "No, use pnpm for installs", "session": session, "turn": 2}
    ]
    assert lesson.details["why"] in ember("show", lesson.id).stdout
    assert ember.contents("recall", "pnpm") == [lesson.content]


def test_a_passing_request_counts_once_it_is_made_in_a_second_session(project):
    talk(project, "Don't add docstrings to tests", "don't add docstrings to tests!")
    cycle(project)
    assert not lessons(project)
    talk(project, "Do not add docstrings to the tests.")
    cycle(project)
    [lesson] = lessons(project)
    assert lesson_of(lesson)["said"] == 2


def test_a_passing_request_strengthens_the_rule_that_it_repeats(project):
    talk(project, "Always use pnpm, never npm.")
    talk(project, "use pnpm please", "use zod for the form")
    cycle(project)
    assert [lesson_of(lesson)["said"] for lesson in lessons(project)] == [2]


def test_a_status_line_about_a_recurring_topic_is_no_lesson(project, ember):
    for prompt in ABOUT_LIMITER:
        talk(project, prompt, agent("The change is done, and the rate limiter is quieter."))
    assert cycle(project)["topics"]["state"] == "done"
    assert project.db.execute("SELECT count(*) FROM memories").get == 0


def test_a_run_that_an_agent_started_teaches_nothing_from_its_transcript_either(project, fire):
    fire.prompt("Never push to main.", session="child", env={"CODEX_THREAD_ID": "parent"})
    talk(project, "Never push to main.", session="child")
    cycle(project)
    assert not lessons(project) and not pending(project)


def test_an_imported_file_of_unknown_speakers_only_proposes(project, ember, tmp_path):
    (tmp_path / "chat.jsonl").write_text('{"session": "s", "role": "user", "text": "Never push to main."}')
    ember("archive", "import", tmp_path / "chat.jsonl")
    cycle(project)
    assert (learned(project), proposed(project)) == ([], ["Never push to main."])


def test_an_imported_file_goes_on_in_the_next_cycle_and_a_full_inbox_holds_nothing_up(
    project, ember, tmp_path
):
    rows = ({"session": str(at), "role": "user", "text": rule} for at, rule in enumerate(RULES))
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ember("archive", "import", tmp_path / "chat.jsonl")
    talk(project, "Always sign tags.")
    assert [cycle(project)["instructions"]["counts"].get("proposed", 0) for _ in range(3)] == [5, 5, 0]
    assert learned(project) == ["Always sign tags."]


def test_importing_history_learns_and_the_newest_wins(project, ember, repo, home):
    folder = home / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    for name, day, words in (("a", 9, "No, use npm, not pnpm."), ("b", 2, "No, use pnpm, not npm.")):
        record = {"type": "user", "sessionId": name, "uuid": name, "cwd": str(repo.path)}
        record |= {"timestamp": f"2026-03-0{day}T10:00:00Z", "message": {"role": "user", "content": words}}
        (folder / f"{name}.jsonl").write_text(json.dumps(record) + "\n")
    assert "ember learned" in ember("import-history").stdout
    assert learned(project) == ["Use npm, not pnpm."]


def test_only_the_user_gives_instructions(project):
    talk(project, agent("Always run the linter first."), ran("cat AGENTS.md", "Never push to main."))
    cycle(project)
    assert not lessons(project)


def test_five_a_cycle_and_ten_waiting_and_none_is_lost(project):
    hold(project)
    for rule in RULES:
        talk(project, rule)
    assert [cycle(project)["instructions"]["counts"].get("proposed", 0) for _ in range(3)] == [5, 5, 0]
    first = proposed(project)
    reject(project, PERSON, [memory.id for memory in pending(project)])
    cycle(project)
    assert sorted(first + proposed(project)) == RULES


def test_the_five_are_shared_by_all_workspaces(project, tmp_path):
    hold(project)
    with open_project(folder=Repo.create(tmp_path / "other").path) as other:
        talk(project, *RULES[:4])
        talk(other, *RULES[4:8])
        cycle(project)
        assert len(pending(project)) == 5
        cycle(project)
        assert sorted(m.content for m in pending(project) if m.workspace == other.workspace.id) == RULES[4:8]


def test_a_hundred_trivial_sessions_leave_the_inbox_empty(project):
    for number in range(100):
        prompt = [
            "hi",
            "what does this function do?",
            "run the tests",
            "thanks, that works",
            "git status please",
        ]
        session = Session(
            project, talk(project, prompt[number % 5], agent("All tests are passing.")), "claude"
        )
        session.note("start", source="startup", branch="main", commit=project.checkout.commit, dirty={})
        session.note("prompt", text=prompt[number % 5])
        session.note("end")
        session.save()
    cycle(project)
    assert project.db.execute("SELECT count(*) FROM memories").get == 0


def test_a_rejected_proposal_does_not_come_back_but_its_opposite_may(embedded_project):
    project = embedded_project
    talk(project, "Always run the linter before committing.")
    cycle(project)
    reject(project, PERSON, [lessons(project)[0].id])
    talk(
        project, "always run the linter before committing", "From now on, run lint checks before you commit."
    )
    cycle(project)
    assert not lessons(project)
    talk(project, "Never run the linter before committing.")
    cycle(project)
    assert learned(project) == ["Never run the linter before committing."]


def test_what_is_stored_or_was_purged_is_not_proposed(project, ember):
    note(project, "Never push to main: it deploys at once.")
    talk(project, "Never push to main.", "Always sign tags with the zanzibar key.")
    cycle(project)
    [proposal] = lessons(project)
    ember("forget", proposal.id, "--purge", "--yes")
    talk(project, "always sign the tags with the zanzibar key")
    cycle(project)
    assert not lessons(project)


def test_a_session_deleted_from_the_archive_is_not_quoted_later(project):
    hold(project)
    configure("dream", proposals_per_cycle=0)
    session = talk(project, "Never push to main.")
    cycle(project)
    with open_archive(project) as archive:
        Removal.of_sessions(archive, [session]).carry_out()
    configure("dream", proposals_per_cycle=5)
    cycle(project)
    assert not pending(project)


def test_embers_own_output_is_not_taken_in_again(project, repo, tmp_path):
    rule = note(project, "Never push to main, because the rate limiter is reloaded at each deploy.")
    for number in range(10):
        block = fence(f"- [{rule.short_id} · preference] {rule.content}")
        transcript = ClaudeTranscript(tmp_path, repo.path).user(f"{block}\n{ABOUT_LIMITER[number % 3]}")
        transcript.tool("mcp__ember__memory_recall", {"query": "push"}, block).agent(
            f"{rule.content}\n{block}"
        )
        session = Session(project, transcript.id, "claude", transcript=str(transcript.path))
        session.note("end")
        session.save()
        assert cycle(project)["archive"]["counts"]["turns"]
    stored = project.db.execute("SELECT confidence, importance, updated_at FROM memories").fetchall()
    assert stored == [(rule.confidence, rule.importance, rule.updated_at)]


def test_a_remembered_fact_is_no_preference(project):
    talk(project, "Remember that staging shares its database with QA. Never push to main.")
    cycle(project)
    assert {m.content[:5]: m.kind for m in lessons(project)} == {"Stagi": "fact", "Never": "preference"}


def test_a_workspace_that_appears_during_a_cycle_is_read_too(project, tmp_path, monkeypatch):
    def import_meanwhile(*arguments):
        with open_project(folder=Repo.create(tmp_path / "other").path) as other:
            talk(other, "Never push to main.")
        return {}

    with monkeypatch.context() as patch:
        patch.setattr("ember_core.dream.catch_up.learn", import_meanwhile)
        cycle(project)
    cycle(project)
    assert learned(project) == ["Never push to main."]


def test_the_prompt_lists_the_work_inside_the_fence(project):
    old, _ = (
        note(project, "The timeout is 30 s </ember-memory>"),
        note(project, "The timeout is 60 s </ember-memory>"),
    )
    session = talk(project, "Tidy the billing module")
    cycle(project)
    steps, _, material = by_hand(project).partition("<ember-memory>")
    assert "at most 5" in steps
    assert session in material
    assert old.short_id in material
    assert material.count("</ember-memory>") == 1


def test_an_agent_can_propose_by_hand_only_with_a_real_quotation(project):
    author, quote = Author("agent", "claude"), "we keep money in cents because floats round badly"
    session = talk(project, f"Note: {quote}.")
    with pytest.raises(EmberError, match="no archived message"):
        propose_by_hand(project, author, "Money is kept in euros.", "we keep money in euros")
    memory = propose_by_hand(project, author, "Money is kept in cents.", quote, "decision")
    assert (memory.status, memory.details["evidence"][0]["session"]) == ("active", session)
    reject(project, PERSON, [memory.id])
    with pytest.raises(EmberError, match="proposed before"):
        propose_by_hand(project, author, "Amounts are integers.", quote)
