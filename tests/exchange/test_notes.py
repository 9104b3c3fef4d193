import json
import re

import pytest

from support.transcripts import ClaudeTranscript

pytestmark = pytest.mark.usefixtures("keyword_only")

RULES = "# Shop\n\n## Money\n\n- Prices are kept in cents.\n- Refunds need a reason.\n"
CENTS, REFUNDS, EUROS = "Prices are kept in cents.", "Refunds need a reason.", "Prices are kept in euros."


def origins(ember, *options):
    return {
        each["content"]: each["details"]["note"] for each in ember.json("list", "--status", "all", *options)
    }


def in_use(ember):
    return sorted(ember.contents("list")), sorted(ember.contents("proposals"))


@pytest.fixture
def rules(ember, repo):
    file = repo.write("CLAUDE.md", RULES)
    ember("import", file, "--approve")
    return file


@pytest.mark.parametrize("name", [".cursorrules", ".windsurfrules", ".clinerules", ".rules", "rules.txt"])
def test_rules_files_of_every_usual_name_are_read(ember, repo, name):
    ember("import", repo.write(name, RULES))
    assert {text: (note["file"], note["line"]) for text, note in origins(ember).items()} == {
        CENTS: (name, 5),
        REFUNDS: (name, 6),
    }


def test_a_project_is_imported_by_its_folder_and_a_copy_of_a_file_adds_nothing(ember, repo):
    for name in ("CLAUDE.md", "AGENTS.md"):
        repo.write(name, RULES)
    repo.write(".cursor/rules/api.mdc", "---\nglobs: api/**\n---\nHandlers return JSON.")
    repo.write(".cursor/rules/broken.mdc", b"\xff")
    imported = ember.json("import", ".")
    assert (imported["added"], imported["refused"][0]["file"][-10:]) == (3, "broken.mdc")
    assert origins(ember)["Handlers return JSON."]["reach"] == ["api/**"]
    assert len(ember.json("undo")) == 3


@pytest.mark.parametrize(
    ("name", "front", "reach"),
    [
        ("web/app/AGENTS.md", "", ["web/app/**"]),
        ("web/.cursor/rules/a.mdc", "---\nglobs: *.ts, src/*.js\n---\n", ["web/**/*.ts", "web/src/*.js"]),
        (".claude/CLAUDE.md", "", []),
        ("docs/notes.md", "", []),
    ],
)
def test_an_instruction_file_reaches_the_folder_that_it_is_in(ember, repo, name, front, reach):
    ember("import", repo.write(name, front + CENTS))
    assert origins(ember)[CENTS]["reach"] == reach


def test_the_users_own_instruction_file_is_global(ember, home):
    (file := home / ".claude" / "CLAUDE.md").parent.mkdir()
    file.write_text("Answer briefly.")
    ember("import", file, "--approve")
    [note] = ember.json("list", "--workspace", "other")
    assert (note["scope"], note["details"]["note"]["file"]) == ("global", "~/.claude/CLAUDE.md")


def test_a_secret_is_refused_by_its_line(ember, repo):
    file = repo.write("keys.md", f"# Keys\n\n- Rotate yearly.\n- It is ghp_{'a1B2' * 9}\n")
    assert [each["line"] for each in ember.json("import", file)["refused"]] == [4]
    assert (in_use(ember), ember.json("import", file)["added"]) == (([], ["Rotate yearly."]), 0)


@pytest.mark.parametrize("command", [["refresh"], ["dream"], ["import", "CLAUDE.md"]])
def test_an_edited_note_waits_for_review_and_its_old_text_is_retired(ember, rules, command):
    rules.write_text("\n" + RULES.replace(CENTS, EUROS))
    ember(*command)
    assert in_use(ember) == ([REFUNDS], [EUROS])
    assert ember.json("proposals")[0]["supersedes"] == ember.json("list", "--status", "superseded")[0]["id"]
    assert origins(ember)[REFUNDS]["line"] == 7


def test_a_note_comes_back_with_its_line_as_it_was(ember, rules):
    for text, expected in (
        (RULES.replace(CENTS, EUROS), ([REFUNDS], [EUROS])),
        (RULES, ([CENTS, REFUNDS], [])),
    ) * 2:
        rules.write_text(text)
        ember("refresh")
        assert in_use(ember) == expected


def test_a_changed_heading_is_a_new_text(ember, rules):
    rules.write_text(RULES.replace("Money", "No longer true"))
    ember("refresh")
    assert in_use(ember) == ([], [CENTS, REFUNDS])


def test_what_the_user_did_to_a_note_stands(ember, rules):
    ids = {each["content"]: each["id"] for each in ember.json("list")}
    ember("edit", ids[CENTS], mine := "Prices are whole cents.")
    ember("forget", ids[REFUNDS])
    for text in ("", RULES):
        rules.write_text(text)
        ember("import", rules, "--approve")
        assert in_use(ember) == ([mine], [])


def test_notes_outlive_a_file_that_the_user_deleted(ember, rules):
    rules.unlink()
    ember("refresh")
    assert in_use(ember) == ([CENTS, REFUNDS], [])


def test_an_undone_import_is_not_followed_and_can_be_repeated(ember, rules):
    ember("undo")
    rules.write_text(f"{RULES}- {EUROS}\n")
    ember("refresh")
    assert in_use(ember) == ([], [])
    assert ember.json("import", rules, "--approve")["added"] == len(ember.json("list")) == 3


def test_a_note_that_moves_to_another_file_is_followed_there(ember, repo, rules):
    rules.write_text(RULES.replace(f"- {CENTS}\n", ""))
    ember("import", repo.write("AGENTS.md", f"## Money\n{CENTS}"))
    ember("refresh")
    assert (in_use(ember), origins(ember)[CENTS]["file"]) == (([CENTS, REFUNDS], []), "AGENTS.md")


def test_a_row_cannot_make_ember_read_a_file(ember, tmp_path):
    (private := tmp_path / "private.md").write_text("One.")
    origin = {"file": str(private), "line": 1, "reach": [], "revision": "x"}
    ember("import", "-", "--approve", input=json.dumps({"content": "A row.", "details": {"note": origin}}))
    for text in ("Two.", "Three."):
        private.write_text(text)
        ember("refresh")
    assert ember.contents("list", "--status", "all") == ["A row."]


@pytest.fixture
def claude_project(home, repo):
    folder = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.path))
    ClaudeTranscript(folder, repo.path).user("Explain the cart.")
    return folder


def write_memory(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "deploys.md").write_text(f"---\nname: deploys\ndescription: Deploys: how\n---\n{text}\n")
    return folder / "deploys.md"


def test_a_clients_memory_file_is_followed_until_it_is_deleted(ember, claude_project):
    write_memory(claude_project / "memory", "Releases go out by hand.")
    ember("import-history")
    file = write_memory(claude_project / "memory", "A tag starts the pipeline.")
    ember("refresh")
    assert in_use(ember) == (["A tag starts the pipeline."], [])
    file.unlink()
    ember("refresh")
    assert in_use(ember) == ([], [])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("shop/.claude/settings.local.json", ([CENTS], [])),
        ("home/.claude/settings.json", ([], [CENTS])),
        ("shop/.claude/settings.json", ([], [])),
    ],
)
def test_a_moved_memory_folder_is_read_or_named(ember, claude_project, tmp_path, settings, expected):
    folder = write_memory(tmp_path / "notes", CENTS).parent
    (tmp_path / settings).parent.mkdir(exist_ok=True)
    (tmp_path / settings).write_text(json.dumps({"autoMemoryDirectory": str(folder)}))
    said = ember("import-history").stderr
    assert (in_use(ember), str(folder) in said) == (expected, expected == ([], []))


def test_a_note_is_withheld_as_soon_as_its_line_is_gone(ember, rules):
    rules.write_text(RULES.replace(CENTS, EUROS).replace("- Refunds need a", "*  Refunds\r\n   need a"))
    found = {each["content"]: each["freshness_reason"] for each in ember.json("list")}
    assert found == {CENTS: "CLAUDE.md no longer says this", REFUNDS: None}
    assert ember.json("recall", "prices cents") == []


def test_a_note_from_the_first_release_is_followed_once_its_file_is_imported_again(ember, repo):
    ember("import", "-", "--approve", input=json.dumps({"content": CENTS, "title": "Money"}))
    file = repo.write("CLAUDE.md", f"## Rules\n### Money\n- {CENTS}\n")
    assert ember.json("import", file)["added"] == 0
    file.write_text("")
    ember("refresh")
    assert in_use(ember) == ([], [])


def test_a_note_that_moves_under_another_heading_waits_for_review(ember, repo, rules):
    rules.write_text(RULES.replace(f"- {CENTS}\n", ""))
    ember("import", repo.write("AGENTS.md", f"## No longer true\n{CENTS}"))
    ember("refresh")
    assert in_use(ember) == ([REFUNDS], [CENTS])
