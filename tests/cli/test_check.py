"""`ember check`, and the outdated lines in the briefing."""

import os
import time

import pytest

from ember_core.settings.instruction_files import claude_folder_name

RULES = "# Rules\n\nRun `just type-check` before you commit.\nNever run `just nuke`.\nAsk `some_service`.\n"


@pytest.fixture
def renamed(repo):
    """The reason that the commit which renamed a task gives."""
    repo.write("justfile", "type-check:\n    mypy\n\nnuke:\n    rm -r build\n")
    repo.write("CLAUDE.md", RULES)
    repo.commit()
    repo.write("justfile", "types:\n    mypy\n")
    return f"`just type-check` became `just types` in {repo.commit()[:7]}"


def test_it_prints_only_outdated_lines_and_makes_no_store(ember, home, renamed):
    assert ember("check", code=1).stdout == f"CLAUDE.md:3: {renamed}\n"
    [line] = ember.json("check", code=1)["outdated"]
    assert (line["file"], line["line"], line["reference"]) == ("CLAUDE.md", 3, "just type-check")
    assert not (home / "ember").exists()


def test_a_corrected_file_passes(ember, repo, renamed):
    repo.write("CLAUDE.md", RULES.replace("type-check", "types"))
    assert ember("check").stdout == ""


def test_a_change_is_caught_before_it_is_committed(ember, repo):
    repo.write("CLAUDE.md", "Deploy with `./deploy.sh`.\n")
    script = repo.write("deploy.sh", "echo\n")
    repo.commit()
    script.unlink()
    assert ember("check", code=1).stdout == "CLAUDE.md:1: `deploy.sh` is not in this checkout\n"


def test_a_line_keeps_its_age_when_it_is_reworded_or_moved_to_another_file(ember, repo, renamed):
    (repo.path / "CLAUDE.md").unlink()
    repo.write("AGENTS.md", "\ufeff- First, `just type-check`\r\n")
    os.symlink("AGENTS.md", repo.path / "GEMINI.md")
    repo.commit()
    assert ember("check", code=1).stdout == f"AGENTS.md:1: {renamed}\n"


@pytest.mark.parametrize(
    "text",
    [
        "Run `just type-check`. <!-- ember:ignore -->\n",
        "<!-- ember:ignore -->\n\nRun `just type-check`.\n",
        "<!-- ember:ignore -->\n```sh\nls\njust type-check\n```\n",
    ],
)
def test_a_line_or_a_block_can_be_silenced(ember, repo, renamed, text):
    repo.write("CLAUDE.md", text + "Then `just type-check`.\n")
    assert [line["line"] for line in ember.json("check", code=1)["outdated"]] == [text.count("\n") + 1]


def test_rules_skills_and_a_clients_own_notes_are_checked_from_their_folders(ember, repo, home, monkeypatch):
    files = [".claude/skills/ship/SKILL.md", ".cursor/rules/ci.mdc", "web/AGENTS.md"]
    for file in [*files, "tests/fixtures/CLAUDE.md"]:
        repo.write(file, "See `src/ship.py`.\n")
    repo.write("src/ship.py", "")
    repo.write("web/src/ship.py", "x = 1\n")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"@{int(time.time()) - 10 * 86_400} +0000")
    repo.commit()
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    note = home / ".claude/projects" / claude_folder_name(str(repo.path)) / "memory/ship.md"
    note.parent.mkdir(parents=True)
    note.write_text("Ship with ./src/ship.py\n")
    repo.git("rm", "-q", "src/ship.py")
    repo.commit()
    assert [line["file"] for line in ember.json("check", code=1)["outdated"]] == [*files[:2], str(note)]
    assert ember("check", "web/AGENTS.md").stdout == ""


def test_a_shallow_clone_says_what_it_could_not_check(ember, repo, tmp_path, monkeypatch, renamed):
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    said = ember("check").stderr
    assert "CLAUDE.md:3" in said and "git fetch --unshallow" in said


def test_what_a_sparse_checkout_leaves_out_has_not_left(ember, repo):
    repo.write("CLAUDE.md", "Call `send_mail` in `mail/send.py`.\n")
    repo.write("mail/send.py", "def send_mail(): ...\n")
    repo.commit()
    repo.git("sparse-checkout", "set", "web")
    assert not (repo.path / "mail").exists()
    assert ember("check").stdout == ""


def test_bad_input_gets_a_clear_error(ember, repo, tmp_path, monkeypatch):
    repo.write("CLAUDE.md", b"\xff\xfe")
    assert "There is no file" in ember("check", "MISSING.md", code=1).stderr
    assert "UTF-8" in ember("check", "CLAUDE.md", code=1).stderr
    monkeypatch.chdir(tmp_path)
    assert "repository" in ember("check", code=1).stderr


def test_the_briefing_names_the_lines_that_the_worker_found_in_what_the_client_loads(
    ember, repo, fire, keyword_only, renamed
):
    ember("list")  # the worker visits the workspaces that it knows
    ember("dream")
    assert f"CLAUDE.md:3: {renamed}" in fire.start().context
    assert "CLAUDE.md" not in fire.start(session="two", client="codex").context
    repo.write("CLAUDE.md", RULES.replace("type-check", "types"))
    assert "CLAUDE.md" not in fire.start(session="three").context
