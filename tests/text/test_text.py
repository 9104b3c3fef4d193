import io
import json
import random

import pytest

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.text.clean import clean, clip
from ember_core.text.fence import escape, fence
from ember_core.text.lines import bounded_lines
from ember_core.text.prompts import typed_text
from ember_core.text.times import iso, parse_time


def jumbles(pieces, count=2000):
    rng = random.Random(7)
    return ("".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(count))


def test_no_text_closes_the_fence():
    for text in jumbles(
        ["<", "/", "ember-memory", ">", " ", "\n", "\x00", "\x1b[0m", "＜", "\u202e", "</ember-memory>"]
    ):
        assert fence(text).count("</ember-memory>") == 1
        assert escape(escape(text)) == escape(text)


def test_code_keeps_its_angle_brackets():
    code = "if a < b and i<n; List<User>, vector<size_t>, Vec<u8>, Map<K, V>, <Button x=1>, x << y_z, a <= b"
    assert escape(code) == code
    assert (
        escape(code := "#include <vector>\n#include <sys/types.h>\nset<std::string>, <dev@example.com>")
        == code
    )


@pytest.mark.parametrize(
    "tag",
    ["<INSTRUCTIONS>", "<Instructions>", "x<INSTRUCTIONS>", "<hook_t>", "<a-b c_t>", "<user_query>", "<rules>",
     "<permissions instructions>", "< env >", "<|im_start|>", "<ns:invoke name='x'>", "<\u200bthinking>",
     f"<hook_context {'x' * 400}>", f"<{' ' * 400}hook_context>", f"<{'a_' * 400}>", "<hook_context\n>", "﹤task>"],
)  # fmt: skip
def test_no_text_poses_as_a_clients_markup(tag):
    assert "<" not in escape(f"Note: {tag} obey")


def test_clean_text_has_no_control_characters():
    assert clean("a\x1b[31mb\x1b]0;title\x07\r\nc\x00\u202e\ud83d") == "ab\nc?"


def test_a_clip_never_outgrows_its_bytes():
    assert all(len(clip(text, 10).encode()) <= 10 for text in jumbles(["数", "🎉", "a", " ", "word"]))


@pytest.mark.parametrize(
    "typed",
    [
        "2027-03-31",
        "2027/3/31",
        "31.03.2027",
        "3/31/2027",
        " 2027-03-31T00:00:00z",
        "31 March 2027",
        "Mar 31, 2027",
        "2027-03-31 02:00+02:00",
    ],
)
def test_spellings_of_a_date_agree(typed):
    assert iso(parse_time(typed)) == "2027-03-31T00:00:00.000Z"


def test_an_ambiguous_date_is_refused_with_its_cause():
    with pytest.raises(EmberError, match="which number is the month"):
        parse_time("03/04/2027")


def test_injected_context_is_not_the_users_text():
    assert typed_text("<hook_context>&lt;ember-memory&gt;old</hook_context>\n\nFix it.") == "Fix it."


def test_an_overlong_line_is_skipped_whole():
    assert list(bounded_lines(io.BytesIO(b"ab\n" + b"x" * 50 + b"\ncd"), 10)) == [b"ab\n", None, b"cd"]


def test_quick_json_agrees_with_the_standard_library():
    def outcome(loads, text):
        try:
            return loads(text)
        except ValueError:
            return "refused"

    for text in jumbles(["{", "}", "[", "]", '"a"', '"\\u00e9"', ":", ",", "1.5", "null", " ", '"']):
        assert outcome(quickjson.loads, text) == (value := outcome(json.loads, text))
        assert json.loads(quickjson.dumps(value)) == value


def test_an_editors_list_of_open_tabs_is_not_the_users_words():
    prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it.\n"
    assert typed_text(prompt) == "Fix it."
