import re

import pytest

from ember_core.memory.journal import Change
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.recall.briefing import Briefing
from ember_core.recall.rulebook import HINTS, THEIRS
from support.recalling import PERSON, load

AGENT = Author("agent", "claude")
SEVEN = [
    ("Use pnpm, not npm.", "fact"),
    ("Never edit the generated client by hand.", "context"),
    ("The user wants commit subjects in the imperative.", "fact"),
    ("Money is stored in integer cents.", "decision"),
    ("The tests need TZ=UTC.", "learning"),
    ("British spelling.", "preference"),
    ("New endpoints must be listed in openapi.yaml.", "fact"),
]


def saved(project, text, author=AGENT, lesson=None, **fields):
    memory = remember(project, author, text, **fields).memory
    if lesson:
        with Change(project, author, "edit") as change:
            change.update(memory, status="active", details={"lesson": {"said": 1, "needed": 0, **lesson}})
    return memory


def briefed(project, client="claude"):
    return Briefing(project, client).block.text()


def approved_rules(project, count):
    return load(
        project, *(f"Always call guard_{n}() before the job {n} starts its work." for n in range(count))
    )


def test_seven_rules_that_an_agent_saved_arrive_among_two_hundred_facts(project):
    for text, kind in SEVEN:
        saved(project, text, kind=kind)
    load(project, *({"content": f"Service {n} listens on port {n}.", "importance": 0.9} for n in range(200)))
    theirs, hints = briefed(project).split(HINTS)
    assert all(text in hints for text, _ in SEVEN)
    assert THEIRS in theirs and theirs.count("\n- [") == 3


def test_typed_words_stand_with_the_users_and_say_that_they_are_unreviewed(project):
    memory = saved(project, "The staging database is shared.", Author("hook"), {"origin": "typed"})
    assert f"{THEIRS}\n- [{memory.short_id} · unreviewed] {memory.content}\n" in briefed(project)


def test_when_room_is_short_pins_and_repeated_lessons_come_first_and_the_rest_is_counted(project):
    saved(project, "The office is in Leeds.", PERSON, pinned=True, importance=0)
    saved(project, "Keep diffs small.", Author("hook"), {"origin": "typed", "said": 3})
    approved_rules(project, 300)
    text = briefed(project)
    assert re.findall(r"\] (.*)", text)[:2] == ["The office is in Leeds.", "Keep diffs small."]
    assert 8000 < len(text.encode()) <= 9000
    assert text.count("\n- [") + int(re.search(r"\((\d+) more memories left out", text)[1]) == 302


def test_unreviewed_notes_get_half_of_short_room_but_answers_to_the_user_compete_freely(project):
    approved_rules(project, 200)
    for number in range(80):
        saved(project, f"Never let the worker {number} write to the ledger without holding its lock.")
    assert 3500 < len(briefed(project).partition(HINTS)[2].encode()) <= 4500
    for number in range(10):
        saved(
            project,
            f"Errors of kind {number} go to Sentry.",
            lesson={"origin": "agent", "answers_user": True},
        )
    hints = briefed(project).partition(HINTS)[2]
    assert hints.count("go to Sentry") == 10 and len(hints.encode()) > 4500


def test_unreviewed_notes_may_use_the_room_that_nothing_else_wants(project):
    for number in range(80):
        saved(project, f"Never let the worker {number} write to the ledger without holding its lock.")
    assert briefed(project).count("\n- [") == 80


@pytest.mark.parametrize(
    ("line", "client", "is_given"),
    [
        ("- **Always** use `pnpm`, not npm", "claude", False),
        ("- Use pnpm, not npm.", "codex", True),
        ("- Use npm, not pnpm.", "claude", True),
        ("- Never use pnpm, not npm.", "claude", True),
    ],
)
def test_what_the_clients_own_file_says_is_left_out(project, repo, line, client, is_given):
    repo.write("CLAUDE.md", f"# Rules\n{line}\n")
    saved(project, "Use pnpm, not npm.")
    assert ("pnpm" in briefed(project, client)) == is_given


def test_an_edit_turns_a_fact_into_a_rule(project):
    approved_rules(project, 60)
    memory = saved(project, "The ledger is in Postgres.")
    assert "ledger" not in briefed(project)
    with Change(project, PERSON, "edit") as change:
        change.update(memory, content="Never write to the ledger directly.")
    assert "ledger" in briefed(project)


def test_the_two_sides_of_a_conflict_come_together_with_their_dates(project):
    [old] = load(project, {"content": "Indent with tabs.", "created_at": "2024-03-01"})
    new = saved(project, "Use spaces, not tabs.")
    with Change(project, AGENT, "link") as change:
        change.link(new.id, old.id, "contradicts")
    text = briefed(project)
    assert f"[{old.short_id} · 2024-03-01, conflicts with {new.short_id}]" in text
    assert f"conflicts with {old.short_id}] Use spaces" in text


def test_a_long_note_is_left_whole_for_recall_unless_it_is_pinned(project):
    text = "Never skip the handbook. " + "The gallery has oak floors. " * 200
    memory = saved(project, text, PERSON)
    assert memory.short_id not in briefed(project)
    saved(project, text, PERSON, pinned=True)
    assert "Never skip the handbook." in briefed(project) and len(briefed(project)) < 3000
