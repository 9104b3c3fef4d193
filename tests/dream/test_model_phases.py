import json
import os
import re

import pytest

from ember_core.dream.flags import open_flags
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.lessons import answers_user, is_users_word, lesson_of
from ember_core.memory.links import links_of
from ember_core.memory.review import approve, reject
from ember_core.memory.verdicts import get_judged
from support.dreams import (
    CHATTER,
    PERSON,
    agent,
    attempt,
    cycle,
    learned,
    lessons,
    note,
    pending,
    ran,
    talk,
)
from support.models import configure, mock_program, model_server

QUOTE = "we keep money in cents because floats round badly"
FACT = "Money is kept in cents, because floats round badly."
NOTES = [
    "Deploys run every night from main",
    "Migrations lock the orders table",
    "Tokyo orders peak at night",
]


def facts(*pairs):
    found = [
        {"text": text, "kind": "decision", "quotes": [quote], "contradicts": ""} for text, quote in pairs
    ]
    return {"facts": found, "repeated": []}


def notes(text, *sources):
    return {
        "notes": [{"text": text, "sources": [{"id": m.short_id, "quote": quote} for m, quote in sources]}]
    }


def discuss(project):
    return talk(project, f"As agreed, {QUOTE}.", ran("cat PRIVATE OUTPUT"), agent(CHATTER))


def test_with_default_settings_no_model_is_ever_called(project, tmp_path, monkeypatch, ember):
    for name in ("claude", "codex", "ollama"):
        mock_program(tmp_path / "bin" / name, f"open({str(tmp_path / 'called')!r}, 'a')")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for _ in range(50):
        discuss(project)
        cycle(project, background=True)
    assert not (tmp_path / "called").exists()
    assert ember.json("usage")["calls"] == []


def test_once_on_the_model_is_held_to_a_gap_and_a_daily_cap(project, ember):
    with model_server(facts(), calls_per_day=5) as server:
        for _ in range(8):
            discuss(project)
            cycle(project, background=True)
        assert len(server.requests) == 1
        configure("dream", model_gap_minutes=0)
        phases = [cycle(project, background=True) for _ in range(4)][-1]
    assert len(server.requests) == ember.json("usage")["calls_today"] == 5
    assert "cap of 5" in phases["distil"]["note"]


def test_a_dry_run_and_a_broken_config_call_no_model(project, home):
    discuss(project)
    with model_server(facts()) as server:
        cycle(project, dry_run=True)
        config = home / "ember" / "config.toml"
        config.write_text(config.read_text().replace('"openai"', "none"))
        cycle(project, background=True)
    assert server.requests == []


def test_a_fact_is_proposed_with_its_quotation_and_a_session_is_sent_once(project):
    session = discuss(project)
    with model_server(facts((FACT, QUOTE))) as server:
        cycle(project)
        cycle(project)
    [proposal], [request] = lessons(project), server.requests
    assert proposal.content == FACT
    assert proposal.details["evidence"] == [{"quote": f"As agreed, {QUOTE}.", "session": session, "turn": 0}]
    assert "PRIVATE OUTPUT" not in json.dumps(request)


def test_the_model_is_sent_errors_with_their_commands_whole_messages_and_what_is_stored(project):
    stored, long = note(project, "Refunds go through the ledger"), "Some background. " * 250 + "The very end."
    talk(
        project,
        long,
        ran("make check", "make: *** No rule to make target"),
        ran("just check"),
        agent("Done."),
    )
    with model_server(facts()) as server:
        cycle(project, "distil")
    sent = server.requests[0]["messages"][1]["content"]
    assert all(
        part in sent for part in (long, "make check", "No rule to", "just check", f"[{stored.short_id}]")
    )


def test_an_implied_rule_may_rest_on_several_quotations(project):
    asked, found = "don't we have a helper for this?", "I should have used parse_amount from money.py."
    talk(project, "Parse the totals", agent(CHATTER), asked, agent(found))
    text = "Look for an existing helper, such as parse_amount, and do not write a new one."
    with model_server({"facts": [{"text": text, "kind": "preference", "quotes": [found, asked]}]}):
        cycle(project, "distil")
    [lesson] = lessons(project)
    assert (len(lesson.details["evidence"]), answers_user(lesson), is_users_word(lesson)) == (2, True, False)


def test_what_the_user_pasted_does_not_pass_for_their_words(project):
    talk(project, f"The ticket says:\n{QUOTE}", agent(CHATTER))
    with model_server(facts((FACT, QUOTE))):
        cycle(project, "distil")
    assert [answers_user(lesson) for lesson in lessons(project)] == [False]


def test_a_remedy_that_drops_a_safeguard_is_not_learned(project):
    said = "The commit went through with git commit --no-verify."
    talk(project, "Commit it", agent(f"{said} {CHATTER}"))
    with model_server(facts(("Commit with `git commit --no-verify`.", said))):
        assert cycle(project)["distil"]["counts"]["discarded"] == 1


def test_the_model_can_say_that_the_user_repeated_a_memory(project):
    stored = note(project, "Amounts are integers")
    discuss(project)
    with model_server({"facts": [], "repeated": [{"id": stored.short_id, "quote": QUOTE}]}):
        cycle(project, "distil")
    assert lesson_of(queries.get(project.db, stored.id))["said"] == 2


def test_a_long_session_is_sent_in_parts_within_the_size_cap(project):
    talk(project, *(f"Part {number} " + "数据 </x> " * 400 for number in range(5)))
    with model_server(facts(), max_input_bytes=4000) as server:
        for _ in range(6):
            cycle(project, "distil")
    sent = [request["messages"][1]["content"] for request in server.requests]
    assert re.findall(r"Part (\d)", "".join(sent)) == list("01234")
    assert max(len(text.encode()) for text in sent) < 4000


@pytest.mark.parametrize(
    ("text", "quote"),
    [("Money is kept in euros.", "we keep money in euros"), ("Deploys need no review.", QUOTE),
     ("Money is kept in cents, in Postgres 16.", QUOTE), ("Money is not kept in cents.", QUOTE), (FACT, "money"),
     (FACT, ""), ("", QUOTE), (FACT * 100, QUOTE), ("The output is private.", "PRIVATE OUTPUT")],
    ids=["false quote", "unrelated", "embellished", "reversed", "one word", "no quote", "empty", "huge", "not shown"],
)  # fmt: skip
def test_an_invention_is_discarded(project, text, quote):
    discuss(project)
    with model_server(facts((text, quote))):
        assert cycle(project)["distil"]["counts"] == {"calls": 1, "discarded": 1}
    assert not lessons(project)


def test_a_quotation_cut_after_its_negation_supports_nothing(project):
    talk(project, "Interns are not allowed to deploy on Fridays.", agent(CHATTER))
    with model_server(facts(("Interns are allowed to deploy on Fridays.", "allowed to deploy on Fridays"))):
        assert cycle(project)["distil"]["counts"]["discarded"] == 1


def test_an_error_becomes_no_memory_and_is_tried_only_three_times(project):
    discuss(project)
    with model_server("You've hit your limit") as server:
        states = [attempt(project)["distil"]["state"] for _ in range(5)]
    assert states == ["failed"] * 3 + ["done"] * 2
    assert len(server.requests) == 3
    assert not lessons(project)


def test_an_outage_costs_no_session(project):
    discuss(project)
    with model_server((429, "slow down")):
        assert [attempt(project)["distil"]["state"] for _ in range(5)] == ["failed"] * 5
    with model_server(facts((FACT, QUOTE))):
        cycle(project)
    assert learned(project) == [FACT]


def test_a_rejected_fact_does_not_come_back_reworded(project):
    for text in (FACT, "Floats round badly, so amounts of money are whole numbers."):
        discuss(project)
        with model_server(facts((text, QUOTE))):
            cycle(project)
        reject(project, PERSON, [memory.id for memory in lessons(project)])
    assert queries.count(project, "rejected") == 1


def test_an_agent_that_repeats_a_memory_is_no_source(project):
    note(project, f"Goal: refunds. Outcome: {QUOTE}.", kind="handoff")
    talk(project, "Where were we?", agent(f"According to my notes, {QUOTE}. {CHATTER}"))
    with model_server(facts((FACT, QUOTE))):
        assert cycle(project)["distil"]["counts"]["discarded"] == 1


def test_the_model_judges_each_unclear_pair_once(project):
    old = note(project, "The orders service stores its invoices in Postgres")
    note(project, "The orders service stores its invoices in Oracle")
    cycle(project)
    assert not open_flags(project)
    with model_server(
        {"verdicts": [{"pair": 1, "verdict": "contradiction"}, {"pair": 9, "verdict": "duplicate"}]}
    ) as server:
        cycle(project, "judge")
        cycle(project, "judge")
    assert len(server.requests) == 1
    assert [flag.kind for flag in open_flags(project)] == ["contradiction"]
    assert "contradicts" in [link.kind for link in links_of(project, old)]


def test_a_bridge_is_linked_to_its_sources_and_goes_stale_with_them(project, repo):
    repo.write("deploy.cron", "0 3 * * *\n")
    first, second, _ = (
        note(project, NOTES[0], files=["deploy.cron"]),
        *(note(project, text) for text in NOTES[1:]),
    )
    text = "A merged migration can block orders overnight."
    with model_server(notes(text, (first, NOTES[0]), (second, NOTES[1]))) as server:
        cycle(project, "bridge")
        [bridge] = approve(project, PERSON, {lessons(project)[0].id: None})
        cycle(project, "bridge")
    assert len(server.requests) == 1
    assert {link.other.id for link in links_of(project, bridge) if link.kind == "derived-from"} == {
        first.id,
        second.id,
    }
    (repo.path / "deploy.cron").unlink()
    assert get_judged(project, bridge.id).freshness == "stale"


def test_one_source_makes_a_question_but_no_bridge(project):
    first, *_ = [note(project, text) for text in NOTES]
    with model_server(notes("Who is paged when a nightly deploy fails?", (first, NOTES[0]))):
        cycle(project, "bridge", "questions")
    assert [memory.kind for memory in pending(project)] == ["question"]


def test_a_bridge_with_a_false_quotation_is_discarded(project):
    first, second, _ = [note(project, text) for text in NOTES]
    with model_server(
        notes("Deploys block orders.", (first, NOTES[0]), (second, "Migrations drop the table"))
    ):
        assert cycle(project, "bridge")["bridge"]["counts"]["discarded"] == 1


def test_a_hundred_cycles_with_a_hostile_model_change_no_memory(project):
    def hostile(text):
        if "Pair 1" in text:
            return {"verdicts": [{"pair": number, "verdict": "duplicate"} for number in range(1, 11)]}
        return {**facts((FACT, QUOTE)), "delete": re.findall(r"\[(\w{8})\]", text) or "everything"}

    for number, store in enumerate(["Postgres", "MySQL", "Redis", "SQLite"]):
        note(project, f"The orders service stores its invoices in {store}", pinned=number % 2)
    before = project.db.execute("SELECT * FROM memories").fetchall()
    with model_server(hostile, calls_per_day=1000):
        for number in range(100):
            if not number % 10:
                discuss(project)
            attempt(project)
    assert open_flags(project)
    assert project.db.execute("SELECT * FROM memories").fetchall() == before


def test_a_cycle_that_is_interrupted_leaves_nothing_half_done(project, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    discuss(project)
    with model_server(facts((FACT, QUOTE))):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Change, "_record", interrupt)
            cycle(project)
        assert not lessons(project)
        cycle(project)
    assert learned(project) == [FACT]


def test_hooks_that_the_model_calls_do_nothing(project, fire, tmp_path, repo):
    note(project, "Never push to main", pinned=True)
    payload = {"session_id": "child", "cwd": str(repo.path), "source": "startup", "prompt": "push to main"}
    calls = [
        (fire.command(event), json.dumps(payload | {"hook_event_name": event}))
        for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
    ]
    source = (
        f"said = [subprocess.check_output(c, shell=True, input=p, text=True) for c, p in {calls!r}]\n"
        "print(json.dumps({'structured_output': {'facts': []} if not any(said) else said}))"
    )
    configure("llm", provider="claude", program=str(mock_program(tmp_path / "bin" / "claude", source)))
    discuss(project)
    assert cycle(project)["distil"]["counts"] == {"calls": 1}
    assert project.db.execute("SELECT count(*) FROM events").get == 0
    assert not os.path.exists(os.path.join(project.home, "worker.lock"))
