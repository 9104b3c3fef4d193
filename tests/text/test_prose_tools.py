import random

import pytest

from ember_core.text.filler import is_farewell, is_request
from ember_core.text.markdown import list_item, prose_lines, roles
from ember_core.text.sentences import sentences
from ember_core.text.stems import stem


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("a\n```py\ncode\n```\nb", ["a", "b"]),
        ("a\r\n  ~~~\r\n```\r\n~~~\r\nb", ["a", "b"]),
        ("````md\n```\ninner\n```\n````\nb", ["b"]),
        ("```inline``` text\nb", ["```inline``` text", "b"]),
        ("```\n```py\nstill code\n```\nb", ["b"]),
        ("a\n```\nnever closed", ["a"]),
    ],
)
def test_code_blocks_are_told_from_prose(text, prose):
    assert prose_lines(text) == prose


def test_a_list_item_loses_its_marker():
    lines = ["- one", "  12. two", "3) three", "2024. was long", "-flag", ""]
    assert list(map(list_item, lines)) == ["one", "two", "three", None, None, None]


@pytest.mark.parametrize(
    "parts",
    [
        ["No.", "use pnpm, e.g. Corepack's."],
        ["Run `make a. b` first!", "Then stop?"],
        ["Run ruff check . before a commit."],
        ["Well... version 1.2 works."],
        ["**Never push.**", "Ask first."],
        ["不要用 npm。", "用 pnpm。"],
    ],
)
def test_sentences(parts):
    assert sentences(" ".join(parts)) == parts


def test_no_text_is_lost_in_the_cutting():
    chance, pieces = random.Random(1), ["a", "B", ".", "?", " ", "`", "```", "~~~", "\n", "。", "*", "1."]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=20))
        assert "".join("".join(sentences(text)).split()) == "".join(text.split())
        assert [line for line, _ in roles(text.split("\n"))] == text.split("\n")


def test_inflections_share_a_stem_and_other_words_do_not():
    assert stem("Retries") == stem("retry") == stem("retrying")
    assert [stem(word) for word in ("v2", "Größe", "a_b", "")] == ["v2", "größe", "a_b", ""]
    assert stem("upload") != stem("update")


def test_talk_is_no_request():
    assert not any(map(is_request, ["ok, go ahead", "Great job, thanks!", "exit", "继续"]))
    assert all(map(is_request, ["fix the job", "why does it exit?"]))
    assert is_farewell("thanks, bye") and not is_farewell("thanks, now fix the cart")
