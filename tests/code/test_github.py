import os
from pathlib import Path

import pytest

from ember_core.code import github
from ember_core.code.github import list_repositories, load_repository, repository_folder
from ember_core.errors import EmberError
from support.github import publish, serve_as_github
from support.models import mock_program

URL = "https://github.com/acme/rocket"


@pytest.fixture(autouse=True)
def rocket(tmp_path, monkeypatch, keyword_only):
    serve_as_github(monkeypatch, tmp_path / "github")
    return publish(tmp_path / "github", "acme/rocket", {"launch.py": "def ignite():\n    pass\n"})


@pytest.fixture
def data(home):
    return str(home / "ember")


def test_a_repository_is_loaded_explored_and_removed(ember, data):
    assert ember.json("code", "index", URL)["repo"] == "acme/rocket"
    assert ember.json("code", "search", "ignite", "--repo", "acme/rocket")[0]["path"] == "launch.py"
    assert "no code index" in ember("code", "search", "ignite", code=1).stderr
    assert [each["url"] for each in ember.json("code", "repos")] == [URL]
    assert ember.json("code", "repos", "--remove", URL) == []
    assert not list(Path(data, "code").glob("*.db"))
    assert "not loaded" in ember("code", "map", "--repo", "acme/rocket", code=1).stderr


@pytest.mark.parametrize("url", [f"{URL}/", f"{URL}.git", f" {URL}\n", "https://GitHub.com/Acme/Rocket"])
def test_an_address_may_be_typed_in_its_usual_ways(data, url):
    assert load_repository(data, url) == "acme/rocket"


@pytest.mark.parametrize(
    "url",
    [
        "acme/rocket",
        "http://github.com/acme/rocket",
        "git@github.com:acme/rocket.git",
        "https://github.com.invalid/acme/rocket",
        "https://user:word@github.com/acme/rocket",
        "file:///acme/rocket",
        "https://github.com/acme",
        "https://github.com/acme/..",
        "https://github.com/acme/rocket?x=1",
        "https://github.com/acme/rocket/blob/main/launch.py",
        "https://github.com/acme/rocket/tree/--quiet",
        "https://github.com/acme/rocket/tree/a/../b",
        f"{URL}/tree/{'a' * 300}",
    ],
)
def test_any_other_address_is_refused_before_git_starts(data, url, monkeypatch):
    monkeypatch.setattr(github, "_clone", None)
    with pytest.raises(EmberError, match="Only a public GitHub repository"):
        load_repository(data, url)


def test_a_branch_is_cloned_shallow_and_without_submodules(data, rocket, tmp_path):
    rocket.git("switch", "-qc", "release/2")
    engine = publish(tmp_path / "github", "acme/engine", {"engine.py": "x = 1\n"})
    rocket.git("-c", "protocol.file.allow=always", "submodule", "add", engine.path, "engine")
    rocket.commit()
    rocket.git("switch", "-q", "main")
    folder = Path(repository_folder(data, load_repository(data, f"{URL}/tree/release/2")))
    assert list((folder / "engine").iterdir()) == []
    assert rocket.git("-C", folder, "rev-list", "--count", "HEAD") == "1"


def test_the_user_s_git_configuration_and_hooks_are_not_used(data, home, tmp_path, monkeypatch):
    mock_program(tmp_path / "hooks/post-checkout", f"open({str(tmp_path / 'ran')!r}, 'w')")
    rewriting = f'[url "{tmp_path.as_uri()}/nowhere"]\ninsteadOf = {github.ORIGIN}\n'
    (home / ".gitconfig").write_text(f"[core]\nhooksPath = {tmp_path / 'hooks'}\n{rewriting}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    assert load_repository(data, URL) == "acme/rocket"
    assert not (tmp_path / "ran").exists()


def test_loading_again_updates_and_a_failure_leaves_the_copy(data, rocket, monkeypatch):
    load_repository(data, URL)
    newer = rocket.commit()
    load_repository(data, URL)
    with pytest.raises(EmberError, match="Could not clone"):
        load_repository(data, f"{URL}/tree/missing")
    rocket.commit()
    monkeypatch.setattr(github, "MAX_CLONE_BYTES", 10)
    with pytest.raises(EmberError, match="larger than"):
        load_repository(data, URL)
    assert [each["commit"] for each in list_repositories(data)] == [newer]
    assert len(os.listdir(Path(data, "code/github"))) == 1


def test_a_clone_that_hangs_is_ended(data, tmp_path, monkeypatch):
    mock_program(tmp_path / "bin/git", "time.sleep(600)")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(github, "CLONE_SECONDS", 0.2)
    with pytest.raises(EmberError, match="did not arrive"):
        load_repository(data, URL)
    assert list_repositories(data) == []
