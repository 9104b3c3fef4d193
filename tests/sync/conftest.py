import pytest

from support.machines import Machine
from support.repos import Repo


@pytest.fixture
def remote(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    return Repo(tmp_path / "remote.git")


@pytest.fixture
def machines(repo, remote, tmp_path, monkeypatch):
    """Three homes, each with its own clone of one project. No worker syncs behind a test's back."""
    monkeypatch.setattr("ember_core.sync.run.start_worker", lambda home: None)
    made = [Machine(tmp_path / name, repo) for name in "abc"]
    for machine in made:
        machine.repo.git("config", "remote.origin.url", "git@example.com:team/shop.git")
        machine("sync", remote.path)
    return made
