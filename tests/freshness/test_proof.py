"""A memory with no file is withheld when what it tells the reader to use has left the repository."""

import pytest

from ember_core.freshness import lookup, tree

MONEY = "def to_cents(price):\n    return round(price * 100)\n"


@pytest.fixture(autouse=True)
def _shop(repo):
    repo.write("src/money.py", MONEY)
    repo.write("justfile", "type-check:\n    mypy src\n\ntest:\n    pytest\n")
    repo.write("package.json", '{"scripts": {"start": "node ."}, "dependencies": {"dayjs": "1"}}')
    repo.write("yarn.lock", "")
    repo.write("src/cli.py", 'add_argument("--skip-known")\nBRANCH = "shop/sessions"\n')
    repo.commit()


def told(memory, **options):
    verdict = memory.verdict(**options)
    return verdict.state, verdict.reason


@pytest.mark.parametrize(
    ("text", "path", "old", "new", "reason"),
    [
        (
            "Run `just type-check`.",
            "justfile",
            "type-check",
            "types",
            "`just type-check` became `just types`",
        ),
        (
            "Prices go through to_cents.",
            "src/money.py",
            "to_cents",
            "as_cents",
            "`to_cents` became `as_cents`",
        ),
        ("Import with `--skip-known`.", "src/cli.py", "known", "seen", "`--skip-known` became `--skip-seen`"),
        (
            "Logs are on `shop/sessions`.",
            "src/cli.py",
            "sessions",
            "logs",
            "`shop/sessions` became `shop/logs`",
        ),
        (
            "Dates are parsed with dayjs.",
            "package.json",
            "dayjs",
            "luxon",
            "`dayjs` was removed from package.json",
        ),
        (
            "`yarn start` serves it.",
            "package.json",
            '"start": "node ."',
            "",
            "`yarn start` was removed from package.json",
        ),
    ],
)
@pytest.mark.parametrize("in_hook", [False, True])
def test_the_reason_names_the_commit_and_the_successor(
    repo, claim, edit, text, path, old, new, reason, in_hook
):
    memory = claim(text)
    assert memory.state == "fresh"
    edit(path, old, new)
    assert memory.verdict(in_hook=in_hook).state == "stale"
    commit = repo.commit()
    repo.commit("Later")
    assert told(memory, in_hook=in_hook) == ("stale", f"{reason} in {commit[:7]}")
    repo.git("revert", "--no-edit", commit)
    assert memory.verdict(in_hook=in_hook).state == "fresh"


def test_git_finds_the_same_in_a_large_checkout(repo, claim, monkeypatch):
    repo.write("src/new.py", "def in_euros(): ...\n")
    text = "Use to_cents, in_euros and `--skip-known`, and `no_such_name`."
    usual = claim(text).held
    monkeypatch.setattr(lookup, "_MANY_FILES", 1)
    assert claim(text).held == usual
    assert [each["text"] for each in usual] == ["--skip-known", "to_cents", "in_euros"]


def test_what_the_repository_never_held_is_not_checked(claim):
    assert claim("Restart with `systemctl_reload` and read /etc/shop.conf").state == "unanchored"


@pytest.mark.parametrize(
    ("path", "content", "state"),
    [
        ("src/prices.py", "def to_cents(amount, places):\n    return amount\n", "fresh"),
        ("src/prices.py", '"""Replaces to_cents."""\n# to_cents\nto_cents_v2 = 1\n', "stale"),
        ("web/prices.ts", "/* to_cents */\n// to_cents\n", "stale"),
        ("CHANGELOG.md", "to_cents", "stale"),
        ("tests/test_money.py", "to_cents(1)", "stale"),
        ("db/migrations/0001.py", "to_cents(1)", "stale"),
        (".env", "to_cents=1", "stale"),
    ],
)
def test_only_code_keeps_a_name_alive(repo, claim, path, content, state):
    memory = claim("Prices go through to_cents.")
    repo.write("src/money.py", "")
    repo.write(path, content)
    assert memory.state == state


def test_a_helper_of_the_tests_is_checked_among_the_tests(repo, claim):
    helper = repo.write("tests/conftest.py", "def make_cart(): ...\n")
    memory = claim("Build carts with `make_cart`.")
    assert memory.state == "fresh"
    helper.write_text("")
    assert memory.state == "stale"


def test_the_commit_is_found_past_a_move(repo, claim):
    memory = claim("Prices go through to_cents.")
    repo.git("mv", "src/money.py", "src/prices.py")
    repo.commit()
    repo.write("src/prices.py", "")
    commit = repo.commit()
    assert told(memory) == ("stale", f"`to_cents` was removed from src/prices.py in {commit[:7]}")


def test_a_folder_that_moved_has_not_left(repo, claim):
    memory = claim("All the code is under `src/`.")
    repo.git("mv", "src", "lib")
    moved = repo.commit()
    assert told(memory) == ("drifted", f"`src/` moved to `lib` in {moved[:7]}")
    repo.git("rm", "-rq", "lib")
    deleted = repo.commit()
    assert told(memory) == ("stale", f"`src/` was deleted in {deleted[:7]}")


def test_a_file_that_git_now_ignores_has_not_left(repo, claim):
    memory = claim("The parser is generated into src/cli.py")
    repo.git("rm", "-q", "src/cli.py")
    repo.write(".gitignore", "src/cli.py\n")
    repo.commit()
    assert memory.state == "drifted"


def test_a_package_manager_is_gone_only_when_another_has_its_place(repo, claim):
    memory = claim("Install with `yarn install`.")
    (repo.path / "yarn.lock").unlink()
    assert memory.state == "fresh"
    repo.write("pnpm-lock.yaml", "")
    assert told(memory) == ("stale", "the package manager changed from yarn to pnpm")


def test_a_rule_outlives_its_example_and_the_last_use_of_a_librarys_name(repo, claim):
    repo.write("src/load.py", "import yaml\nyaml.safe_load(text)\n")
    example = claim("Each unit gets a module of its own, such as src/money.py.", "src/money.py")
    library, own = claim("Always use `safe_load`."), claim("Always use `to_cents`.")
    repo.write("src/load.py", "import yaml\nyaml.load(text)\n")
    (repo.path / "src/money.py").unlink()
    assert [example.state, library.state, own.state] == ["drifted", "drifted", "stale"]
    assert library.verdict().weight == "breach"


def test_a_fact_outlives_the_definition_that_illustrates_it(repo, claim):
    memory = claim("Converters are named after their unit, such as to_cents.", "src/money.py")
    repo.write("src/money.py", "def to_euros(): ...\n")
    assert memory.state == "drifted"


def test_a_long_note_is_not_disproved_by_a_word_that_left_its_file(repo, claim, edit):
    text = "Prices are rounded once, in the end. " * 9 + "BRANCH and `--skip-known` matter to the importer."
    memory = claim(text, "src/cli.py", "README.md")
    repo.write("README.md", "New words\n")
    assert memory.state == "fresh"
    edit("src/cli.py", 'add_argument("--skip-known")\n', "")
    repo.write("src/flags.py", 'add_argument("--skip-known")\n')
    assert memory.verdict().state in ("fresh", "drifted")


def test_a_value_in_a_sentence_about_a_definition_is_checked_in_a_long_note_too(claim, edit):
    memory = claim(
        "Prices are rounded once, in the end. " * 9 + "to_cents multiplies by 100.", "src/money.py"
    )
    edit("src/money.py", "100", "1000")
    assert memory.state == "stale"


def test_the_number_of_a_list_item_is_no_value(repo, claim, edit):
    repo.write("src/server.py", "class Server:\n    timeout = 2\n")
    memory = claim("**2. Server (`src/server.py`)**\n- Wraps the socket")
    edit("src/server.py", "2", "5")
    assert memory.state == "drifted"


@pytest.mark.parametrize("files", [[], ["src/money.py"]])
def test_in_a_large_checkout_a_hook_leaves_the_search_to_the_worker(repo, claim, monkeypatch, files):
    memory = claim("Prices go through to_cents.", *files)
    monkeypatch.setattr(tree, "HOOK_CHECKOUT_FILES", 2)
    (repo.path / "src/money.py").unlink()
    assert told(memory, in_hook=True) == ("drifted", "`to_cents` is no longer in src/money.py")
    assert memory.state == "stale"
    repo.commit()
    assert memory.verdict(in_hook=True).state == "stale"
    repo.write("src/money.py", MONEY)
    assert memory.verdict(in_hook=True).state == "fresh"


def test_a_reason_does_not_name_a_secret_as_the_successor(claim, edit):
    memory = claim("Logs are on `shop/sessions`.")
    edit("src/cli.py", "shop/sessions", key := "ghp_" + "a1B2c3D4e5" * 3 + "Z9y8X7")
    state, reason = told(memory)
    assert state == "stale" and key not in reason


@pytest.mark.parametrize(
    "after", ["# Uploads\n\nThey get 5 tries of `retry_upload`.\n", "# Other\n\nWords.\n"]
)
def test_prose_disproves_nothing(repo, claim, after):
    repo.write("guide.md", "# Uploads\n\nThey get 3 tries of `retry_upload`.\n")
    memory = claim("Uploads get 3 tries of `retry_upload`.", "guide.md")
    repo.write("guide.md", after)
    assert memory.state == "drifted"
