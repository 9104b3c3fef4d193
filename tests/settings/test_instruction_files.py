import os
from pathlib import Path

import pytest

from ember_core.settings.instruction_files import (
    at_home,
    claude_folder_name,
    in_project,
    is_instruction_file,
    loaded_by,
    memory_files,
)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def names(root, paths):
    return [Path(path).relative_to(root).as_posix() for path in paths]


@pytest.mark.parametrize(
    "path", ["CLAUDE.md", "web/AGENTS.md", ".cursorrules", ".cursor/rules/ui/a.mdc", ".clinerules/a.md"]
)
def test_the_usual_names_are_known_in_any_folder(path):
    assert is_instruction_file(path)


@pytest.mark.parametrize("path", ["README.md", "MY-CLAUDE.md", ".claude/rules/a.py", "docs/rules/a.md"])
def test_other_files_are_not_instructions(path):
    assert not is_instruction_file(path)


def test_a_project_and_a_home_list_their_files(tmp_path):
    write(tmp_path / "p", {"AGENTS.md": "", ".cursor/rules/a.mdc": "", "README.md": ""})
    write(Path.home(), {".claude/CLAUDE.md": "", ".gemini/GEMINI.md": ""})
    assert names(tmp_path / "p", in_project(str(tmp_path / "p"))) == ["AGENTS.md", ".cursor/rules/a.mdc"]
    assert names(Path.home(), at_home()) == [".claude/CLAUDE.md", ".gemini/GEMINI.md"]


def test_each_client_loads_its_own_files_down_to_where_it_started(tmp_path):
    root = tmp_path.resolve() / "p"
    files = ["AGENTS.md", "web/AGENTS.md", "web/AGENTS.override.md", "api/AGENTS.md", "GEMINI.md"]
    write(root, dict.fromkeys(files, ""))
    assert names(root, loaded_by("codex", str(root), str(root / "web"))) == [files[0], files[2]]
    assert names(root, loaded_by("gemini", str(root))) == ["GEMINI.md"]
    assert loaded_by("claude", str(root)) == loaded_by("unknown", str(root)) == []


def test_opencode_reads_claudes_file_only_where_it_has_none_of_its_own(tmp_path):
    root = tmp_path.resolve() / "p"
    write(root, dict.fromkeys(["AGENTS.md", "CLAUDE.md", "web/CLAUDE.md"], ""))
    assert names(root, loaded_by("opencode", str(root), str(root / "web"))) == ["AGENTS.md", "web/CLAUDE.md"]


def test_a_clients_own_notes_are_those_on_this_project(tmp_path):
    home, root, other = Path.home().resolve(), str(tmp_path / "p"), str(tmp_path / "q")
    claude, gemini = f".claude/projects/{claude_folder_name(root)}/memory/a.md", ".gemini/tmp/p/memory/a.md"
    others = [f".claude/projects/{claude_folder_name(other)}/memory/a.md", ".gemini/tmp/q/memory/a.md"]
    write(home, dict.fromkeys([claude, gemini, *others], ""))
    write(home, {".gemini/tmp/p/.project_root": f"{root}\n", ".gemini/tmp/q/.project_root": other})
    found = [names(home, memory_files(root, client)) for client in (None, "claude", "gemini", "codex")]
    assert found == [[claude, gemini], [claude], [gemini], []]


def test_links_and_includes_count_as_loaded(tmp_path):
    root = tmp_path.resolve() / "p"
    write(root, {"AGENTS.md": "See @docs/style.md. Ask @someone.", "docs/style.md": "@../CLAUDE.md"})
    os.symlink("AGENTS.md", root / "CLAUDE.md")
    assert names(root, loaded_by("claude", str(root))) == ["AGENTS.md", "docs/style.md"]
    assert names(root, loaded_by("codex", str(root))) == ["AGENTS.md"]
