import random

import pytest

from ember_core.errors import EmberError
from ember_core.text.front_matter import split_front_matter


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        ('files:\n  [\n    "a.py::f",\n  ]', {"files": ["a.py::f"]}),
        ("title: Cents\nauthor:\n  title: Engineer", {"title": "Cents", "author": {"title": "Engineer"}}),
        ("Title: >-\n  Two\n  lines # and more", {"title": "Two lines # and more"}),
        ("tags: [no, 1.10] # why\nkind:\nid: null", {"tags": ["no", "1.10"]}),
        ("title: 'It''s'", {"title": "It's"}),
        ("globs: *.ts,*.tsx\nalwaysApply: false", {"globs": "*.ts,*.tsx", "alwaysapply": "false"}),
        ("paths:\n  - **/*.go\n  - cmd/**", {"paths": ["**/*.go", "cmd/**"]}),
        ("globs: [*.ts, src/*.js, **/*.vue]", {"globs": ["*.ts", "src/*.js", "**/*.vue"]}),
        ("description: Deploys: by tag", {"description": "Deploys: by tag"}),
        ("# only a comment", {}),
    ],
)
def test_yaml_and_what_the_clients_accept_besides(source, fields):
    assert split_front_matter(f"\n---\n{source}\n---\nText.\n") == (fields, "Text.\n")


@pytest.mark.parametrize(
    "source", ["just words", "a: [b", "a: " + "[" * 5000, "a: &x [1]\nb: {c: *x}"], ids=len
)
def test_other_front_matter_is_refused(source):
    with pytest.raises(EmberError, match="front matter"):
        split_front_matter(f"---\n{source}\n---\n")


def test_any_front_matter_gives_fields_or_a_message():
    rng, outcomes = random.Random(1), set()
    pieces = ["a:", " ", "\n", "- ", "[", "]", "{", "}", '"', "*", "&", "!", "? ", "\\U9", "|", "\x07", "b"]
    for _ in range(500):
        try:
            outcomes.add(type(split_front_matter(f"---\n{''.join(rng.choices(pieces, k=6))}\n---\n")[0]))
        except EmberError:
            outcomes.add(EmberError)
    assert outcomes == {dict, EmberError}
