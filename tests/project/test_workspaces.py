import shutil

import pytest

from ember_core.project.project import open_project
from support.repos import Repo

pytestmark = pytest.mark.usefixtures("keyword_only")


def workspace(folder, name=None):
    with open_project(folder=getattr(folder, "path", folder), workspace=name) as project:
        return project.workspace.id


def test_repositories_with_like_names_stay_apart(tmp_path):
    repos = [Repo.create(tmp_path / name) for name in ("work/app", "personal/app", "a-b", "a/b")]
    assert len({workspace(repo) for repo in repos}) == 4


def test_worktrees_subfolders_links_and_clones_are_one_workspace(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    repo.git("clone", "-q", ".", tmp_path / "clone")
    places = [
        repo,
        repo.worktree(tmp_path / "tree", "b"),
        repo.write("src/a.py", "").parent,
        tmp_path / "link",
        tmp_path / "clone",
    ]
    assert len({workspace(place) for place in places}) == 1


def test_a_move_and_a_remote_added_later_keep_the_workspace(tmp_path):
    repo = Repo.create(tmp_path / "first")
    before = workspace(repo)
    moved = Repo(repo.path.rename(tmp_path / "second"))
    assert workspace(moved) == before
    moved.git("remote", "add", "origin", "git@example.com:team/shop.git")
    assert workspace(moved) == before


def test_ssh_and_https_clones_are_one_workspace(tmp_path):
    repos = [Repo.create(tmp_path / name) for name in ("a", "b", "c")]
    urls = [
        "git@example.com:Team/shop.git",
        "https://dev:pw@example.com/team/shop/",
        "ssh://git@example.com:22/team/shop",
    ]
    for repo, url in zip(repos, urls, strict=True):
        repo.git("remote", "add", "origin", url)
    assert len({workspace(repo) for repo in repos}) == 1


def test_a_new_repository_at_an_old_path_is_a_new_workspace(tmp_path):
    before = workspace(Repo.create(tmp_path / "app"))
    shutil.rmtree(tmp_path / "app")
    (repo := Repo(tmp_path / "app")).path.mkdir()
    repo.git("init", "-q")
    repo.commit("Something else")
    assert workspace(repo) != before


def test_a_folder_keeps_its_workspace_when_it_becomes_a_repository(tmp_path):
    (repo := Repo(tmp_path / "plain")).path.mkdir()
    before = workspace(repo)
    repo.git("init", "-q")
    assert workspace(repo) == before


def test_a_workspace_can_be_named_from_anywhere(ember, repo, tmp_path, monkeypatch):
    ember("remember", "Shop fact.")
    monkeypatch.chdir(tmp_path)
    assert ember.contents("list") == []
    assert (
        ember.contents("list", "--workspace", "Shop")
        == ember.contents("--workspace", "shop", "list")
        == ["Shop fact."]
    )
    monkeypatch.setenv("EMBER_WORKSPACE", "shop")
    assert ember.json("detect")["root"] == str(repo.path)


def test_two_workspaces_can_be_merged(ember):
    ember("remember", "Here.")
    ember("remember", "There.", "--workspace", "other")
    assert "Nothing was changed" in ember("workspaces", "merge", "other", code=1).stderr
    ember("workspaces", "merge", "other", "--yes")
    assert ember.contents("list") == ember.contents("list", "--workspace", "other") == ["There.", "Here."]
    assert [(each["name"], each["active"]) for each in ember.json("workspaces")] == [("shop", 2)]


def test_a_shallow_clone_in_the_place_of_a_deleted_one_keeps_its_workspace(repo, tmp_path):
    repo.commit()
    found = set()
    for options in ([], ["--depth", "1"]):
        repo.git("clone", "-q", *options, repo.path.as_uri(), clone := tmp_path / "clone")
        found.add(workspace(clone))
        shutil.rmtree(clone)
    assert len(found) == 1


def test_a_name_keeps_its_meaning_when_a_repository_is_called_so_too(repo):
    named = workspace(repo, "shop")
    assert workspace(repo) != named == workspace(repo, "Shop")
