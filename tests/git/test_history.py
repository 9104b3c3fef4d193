import pytest

from ember_core.git.checkout import find_checkout
from ember_core.git.history import History
from support.repos import Repo


@pytest.fixture
def history(repo):
    return History(find_checkout(repo.path))


def test_the_log_gives_messages_and_files_newest_first(repo, history):
    start = history.resolve("main")
    repo.write("é $HOME *.txt", "one\n")
    first = repo.commit("Add it\n\nBecause\nwe need it.")
    repo.commit("Nothing")
    empty, added = history.log(after=start)
    assert (empty.subject, empty.body, empty.files) == ("Nothing", "", ())
    assert (added.sha, added.author, added.body) == (first, "dev", "Because\nwe need it.")
    assert added.files == ("é $HOME *.txt",)
    assert history.log(["é $HOME *.txt"]) == [added]
    assert history.log(["*.txt"]) == []


def test_old_content(repo, history):
    start = history.resolve("HEAD")
    repo.git("mv", "README.md", "INTRO.md")
    repo.commit("Rename")
    assert history.file_at(start, "README.md") == b"# shop\n"
    assert history.file_at(start, "INTRO.md") is None


def test_a_revision_is_never_taken_for_an_option(repo, history):
    option = f"--output={repo.path / 'written'}"
    assert (history.log(after=option), history.resolve(option)) == ([], None)
    assert sorted(path.name for path in repo.path.iterdir()) == [".git", "README.md"]


def test_it_reads_its_own_worktree_whatever_the_environment_says(repo, tmp_path, monkeypatch):
    worktree = repo.worktree(tmp_path / "side", "side")
    worktree.commit("On the side")
    monkeypatch.setenv("GIT_DIR", str(Repo.create(tmp_path / "other").path / ".git"))
    assert History(find_checkout(worktree.path)).log()[0].subject == "On the side"


def test_without_a_repository_commits_or_git_the_answers_are_empty(history, tmp_path, monkeypatch):
    (tmp_path / "new").mkdir()
    assert History(find_checkout(tmp_path / "new")).log() == []
    Repo(tmp_path / "new").git("init", "-q")
    assert History(find_checkout(tmp_path / "new")).log() == []
    monkeypatch.setenv("PATH", "")
    assert (history.log(), history.file_at("HEAD", "README.md")) == ([], None)
