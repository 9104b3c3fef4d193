"""What a text tells its reader to use, and what it only mentions."""

import random

import pytest

from ember_core.freshness.manifests import listed_in
from ember_core.freshness.references import claimed_in, folder_of, references_in


def claimed(text):
    return {(each.kind, each.text) for each in claimed_in(text)}


@pytest.mark.parametrize(
    ("text", "kind", "named"),
    [
        ("Run `just type-check` first.", "task", "just type-check"),
        ("Seed with npm run db:seed, then log in", "task", "npm run db:seed"),
        ("```sh\n$ CI=1 uv run poe test -x  # all\n```", "task", "poe test"),
        ("Install with `pnpm install`.", "manager", "pnpm"),
        ("Prices go through `to_cents()`.", "name", "to_cents"),
        ("Set SHOP_DEBUG=1 to see the queries", "name", "SHOP_DEBUG"),
        ("Pass `shop import --skip-known`.", "flag", "--skip-known"),
        ("The schema is in ./db/schema.sql.", "path", "db/schema.sql"),
        ("Tests live in `tests/<area>/test_*.py`", "path", "tests/"),
        ("Logs go to the `shop/sessions` branch", "value", "shop/sessions"),
        ("Types are checked with mypy", "dependency", "mypy"),
        ("Ask the Sentry MCP server", "server", "sentry"),
        ("Never commit without running `make lint`.", "task", "make lint"),
        ("Don't call the API directly, use `fetch_json`.", "name", "fetch_json"),
        ("Use `to_cents` instead of `round_price`.", "name", "to_cents"),
        ("Never run:\n- `make clean`\n\nThen:\n- `make all`", "task", "make all"),
    ],
)
def test_what_the_reader_is_told_to_use_is_a_claim(text, kind, named):
    assert (kind, named) in claimed(text)
    assert (kind, named) in claimed(text.replace("\n", "\r\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Never call `old_helper`.",
        "Use `to_cents` instead of `old_helper`.",
        "Do not under any circumstances\ncall `old_helper` here.",
        "`old_helper` was removed in March.",
        "`old_helper` is not to be trusted.",
        "Name helpers after their job, such as `old_helper`.",
        "Keep helpers small (e.g. old_helper).",
        "Never use:\n- `old_helper`",
        "## Examples\n\n```python\nold_helper()\n```",
        'Users say "please run old_helper for me".',
        "```sh\n# old_helper does this too\nls\n```",
    ],
)
def test_what_is_forbidden_past_or_an_example_is_no_claim(text):
    assert "old_helper" not in {text for _, text in claimed(text)}


def test_other_programs_flags_and_plain_english_are_not_the_projects():
    text = (
        "Just make sure to `git push --force-with-lease`, and `npm install -g tool`. See https://x.dev/a/b.md"
    )
    assert {kind for kind, _ in claimed(text)} <= {"dependency"}


@pytest.mark.parametrize(
    ("path", "folder"),
    [("CLAUDE.md", ""), ("web/AGENTS.md", "web"), ("web/.cursor/rules/a.mdc", "web"), ("~/notes/a.md", "")],
)
def test_an_instruction_file_speaks_from_its_folder(path, folder):
    assert folder_of(path) == folder


@pytest.mark.parametrize(
    ("what", "name", "content", "listed"),
    [
        ("just", "justfile", "v := '1'\nalias t := test\n@test *args: build\n    pytest\n", {"t", "test"}),
        ("make", "Makefile", "CC := gcc\n# old:\nlint: deps\n\truff check\n", {"lint"}),
        ("node", "package.json", '{"scripts": {"db:seed": "x"}, "bin": {"y": "z"}}', {"db:seed"}),
        ("mise", "mise.toml", '[tasks."lint:go"]\nrun = "x"\n[tools]\ngo = "1"\n', {"lint:go"}),
        (
            "task",
            "Taskfile.yml",
            "tasks:\n  db:seed:\n    cmds: [x]\n  up:\n    cmds: [y]\n",
            {"db:seed", "up"},
        ),
        ("python", "pyproject.toml", '[project.scripts]\nshop = "a:b"\n', {"shop"}),
        (
            "dependency",
            "pyproject.toml",
            '[project]\ndependencies = [\n  "Flask>=3",\n]\n[dependency-groups]\ndev = ["mypy"]  # "black"\n',
            {"flask", "mypy"},
        ),
        (
            "dependency",
            "go.mod",
            "module a/b\nrequire (\n\tgithub.com/go-git/go-git/v5 v5.1.0\n)\n",
            {"go-git"},
        ),
        ("dependency", "Cargo.toml", '[dependencies]\nserde = { version = "1" }\n', {"serde"}),
    ],
)
def test_manifests_are_read(what, name, content, listed):
    assert set(listed_in(what, name, content.encode())) == listed


def test_any_text_gives_references_on_its_own_lines():
    chance = random.Random(1)
    pieces = [
        "`",
        "```",
        "\n",
        " ",
        "a/b",
        "--x-y",
        "npm run ",
        "(",
        '"',
        "#",
        "- ",
        "not ",
        ".",
        "=",
        "é",
        "|",
    ]
    for text in [
        *("".join(chance.choices(pieces, k=60)) for _ in range(300)),
        "a_b, " * 20_000,
        "a" * 100_000,
    ]:
        lines = text.split("\n")
        assert all(each.text and lines[each.line - 1].strip() for each in references_in(text))
