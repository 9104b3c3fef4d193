import random
from io import BytesIO

import pytest

from ember_core.errors import EmberError
from ember_core.exchange.jsonl import export_rows
from ember_core.exchange.markdown import MAX_MARKDOWN, import_markdown, read_markdown, split_notes
from ember_core.project.author import Author

NOTES = """# Shop

Prices are in cents,
never in floats.

## Testing

- Use pytest -q.
- Slow tests need Docker.
  - Start it first.
- [More](testing.md) — the details

Before a release, run:

```sh
# not a heading
make check
```

Never commit these:
- .env
- dumps

<!-- a comment -->

Releasing
---------
1. Tag it.
2. Push it.
"""
EXPECTED = [
    ("Shop", "Prices are in cents,\nnever in floats."),
    ("Testing", "Use pytest -q."),
    ("Testing", "Slow tests need Docker.\n- Start it first."),
    ("Testing", "Before a release, run:\n\n```sh\n# not a heading\nmake check\n```"),
    ("Testing", "Never commit these:\n- .env\n- dumps"),
    ("Releasing", "1. Tag it.\n2. Push it."),
]


def notes_in(data):
    return [(n.fields["title"], n.fields["content"]) for n in split_notes(read_markdown(BytesIO(data)))]


@pytest.mark.parametrize(
    "text",
    [
        NOTES,
        "\ufeff" + NOTES,
        NOTES.replace("\n", "\r\n"),
        NOTES.replace("\n", " \n"),
        f"\n\n{NOTES.strip()}",
    ],
)
def test_items_and_paragraphs_are_notes_under_their_heading(text):
    assert notes_in(text.encode()) == EXPECTED


def test_named_front_matter_makes_the_file_one_note():
    [note] = split_notes(
        '---\nname: "Runner"\nmetadata:\n  type: Feedback\ntags: [a, b]\n---\nOne.\n\nTwo.\n'
    )
    assert note.fields == {
        "content": "One.\n\nTwo.",
        "title": "Runner",
        "kind": "preference",
        "tags": ["a", "b"],
    }


def test_other_front_matter_applies_to_each_note():
    notes = split_notes("---\ntitle: Plans\nkind: decision\ntags:\n  - db\n---\n- One\n- Two\n")
    assert [(n.line, n.fields["title"], n.fields["kind"], n.fields["tags"]) for n in notes] == [
        (7, "Plans", "decision", ["db"]),
        (8, "Plans", "decision", ["db"]),
    ]


def test_notes_wait_for_review_and_a_secret_is_refused_by_its_line(project):
    data = f"# Keys\n\n- Rotate yearly.\n- It is ghp_{'a1B2' * 9}\n".encode()
    imported = import_markdown(project, Author("user"), BytesIO(data))
    assert [line for line, _ in imported.refused] == [4]
    assert [(row["content"], row["status"]) for row in export_rows(project)] == [
        ("Rotate yearly.", "pending")
    ]
    assert import_markdown(project, Author("user"), BytesIO(data)).added == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [("é".encode("utf-16"), "UTF-8"), (b"x" * (MAX_MARKDOWN + 1), "MiB"), (b"- a\n" * 30_001, "lines")],
    ids=len,
)
def test_an_unreadable_file_names_the_cause(data, cause):
    with pytest.raises(EmberError, match=cause):
        notes_in(data)


def test_any_markdown_splits_into_notes_from_its_own_lines():
    rng = random.Random(3)
    pieces = [
        "---",
        "name: x",
        "# h",
        "- a",
        "  - b",
        "1. c",
        "```",
        "> q",
        "",
        "",
        "t:",
        "\tz",
        "-",
        "|a|",
        "|-|",
    ]
    for _ in range(500):
        lines = rng.choices(pieces, k=rng.randrange(14))
        for note in split_notes("\n".join(lines)):
            assert note.fields["content"].strip() and 1 <= note.line <= len(lines)
