import random

import pytest

from ember_core.archive.files import import_path
from ember_core.archive.read import read
from ember_core.archive.rows import MAX_REFUSED
from support.transcripts import load_rows, texts

MARCH = 1772357400  # 2026-03-01T09:30Z


def test_turn_numbers_are_kept_and_a_second_import_adds_nothing(archive):
    rows = [{"session": 7, "turn": turn, "role": "assistant", "text": "yes"} for turn in (5, 0)]
    assert (load_rows(archive, *rows).added, load_rows(archive, *rows).known) == (2, 2)
    assert [turn.turn for turn in read(archive, "7")] == [0, 5]


def test_unnumbered_repeats_are_turns_of_their_own(archive):
    assert [load_rows(archive, *["yes"] * count).added for count in (2, 2, 3)] == [2, 0, 1]


def test_another_text_under_a_taken_number_is_refused(archive):
    load_rows(archive, {"turn": 1, "text": "old"})
    [(line, reason)] = load_rows(archive, {"turn": 0, "text": "fine"}, {"turn": 1, "text": "new"}).refused
    assert line == 2 and "already has" in reason
    assert texts(archive) == ["old", "fine"]


@pytest.mark.parametrize(
    "time",
    ["2026-03-01T09:30:00Z", "2026-03-01 10:30+01:00", "2026/3/1 09:30", MARCH, str(MARCH), MARCH * 1000],
)
def test_other_spellings_give_the_same_turn(archive, time):
    load_rows(
        archive, {"Session": " s ", "Turn": "3", "ROLE": "Human", "content": "Hi\r\n", "timestamp": time}
    )
    [turn] = read(archive, "s")
    assert (turn.turn, turn.role, turn.text, turn.at) == (3, "user", "Hi", MARCH)


def test_bad_lines_are_named_and_the_rest_go_in(archive, tmp_path):
    lines = [
        b'\xef\xbb\xbf{"text": "a"}',
        b"",
        b"{",
        b'{"text": "b", "time": "01/02/2026"}',
        b'{"text": "\xe9"}',
    ]
    lines += [b'{"text": "%s"}' % (b"x" * 100_001), b'{"text": "c", "role": "narrator"}', b'{"text": "d"}']
    (tmp_path / "mixed.jsonl").write_bytes(b"\r\n".join(lines))
    refused = dict(import_path(archive, tmp_path / "mixed.jsonl").refused)
    causes = {3: "JSON", 4: "month", 5: "UTF-8", 6: "limit", 7: "role"}
    assert refused.keys() == causes.keys() and all(causes[line] in refused[line] for line in causes)
    assert texts(archive) == ["a", "d"]


def test_a_file_of_something_else_is_given_up_early(archive, tmp_path):
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(2**20))
    tally = import_path(archive, tmp_path / "noise")
    assert (tally.added, len(tally.refused), tally.finished) == (0, MAX_REFUSED, False)


def test_any_values_are_either_stored_or_refused(archive):
    rng = random.Random(2)
    values = [
        None,
        True,
        -1,
        3,
        10**30,
        1e308,
        "",
        " ",
        "x",
        "\ud83d",
        "\0",
        "user",
        "0001-01-01",
        "9" * 400,
        [],
        {},
    ]
    keys = ("session", "turn", "role", "time", "agent", "exit_code", "text")
    rows = [
        {"text": f"row {n}", **{key: rng.choice(values) for key in rng.sample(keys, 2)}} for n in range(600)
    ]
    tally = load_rows(archive, *rows)
    assert tally.added > 20 and tally.added + tally.known + len(tally.refused) == len(rows)
