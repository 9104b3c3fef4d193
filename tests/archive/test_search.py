import time

import pytest

from ember_core.archive.filters import Filter
from ember_core.archive.grep import grep
from ember_core.archive.notes import PASSAGE, add_note, passages
from ember_core.archive.read import around, counts, find_session, list_sessions, read
from ember_core.archive.search import search
from ember_core.archive.store import open_archive
from ember_core.archive.upkeep import embed_missing
from ember_core.cli.archive import show_found
from ember_core.errors import EmberError, NotFoundError
from ember_core.project.workspaces import named_workspace
from support.transcripts import load_rows, texts


def found(archive, query, **within):
    return [each.turn.text for each in search(archive, query, Filter(**within))]


def alone(*texts):
    return [{"session": f"s{number}", "text": text} for number, text in enumerate(texts)]


def test_a_turn_is_found_by_meaning_and_one_without_a_vector_by_keyword(embedded_project):
    with open_archive(embedded_project) as archive:
        load_rows(archive, *alone("The car would not start", "We baked bread", "Invoices are sent monthly"))
        embed_missing(archive)
        load_rows(archive, {"session": "new", "text": "marigold is the staging host"})
        assert found(archive, "automobile engine trouble")[0] == "The car would not start"
        assert found(archive, "marigold")[0] == "marigold is the staging host"


def test_a_search_says_how_each_hit_matches_and_when_none_does(embedded_project, capsys):
    with open_archive(embedded_project) as archive:
        load_rows(archive, *alone("The car would not start", "Invoices are sent monthly"))
        embed_missing(archive)
        for query, match in [
            ("sent monthly", "exact phrase"),
            ("monthly invoices", "matches by words and meaning"),
            ("automobile engine trouble", "matches by meaning"),
            ("banana bread", "no match"),
        ]:
            show_found(hits := search(archive, query, limit=1))
            shown = capsys.readouterr().out
            assert f" · {match}\n" in shown and len(hits) == 1
            assert ("Nothing in the archive matches" in shown) == (match == "no match")


def test_an_answer_is_found_by_the_words_of_its_question(archive):
    load_rows(archive, *alone(*"abcdefgh"), "Which port does staging use?", "8443, since March.")
    assert found(archive, "staging port") == ["Which port does staging use?", "8443, since March."]


def test_a_long_turn_comes_before_the_neighbours_that_borrow_its_words(archive):
    long = "The marigold queue is stuck. " + "Here is the log." * 2000
    load_rows(archive, *(f"Chat {number}" for number in range(40)), long, "Thanks", "Bye")
    assert found(archive, "marigold")[0] == long


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("user", "call getUserById"),
        ("迁移", "数据库迁移必须手动执行"),
        ('"C++ NOT*\0', "in C++"),
        ("why", "but why"),
    ],
)
def test_identifiers_cjk_and_query_syntax_are_just_words(archive, query, text):
    load_rows(archive, *alone(text, "unrelated"))
    assert found(archive, query) == [text]


def test_filters(archive):
    load_rows(
        archive,
        {"session": "a", "text": "deploy one", "agent": "claude", "time": "2026-03-01T23:00Z"},
        {"session": "ab", "text": "deploy two", "agent": "codex", "time": "2026-03-02", "role": "assistant"},
    )
    add_note(archive, "deploy three", type="log", tags=["Ops"])
    other = archive.project.elsewhere(named_workspace(archive.project.db, "other"))
    with open_archive(other) as elsewhere:
        add_note(elsewhere, "deploy four")
    assert len(found(archive, "deploy")) == 3 and len(found(archive, "deploy", everywhere=True)) == 4
    for within, text in [
        ({"agent": "Codex"}, "two"), ({"role": "assistant"}, "two"), ({"type": "LOG"}, "three"),
        ({"tags": ["OPS"]}, "three"), ({"session": "a"}, "one"), ({"until": "2026-03-01"}, "one"),
        ({"since": "1d"}, "three"), ({"since": "2 March 2026", "until": "2026/3/2"}, "two"),
    ]:  # fmt: skip
        assert found(archive, "deploy", **within) == [f"deploy {text}"]
        assert [session.title for session in list_sessions(archive, Filter(**within))] == [f"deploy {text}"]
    assert (counts(archive)["sessions"], counts(archive)["turns"]) == (3, 3)


def test_a_filter_acts_before_the_limit(archive):
    crowd = [{"session": "crowd", "text": f"deploy deploy {number}"} for number in range(1600)]
    load_rows(archive, *crowd, {"session": "x", "agent": "codex", "text": "a long aside on how to deploy it"})
    assert found(archive, "deploy", agent="codex") == ["a long aside on how to deploy it"]


@pytest.mark.parametrize(
    ("within", "message"),
    [
        ({"type": "diary"}, "Unknown type"),
        ({"since": "1/2/2026"}, "month"),
        ({"since": "1d", "until": "2d"}, "Swap"),
    ],
)
def test_a_bad_filter_names_its_fix(archive, within, message):
    with pytest.raises(EmberError, match=message):
        found(archive, "deploy", **within)


def test_an_excerpt_shows_the_part_that_matches(archive):
    load_rows(archive, "cache " + "filler " * 900 + "the cache eviction runs nightly " + "filler " * 900)
    for [hit] in (search(archive, "cache evictions"), grep(archive, "evict").found):
        assert "the cache eviction runs nightly" in hit.excerpt and len(hit.excerpt) <= 400


def test_grep_gives_the_newest_first(archive):
    load_rows(archive, *({"text": f"x\nError E{n}", "time": f"2026-03-0{n}"} for n in (2, 3, 1)))
    assert [hit.turn.text[-2:] for hit in grep(archive, r"^error e\d$", ignore_case=True, limit=2).found] == [
        "E3",
        "E2",
    ]
    assert grep(archive, "error").found == []


def test_grep_ends_a_runaway_pattern_and_keeps_what_it_found(archive):
    load_rows(archive, {"text": "a" * 60 + "!", "time": "2026-03-01"}, {"text": "aaa", "time": "2026-03-02"})
    started = time.monotonic()
    matches = grep(archive, "^(a+)+$", seconds=2)
    assert matches.timed_out and [hit.turn.text for hit in matches.found] == ["aaa"]
    assert time.monotonic() - started < 20


@pytest.mark.parametrize("pattern", ["f(", "a{99999999999999999999}", "(" * 900 + ")" * 900])
def test_grep_explains_a_bad_pattern(archive, pattern):
    with pytest.raises(EmberError, match="not a regular expression"):
        grep(archive, pattern)


def test_reading_by_range_and_by_prefix(archive):
    load_rows(
        archive,
        *({"session": "abc1", "text": f"turn {n}"} for n in range(9)),
        {"session": "abc2", "text": "x"},
    )
    assert [turn.turn for turn in read(archive, "abc1", 2, 4)] == [2, 3, 4]
    assert [turn.turn for turn in read(archive, "ABC1", 7, 10**30)] == [7, 8]
    assert [turn.turn for turn in around(archive, "abc1", 1, 2)] == [0, 1, 2, 3]
    with pytest.raises(EmberError, match="Several sessions"):
        find_session(archive, "abc")
    for name in ("", "%", "nothing"):
        with pytest.raises(NotFoundError):
            find_session(archive, name)


def test_a_note_is_redacted_and_a_repeat_only_adds_labels(archive):
    text = "The key is ghp_" + "a1B2" * 9
    first = add_note(archive, text, tags=["keys"])
    again = add_note(archive, text + "\r\n", title="Rotation", tags=["ops"])
    assert (again.id, again.title, again.tags) == (first.id, "Rotation", ["keys", "ops"])
    assert found(archive, "rotation") == texts(archive) == ["The key is [redacted:GitHub-token]"]


@pytest.mark.parametrize("unit", ["word ", "A line of a log\n", "长", "Para.\n\n"])
def test_a_long_note_is_cut_into_passages_and_loses_nothing(unit):
    pieces = list(passages(unit * 3000))
    assert max(map(len, pieces)) <= PASSAGE
    assert "".join("".join(pieces).split()) == "".join((unit * 3000).split())


def test_an_exact_phrase_comes_first_and_is_shown(archive):
    said = "Much was said about the garden. " * 40 + "We do not want to retry the upload. " + "Bye. " * 200
    load_rows(archive, *alone(said, *(f"Upload retry {number}: want upload retry" for number in range(300))))
    for query in ("do not want to retry the upload", '"Do not want to retry the upload"'):
        hits = search(archive, query)
        assert hits[0].turn.text == said.strip() and "not want to retry the upload" in hits[0].excerpt
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
