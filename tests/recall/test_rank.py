import math
import random

import pytest

from ember_core.errors import EmberError
from ember_core.memory.links import link
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.recall.rank import recall
from support.recalling import (
    ASKS_MIGRATIONS,
    CAKE,
    CLOCKS,
    MIGRATIONS,
    PERSON,
    REFUNDS,
    factors,
    load,
    recalled,
    served,
)

FIRST, SECOND = "Backups are written to the tape robot.", "Backups get encrypted with a key from the vault."


@pytest.mark.parametrize(
    ("factor", "fields"),
    [
        ("age", {"created_at": "400d"}),
        ("importance", {"importance": 0.1}),
        ("scope", {"scope": "global"}),
    ],
)
def test_a_factor_reorders_equal_matches_until_its_setting_turns_it_off(project, factor, fields):
    load(project, FIRST, {"content": SECOND, **fields})
    assert recalled(project, "backups") == served(project, "backups") == [FIRST, SECOND]
    assert factors(project, "backups")[SECOND][factor] < 0.85
    vars(project.settings.ranking).update(age_weight=0, importance_weight=0, global_scope=1)
    assert recalled(project, "backups") == [SECOND, FIRST]


def test_age_follows_each_kinds_half_life_and_spares_the_pinned(project):
    half_lives = {"fact": 365, "learning": 90, "preference": 60, "decision": 30, "context": 7, "handoff": 7}
    load(
        project,
        *({"content": f"note {k}", "kind": k, "created_at": f"{days}d"} for k, days in half_lives.items()),
    )
    load(project, {"content": "note pinned", "pinned": True, "created_at": "900d"})
    ages = {text: round(each["age"], 3) for text, each in factors(project, "note").items()}
    assert ages == {"note pinned": 1} | {f"note {kind}": 0.75 for kind in half_lives}


def test_the_score_is_the_product_of_the_explained_factors(project, ember):
    load(project, {"content": FIRST, "importance": 0.9, "created_at": "100d", "scope": "global"})
    [found] = ember.json("recall", "backups", "--explain")
    assert list(found["factors"]) == [
        "relevance",
        "shadow",
        "vitality",
        "utility",
        "age",
        "importance",
        "scope",
    ]
    assert found["score"] == pytest.approx(math.prod(found["factors"].values()), rel=1e-3)


def test_factors_neither_hide_the_only_relevant_memory_nor_admit_another(any_project):
    vars(any_project.settings.ranking).update(age_weight=0.999, importance_weight=0.999)
    load(any_project, {"content": MIGRATIONS, "kind": "context", "created_at": "900d", "importance": 0})
    load(
        any_project, *({"content": f"Release party {n} is in the garden.", "importance": 1} for n in range(8))
    )
    assert (
        recalled(any_project, ASKS_MIGRATIONS, limit=1)
        == served(any_project, ASKS_MIGRATIONS)
        == [MIGRATIONS]
    )
    assert served(any_project, CAKE) == []


def test_a_newer_twin_shadows_the_older_without_hiding_it(any_project):
    old = "The upload request timeout on the public gateway is set to 30 seconds for every client."
    new = old.replace("30", "60")
    load(any_project, {"content": old, "importance": 0.7}, new)
    found = factors(any_project, "upload request timeout")
    assert list(found) == [new, old]
    assert found[old]["shadow"] < 0.7 < found[new]["shadow"] == 1
    any_project.settings.ranking.shadow_weight = 0
    assert recalled(any_project, "upload request timeout") == [old, new]


def test_a_stale_twin_casts_no_shadow(project, repo):
    path = repo.write("deploy.sh", "echo deploy\n")
    load(project, MIGRATIONS, {"content": f"{MIGRATIONS}!", "files": ["deploy.sh"]})
    path.unlink()
    assert factors(project, ASKS_MIGRATIONS)[MIGRATIONS]["shadow"] == 1


def test_one_sentence_about_two_services_answers_for_each(any_project):
    sentence = "The {} service must be restarted by hand after its configuration file has been changed."
    load(any_project, *map(sentence.format, ("billing", "shipping")))
    for name in ("billing", "shipping"):
        assert recalled(any_project, f"restart the {name} service")[0] == sentence.format(name)


@pytest.mark.parametrize(
    "pair",
    [
        ("Force pushing to main is allowed.", "Force pushing to main is not allowed."),
        ("The gateway request timeout is 30 seconds.", "The gateway request timeout is 60 seconds."),
    ],
)
def test_a_correction_is_kept_offered_as_a_conflict_and_recalled_first(any_project, pair):
    old, new = (remember(any_project, PERSON, text) for text in pair)
    assert new.is_new
    assert [memory.id for memory in new.similar] == [old.memory.id]
    assert recalled(any_project, " ".join(pair[0].split()[:4])) == [pair[1], pair[0]]


def test_kinds_and_tags_filter_before_the_limit(project):
    load(
        project, {"content": FIRST, "kind": "decision", "tags": ["ops"]}, *(f"Backups {n}" for n in range(80))
    )
    assert recalled(project, "backups", limit=1, kinds=["decision"]) == [FIRST]
    assert recalled(project, "backups", limit=1, tags=["OPS"]) == [FIRST]
    assert len(recalled(project, "backups", limit=1000)) == 81


def test_links_are_followed_both_ways_to_a_depth(project, ember):
    start, middle, end = load(project, MIGRATIONS, REFUNDS, CLOCKS)
    link(project, PERSON, start.id, middle.id, "derived-from")
    link(project, PERSON, end.id, middle.id, "derived-from")
    link(project, PERSON, end.id, start.id, "related")
    link(project, PERSON, end.id, start.id, "related", remove=True)
    assert [len(recall(project, "migrations", depth=depth)) for depth in (0, 1, 2, 5)] == [1, 2, 3, 3]
    found = ember.json("recall", "migrations", "--depth", "2")
    assert [each["via"] for each in found] == [
        None,
        {"id": start.id, "kind": "derived-from", "outgoing": True, "depth": 1},
        {"id": middle.id, "kind": "derived-from", "outgoing": False, "depth": 2},
    ]
    assert [each["score"] for each in found] == pytest.approx([1, 0.5, 0.25], rel=1e-3)


def test_links_lead_only_to_what_may_be_recalled_and_contradictions_come_first(project, repo):
    path = repo.write("gone.py", "X = 1\n")
    hidden = [{"status": "pending"}, {"files": ["gone.py"]}, {"scope": "branch", "branch": "other"}]
    start, related, opposite, *others = load(
        project, MIGRATIONS, {"content": REFUNDS, "importance": 1}, CLOCKS,
        *({"content": f"Hidden {at}", **fields} for at, fields in enumerate(hidden)),
    )  # fmt: skip
    path.unlink()
    for other in (related, *others):
        link(project, PERSON, start.id, other.id)
    link(project, PERSON, start.id, opposite.id, "contradicts")
    assert recalled(project, "migrations", depth=3) == [MIGRATIONS, CLOCKS, REFUNDS]
    assert recalled(project, "migrations", depth=1, limit=1) == [MIGRATIONS, CLOCKS]


@pytest.mark.parametrize(
    "options", [{"query": " "}, {"limit": 0}, {"limit": 1001}, {"depth": -1}, {"depth": 6}]
)
def test_bad_arguments_are_refused(project, options):
    with pytest.raises(EmberError, match=next(iter(options))):
        recall(project, **{"query": "backups", **options})


def test_search_syntax_is_ordinary_text(any_project):
    load(any_project, host := "pve-01 runs the C++ build; don't reboot it.", REFUNDS)
    for query in ["don't", "a:b", '"x', "NOT", "*", "a\0b", "NEAR(a b)", "\ud800", "^x", "text:", "-"]:
        assert len(recalled(any_project, query)) <= 2
        assert REFUNDS not in served(any_project, query)
    for query in ["pve-01", "C++", '"pve-01" AND NOT*', f"{'lorem ipsum ' * 90_000} reboot pve-01"]:
        assert recalled(any_project, query)[0] == host
    for query in ["refund_lines", "refundLines", "payments.refund_lines()"]:
        assert recalled(any_project, query)[0] == REFUNDS


def test_any_text_is_a_valid_prompt(project):
    load(project, MIGRATIONS)
    pieces = [*"\"'*:^-+(){}./\\\n\0 。?\ud800é迁ー😀", "NOT", "at ", "a.py", "migrations", "_", ". "]
    rng = random.Random(0)
    for _ in range(300):
        assert served(project, "".join(rng.choices(pieces, k=rng.randint(1, 30)))) in ([], [MIGRATIONS])


@pytest.mark.parametrize("query", ["迁移", "数据库", "迁", "手动迁移"])
def test_cjk_words_are_found(any_project, query):
    load(any_project, note := "数据库迁移必须手动执行", "发票使用柏林时间", MIGRATIONS)
    assert recalled(any_project, query)[0] == note


def test_a_search_shows_how_well_each_result_matches_and_says_when_none_does(project, ember):
    load(project, MIGRATIONS, "The office is closed on Sundays.")
    [good], [weak] = (
        ember.json("recall", query) for query in (ASKS_MIGRATIONS, "paint a warm colour by hand")
    )
    assert weak["match"] < 0.5 < good["match"]
    assert f"match {good['match']:.2f}" in (shown := ember("recall", ASKS_MIGRATIONS).stdout)
    assert "matches well" not in shown
    assert "No memory matches well" in ember("recall", "paint a warm colour by hand").stdout


def test_a_search_names_the_stale_memories_that_match(ember, repo, keyword_only):
    repo.write("cart.py", "def fmt_price(cents): ...\n")
    saved = ember.json("remember", "Finance reads the output of fmt_price.")
    assert "withheld" not in ember("recall", "fmt_price").stderr
    repo.write("cart.py", "")
    told = ember("recall", "fmt_price")
    assert f"1 matching memory is withheld as stale: {saved['id'][:8]}" in told.stderr
    assert "No other memory matches" in told.stdout and "Finance" not in told.stdout + told.stderr
    assert ember.json("recall", "fmt_price") == []
    assert "withheld" not in ember("recall", "banana").stderr


def test_a_list_is_filtered_by_file_folder_and_source(project, ember, repo):
    for path in ("src/tax.py", "src/tax.py.bak", "srcs/a.py"):
        repo.write(path, "RATE = 19\n")
        ember("remember", f"Note {len(path)}.", "--file", path)
    remember(project, Author("agent"), "By an agent.")

    def listed(*options):
        return sorted(each["content"] for each in ember.json("list", *options))

    assert listed("--file", "./src/tax.py") == ["Note 10."]
    assert listed("--file", "src/") == ["Note 10.", "Note 14."]
    assert listed("--source", "agent") == ["By an agent."]
    assert listed("--source", "agent", "--file", "src") == []
