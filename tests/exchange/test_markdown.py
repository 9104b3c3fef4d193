import random
from contextlib import suppress
from io import BytesIO

import pytest

from ember_core.errors import EmberError
from ember_core.exchange.markdown import MAX_MARKDOWN, Note, read_markdown, split_notes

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
    return [(n.title, n.content) for n in split_notes(read_markdown(BytesIO(data)))]


@pytest.mark.parametrize(
    "text",
    [
        NOTES,
        "\ufeff" + NOTES,
        NOTES.replace("\n", "\r\n"),
        NOTES.replace("\n", " \n"),
        NOTES.replace("- ", "-\xa0"),
        f"\n\n{NOTES.strip()}",
    ],
)
def test_items_and_paragraphs_are_notes_under_their_heading(text):
    assert notes_in(text.encode()) == EXPECTED


def test_named_front_matter_makes_the_file_one_note():
    text = '---\nname: "Runner"\nmetadata:\n  type: Feedback\ntags: [a, b]\n---\nOne.\n\nTwo.\n'
    assert split_notes(text) == [Note(7, "One.\n\nTwo.", "Runner", "preference", ("a", "b"))]


def test_other_front_matter_applies_to_each_note():
    notes = split_notes("---\ntitle: Plans\nkind: decision\ntags:\n  - db\n---\n- One\n- Two\n")
    assert notes == [
        Note(7, "One", "Plans", "decision", ("db",)),
        Note(8, "Two", "Plans", "decision", ("db",)),
    ]


@pytest.mark.parametrize(
    ("front", "reach"),
    [
        ('paths:\n  - "src/**/*.{ts,tsx}"', ("src/**/*.ts", "src/**/*.tsx")),
        ("globs: *.{c,h}, ./docs/**\nalwaysApply: false", ("*.c", "*.h", "docs/**")),
        ("applyTo: '**/*.go'", ("**/*.go",)),
        ("globs: *.py\nalwaysApply: true", ()),
        ("applyTo: '**'", ()),
        ("description: x\nglobs:", ()),
    ],
)
def test_the_patterns_of_a_rules_file_are_its_reach(front, reach):
    assert split_notes(f"---\n{front}\n---\nKeep it short.")[0].reach == reach


def contents(text):
    return [note.content for note in split_notes(text)]


def test_a_bullet_keeps_the_label_that_it_stands_under():
    label, long = (
        "**Journal mode** (`journal.py`)",
        [f"- Rollback {n} {'resets the branch, ' * 12}always." for n in "12"],
    )
    assert contents(f"{label}\n\n- Rollback resets the branch") == [
        f"{label}\n\n- Rollback resets the branch"
    ]
    assert contents("\n".join([label, *long])) == [f"{label}\n{item}" for item in long]


@pytest.mark.parametrize(
    "record",
    [
        "- **Symptom**: Nothing changes.\n- **Root cause**: The volume stays.\n- **Fix**: Remove it.",
        "**Problem:** Nothing changes.\n\n**Solution:**\n1. Stop.\n2. Remove it.",
        "### Symptom\nNothing changes.\n\n### Fix\nStop.\n\n- Remove it.",
    ],
)
def test_a_symptom_keeps_its_fix(record):
    found = split_notes(f"## Containers\n{record}\n\n{record.replace('Nothing', 'Little')}")
    assert [
        (note.title, note.content.count("changes"), note.content.count("Remove it")) for note in found
    ] == [("Containers", 1, 1)] * 2


def test_a_prohibition_keeps_its_heading_however_long_the_others_are():
    [note] = split_notes(f"# Never do these\n## {'Long ' * 39}\n### Database\n- Migrate from a laptop")
    assert note.title == "Never do these > Database"


def test_what_only_continues_a_note_stays_with_it():
    text = "**Never call `reset`.**\n\nIt deletes ignored files.\n\nUse git instead.\n\nTags start releases."
    assert contents(text) == [text.rpartition("\n\n")[0], "Tags start releases."]


def test_a_catalogue_is_one_note_and_lines_of_rules_are_several():
    assert len(contents("- `0` - Critical\n- `1` - High\n- `2` - Low")) == 1
    assert contents("<rules>\nUse tabs.\nPin versions.\nKeep it short.\n</rules>") == [
        "Use tabs.",
        "Pin versions.",
        "Keep it short.",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "@AGENTS.md",
        "@docs/style.md\n@~/mine.md",
        "**Key files**",
        "Examples:",
        "See [AGENTS.md](AGENTS.md) for full instructions.",
        "This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.",
        "[![CI](https://example.com/ci.svg)](https://example.com)",
    ],
)
def test_a_line_that_only_labels_or_includes_is_no_note(line):
    assert contents(f"# Shop\n\n{line}\n\n## Money\n\nPrices are in cents.") == ["Prices are in cents."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [("é".encode("utf-16"), "UTF-8"), (b"x" * (MAX_MARKDOWN + 1), "MiB"), (b"- a\n" * 30_001, "lines")],
    ids=len,
)
def test_an_unreadable_file_names_the_cause(data, cause):
    with pytest.raises(EmberError, match=cause):
        notes_in(data)


def test_a_rule_and_many_blank_lines_are_no_front_matter():
    assert contents("---\n" + " \n" * 1000 + "Prices are in cents.") == ["Prices are in cents."]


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
        "### Fix",
        "**b**",
        "<x>",
    ]
    for _ in range(500):
        lines = rng.choices(pieces, k=rng.randrange(14))
        with suppress(EmberError):  # front matter that is no YAML
            for note in split_notes("\n".join(lines)):
                assert note.content.strip() and 1 <= note.line <= len(lines)
