import copy
import json
import random

import pytest

from ember_installers.errors import InstallError
from ember_installers.jsonc import Document
from support.configs import Scribe, random_object, random_value

DEBRIS = [*'{}[],:"\\/*\n\r\t 1', "//", "/*", "*/", "\u2028", "\xa0", "\0"]


def containers(value, route=()):
    if isinstance(value, dict | list):
        yield route, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*route, key))


def test_random_edits_change_only_their_item_and_keep_comments_and_line_ends():
    for seed in range(1500):
        rng = random.Random(seed)
        scribe, data = Scribe(rng, comments=True, trailing_commas=True), random_object(rng)
        document = Document(scribe.document(data))
        assert document.data == data, seed
        route, container = rng.choice(list(containers(data)))
        key, value = "new" if isinstance(container, dict) else len(container), random_value(rng)

        added = document.set((*route, key), value)
        removed = added.remove((*route, key))

        assert removed.data == data, seed
        container.update(new=value) if isinstance(container, dict) else container.append(value)
        assert repr(added.data) == repr(data), seed
        assert all(note in removed.text for note in scribe.comments), seed
        assert added.has_trailing_commas == removed.has_trailing_commas == document.has_trailing_commas, seed
        assert "\r\n" not in document.text or "\n" not in added.text.replace("\r\n", ""), seed


def test_mangled_text_is_refused_or_edited_without_loss():
    edited = 0
    for seed in range(4000):
        rng = random.Random(seed)
        text = Scribe(rng, comments=seed % 2, trailing_commas=seed % 2).document(random_object(rng))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *DEBRIS]) + text[at + rng.randrange(3) :]
        try:
            document = Document.of_settings(text)
        except InstallError:
            continue
        added = document.set(("hooks", "Stop", 0), "ours")
        assert added.data == {**document.data, "hooks": {"Stop": ["ours"]}}, seed
        assert added.remove(("hooks",)).data == document.data, seed
        assert document.has_comments or document.has_trailing_commas or json.loads(added.text), seed
        edited += 1
    assert edited > 200


def test_any_item_can_be_removed():
    for seed in range(1000):
        rng = random.Random(seed)
        data = {"first": 1, **random_object(rng)}
        document = Document(Scribe(rng, comments=True, trailing_commas=True).document(copy.deepcopy(data)))
        route, container = rng.choice([found for found in containers(data) if found[1]])
        key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
        del container[key]
        assert document.remove((*route, key)).data == data, seed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n\t"a": 1 // one\n}', '{\n\t"a": 1, // one\n\t"b": [\n\t\t2\n\t]\n}'),
        ('{\r\n    "a": 1,\r\n}', '{\r\n    "a": 1,\r\n    "b": [\r\n        2\r\n    ],\r\n}'),
        ('{"a": 1}', '{"a": 1, "b": [2]}'),
    ],
)
def test_a_new_item_follows_the_style_of_its_file(before, after):
    assert Document(before).set(("b", 0), 2).text == after
    assert Document(after).remove(("b",)).text == before


@pytest.mark.parametrize(
    "text",
    [
        "{",
        '{"a": 1,,}',
        "{,}",
        '{"a": [,]}',
        "{} {}",
        '{"a": NaN}',
        "{} /* open",
        "{'a': 1}",
        "[]",
        "[" * 9999,
    ],
)
def test_broken_settings_are_refused(text):
    with pytest.raises(InstallError, match="JSON"):
        Document.of_settings(text)


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet"])
def test_a_blank_file_is_an_empty_object(text):
    edited = Document.of_settings(text).set(("a",), 1)
    assert edited.data == {"a": 1}
    assert edited.text.startswith(text)


def test_a_repeated_key_is_refused_only_where_it_matters():
    document = Document('{"a": {}, "a": {}, "b": {}}')
    assert document.set(("b", "x"), 1).data["b"] == {"x": 1}
    with pytest.raises(InstallError, match='"a" twice'):
        document.set(("a", "x"), 1)


def test_a_container_with_a_comment_is_not_pruned():
    assert Document('{"a": [ ], "b": [/* mine */]}').prune(("a",)).prune(("b",)).data == {"b": []}
