import pytest

from ember_core.admin.instructions import mend, outdated_lines, undo_edit
from ember_core.errors import ConflictError
from ember_core.memory.refresh import check_instruction_files

WRITTEN = "\ufeffSeed with `scripts/seed.sh`.\r\n\r\n```sh\r\nsh scripts/seed.sh\r\n```"


@pytest.fixture
def file(project, repo):
    """An instruction file as Windows saves it, with two lines that name a deleted script."""
    repo.write("scripts/seed.sh", "psql\n")
    (path := repo.path / "CLAUDE.md").write_bytes(WRITTEN.encode())
    repo.commit()
    (repo.path / "scripts/seed.sh").unlink()
    repo.commit()
    check_instruction_files(project := project.elsewhere(project.workspace, str(repo.path)))
    return project, path


@pytest.mark.parametrize(
    ("at", "remedy", "old", "new"),
    [
        (0, "keep", "`.", "`. <!-- ember:ignore -->"),
        (0, "drop", "Seed with `scripts/seed.sh`.\r\n", ""),
        (1, "keep", "sh scripts/seed.sh", "sh scripts/seed.sh  # ember:ignore"),
        (1, "reword", "sh scripts/seed.sh", "cd db\r\npsql"),
    ],
)
def test_mending_changes_one_line_ends_its_warning_and_is_undone(file, at, remedy, old, new):
    project, path = file
    lines = outdated_lines(project)
    edit = mend(project, lines[at].path, lines[at].number, lines[at].text, remedy, "cd db\npsql")
    assert path.read_bytes().decode() == WRITTEN.replace(old, new)
    assert [line.text for line in outdated_lines(project)] == [lines[1 - at].text]
    undo_edit(project, edit)
    assert (path.read_bytes().decode(), outdated_lines(project)) == (WRITTEN, lines)


def test_a_file_that_has_changed_and_any_other_file_are_left_alone(file, repo):
    project, path = file
    line = outdated_lines(project)[0]
    edit = mend(project, line.path, line.number, line.text, "keep")
    line = outdated_lines(project)[0]
    path.write_text("Rewritten\n" * 5)
    readme = repo.path / "README.md"
    for attempt in (
        lambda: mend(project, line.path, line.number, line.text, "drop"),
        lambda: mend(project, str(readme), 1, readme.read_text().splitlines()[0], "drop"),
        lambda: undo_edit(project, edit),
    ):
        with pytest.raises(ConflictError):
            attempt()
    assert path.read_text() == "Rewritten\n" * 5
