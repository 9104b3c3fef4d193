import random

import pytest

from ember_core.memory.revise import edit
from ember_core.project.workspaces import named_workspace
from ember_core.recall.calibration import calibrate
from ember_core.recall.gate import relevant
from ember_core.recall.situation import Situation
from support.recalling import (
    ASKS_MIGRATIONS,
    ASKS_REFUNDS,
    CAKE,
    CLOCKS,
    MIGRATIONS,
    PERSON,
    REFUNDS,
    load,
    load_copies,
    recalled,
    served,
)

IDLE = ["ok", "continue", "OK, thanks!", "yes go ahead", "继续", "", "???", CAKE, "rename this variable"]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_tiny_store_answers_a_plain_need_and_nothing_else(any_project, size):
    load(any_project, *[MIGRATIONS, REFUNDS, CLOCKS][:size])
    assert served(any_project, ASKS_MIGRATIONS) == [MIGRATIONS]
    assert served(any_project, "migrations?") == [MIGRATIONS]
    assert [prompt for prompt in IDLE if served(any_project, prompt)] == []


def test_an_empty_store_is_silent(any_project):
    calibrate(any_project)
    assert served(any_project, ASKS_MIGRATIONS) == recalled(any_project, ASKS_MIGRATIONS) == []


def test_filler_gets_nothing_even_from_a_memory_with_its_words(any_project):
    load(any_project, note := "Continue on error is OK in the nightly job.")
    assert served(any_project, "ok, continue") == []
    assert recalled(any_project, "continue") == [note]


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_large_store_is_silent_unless_needed(any_project, calibrated):
    parts = ["billing", "warehouse", "newsletter", "checkout", "inventory", "loyalty"]
    rules = ["service pages the on-call team", "worker retries for an hour", "queue is drained at night"]
    notes = [f"The {part} {rule}." for part in parts for rule in rules]
    load_copies(any_project, notes, 2000)
    load(any_project, MIGRATIONS)
    if calibrated:
        calibrate(any_project)
    assert served(any_project, ASKS_MIGRATIONS) == [MIGRATIONS]
    assert [prompt for prompt in IDLE if served(any_project, prompt)] == []


def test_a_paraphrase_with_no_shared_word_is_served(embedded_project):
    load(embedded_project, MIGRATIONS, REFUNDS, CLOCKS)
    assert served(embedded_project, "which timezone should billing documents display?") == [CLOCKS]


def test_repeating_a_prompt_does_not_bring_weaker_matches(any_project):
    load(any_project, *(f"Database migrations for {name} are applied by hand." for name in "VWXYZ"))
    first = relevant(any_project, Situation(ASKS_MIGRATIONS)).served
    assert len(first) == 3
    assert served(any_project, ASKS_MIGRATIONS, held={memory.id for memory in first}) == []


def test_a_hook_injects_once_until_the_context_is_compacted(project, fire):
    load(project, MIGRATIONS)
    assert [MIGRATIONS in fire.prompt(f"{ASKS_MIGRATIONS}{'?' * n}").context for n in range(5)] == [True] + [
        False
    ] * 4
    fire("PreCompact", trigger="auto")
    assert (fire.start("compact").context + fire.prompt(ASKS_MIGRATIONS).context).count(MIGRATIONS) == 1


def test_each_request_of_a_long_prompt_gets_its_memory(any_project):
    load(any_project, *(f"{MIGRATIONS} That holds for {name} too." for name in ("Oslo", "Lima", "Pune")))
    load(any_project, REFUNDS, CLOCKS)
    chatter = [f"Paint wall number {n} of the gallery in another colour." for n in range(14)]
    prompt = " ".join([ASKS_MIGRATIONS, *chatter[:7], f"Also {ASKS_REFUNDS}.", *chatter[7:]])
    found = served(any_project, prompt)
    assert REFUNDS in found
    assert any(text.startswith(MIGRATIONS) for text in found)
    assert CLOCKS not in found


def test_the_error_at_the_end_of_a_traceback_is_matched(any_project):
    load(
        any_project, CLOCKS, note := "PoolExhaustedError means that a worker leaked its connection: close it."
    )
    frames = "".join(
        f'  File "/srv/lib/layer{n}.py", line {n}, in call\n    step_{n}(request)\n' for n in range(300)
    )
    prompt = f"Traceback (most recent call last):\n{frames}PoolExhaustedError: no connection available"
    assert served(any_project, prompt) == [note]


@pytest.fixture
def handbook():
    chapters = [
        f"## Room {n}\n" + f"Room {n} of the gallery has oak floors and tall windows. " * 8 for n in range(30)
    ]
    return "\n\n".join(["# The handbook", *chapters[:20], f"## Money\n{REFUNDS}", *chapters[20:]])


def test_a_long_note_is_matched_and_given_by_its_best_part(any_project, fire, handbook):
    load(any_project, handbook, MIGRATIONS)
    given = fire.prompt(ASKS_REFUNDS).context
    assert REFUNDS in given and "The handbook" in given and "Room 0" not in given
    assert len(given.encode()) < 1500


def test_a_long_note_is_found_by_the_meaning_of_a_late_part_until_that_is_edited_away(
    embedded_project, handbook
):
    [memory] = load(embedded_project, handbook.replace(REFUNDS, CLOCKS))
    prompt = "which timezone should billing documents display?"
    assert served(embedded_project, prompt)
    edit(embedded_project, PERSON, memory.id, content="The gallery is closed.")
    assert served(embedded_project, prompt) == []
    assert embedded_project.db.execute("SELECT count(*) FROM memory_parts_vectors").get == 0


def test_words_strewn_over_a_huge_memory_are_no_match(project):
    words = ASKS_REFUNDS.split() + [f"word{n}" for n in range(8000)]
    random.Random(0).shuffle(words)
    load(project, " ".join(words))
    assert served(project, ASKS_REFUNDS) == []


def test_yes_takes_its_subject_from_the_reply_but_thanks_does_not(any_project):
    load(any_project, MIGRATIONS, REFUNDS, CLOCKS)
    offer = "Shall I apply the database migrations for the release now?"
    assert served(any_project, "yes, do that", reply=offer) == [MIGRATIONS]
    assert served(any_project, "thanks!", reply=offer) == []


def test_the_work_so_far_says_what_a_vague_request_is_about(embedded_project):
    load(embedded_project, MIGRATIONS, REFUNDS, CLOCKS)
    assert served(embedded_project, "fix the bug") == []
    assert served(embedded_project, "fix the bug", work=["orders refunds", "partial refund discount"]) == [
        REFUNDS
    ]


def test_what_the_briefing_gave_takes_no_place(any_project):
    names = ["Oslo", "Lima", "Pune", "Bern"]
    load(any_project, *(f"Database migrations for {name} are applied by hand." for name in names))
    [given] = served(any_project, ASKS_MIGRATIONS, is_known=lambda memory: "Pune" not in memory.content)
    assert "Pune" in given


def test_two_short_foreign_words_leave_a_prompt_english(embedded_project):
    load(embedded_project, CLOCKS)
    assert recalled(embedded_project, "which timezone should billing documents display for de and es") == [
        CLOCKS
    ]


def test_cjk_prompts_get_what_they_need_and_nothing_else(any_project):
    load(
        any_project, chinese := "数据库迁移必须手动执行", japanese := "請求書はベルリン時間で発行してください"
    )
    assert served(any_project, "帮我执行一下数据库迁移") == [chinese]
    assert served(any_project, "請求書の発行を直して") == [japanese]
    assert served(any_project, "给我一个巧克力蛋糕的做法") == []
    assert served(any_project, "ケーキのレシピを教えてください") == []


def test_sharing_a_language_is_no_evidence(any_project):
    load(any_project, note := "Die Rechnungen werden nur in der Nacht erzeugt und sind nicht zu ändern.")
    assert (
        served(any_project, "Kannst du mir bitte ein Rezept für die Torte geben, das nicht zu süß ist?") == []
    )
    assert served(any_project, "Wie werden die Rechnungen erzeugt?") == [note]


@pytest.mark.parametrize(
    "mention",
    ["src/tax.py", "`tax.py`", "@src/tax.py:12", "/ci/build/src/tax.py", "src\\Tax.py", "./src/tax.py."],
)
def test_naming_a_file_serves_its_memories(project, repo, mention):
    repo.write("src/tax.py", "RATE = 19\n")
    load(project, {"content": CLOCKS, "files": ["src/tax.py"]}, MIGRATIONS)
    assert served(project, f"tidy up {mention}") == [CLOCKS]
    assert served(project, "tidy up lib/tax.py and syntax.py") == []


def test_a_library_file_of_the_same_name_is_another_file(project, repo):
    repo.write("app.py", "RATE = 19\n")
    load(project, {"content": CLOCKS, "files": ["app.py"]})
    assert served(project, "read /venv/flask/app.py") == []
    assert served(project, f"read {project.checkout.root}/app.py") == [CLOCKS]


def test_a_file_in_play_tips_a_weak_match_but_not_an_unrelated_one(any_project, repo):
    repo.write("tax.py", "RATE = 19\n")
    load(any_project, {"content": CLOCKS, "files": ["tax.py"]})
    prompt = "add a map of the Berlin store to the site footer"
    assert served(any_project, prompt) == []
    assert served(any_project, prompt, files=["tax.py"]) == [CLOCKS]
    assert served(any_project, CAKE, files=["tax.py"]) == []


def test_a_file_that_every_memory_has_singles_out_none(project, repo):
    repo.write("app.py", "RATE = 19\n")
    load_copies(project, [CLOCKS], 100, files=["app.py"])
    assert served(project, "tidy up app.py", files=["app.py"]) == []


def test_eagerness_moves_the_gate_both_ways(any_project):
    load(any_project, CLOCKS)
    prompts = [
        "add a map of the Berlin store to the site footer",
        "email the invoices to accounting",
        "invoices in Berlin time",
    ]
    counts = []
    for any_project.settings.recall.eagerness in (0, 0.5, 1):
        counts.append(sum(bool(served(any_project, prompt)) for prompt in [*prompts, "ok", CAKE]))
    assert 1 <= counts[0] <= counts[1] < counts[2] == 3


def test_a_stale_match_is_withheld_and_reported(any_project, repo):
    path = repo.write("deploy.sh", "echo deploy\n")
    load(any_project, {"content": MIGRATIONS, "files": ["deploy.sh"]})
    path.unlink()
    gated = relevant(any_project, Situation(ASKS_MIGRATIONS))
    assert (gated.served, [memory.content for memory in gated.withheld]) == ([], [MIGRATIONS])


@pytest.mark.parametrize("obstacle", ["stale", "elsewhere", "elsewhere, from a large store"])
def test_thousands_of_closer_matches_that_cannot_be_served_hide_nothing(embedded_project, repo, obstacle):
    path = repo.write("deploy.sh", "echo deploy\n")
    other = embedded_project.elsewhere(named_workspace(embedded_project.db, "other"), str(repo.path))
    load_copies(
        embedded_project if obstacle == "stale" else other, [ASKS_MIGRATIONS], 2000, files=["deploy.sh"]
    )
    load_copies(embedded_project, [CLOCKS], 1600 if "large" in obstacle else 1)
    load(embedded_project, MIGRATIONS)
    path.unlink()
    assert recalled(embedded_project, ASKS_MIGRATIONS)[0] == MIGRATIONS
    assert served(embedded_project, ASKS_MIGRATIONS) == [MIGRATIONS]
