import shutil
import time

import pytest

from ember_core.git.checkout import Checkout
from ember_core.git.identity import origin
from ember_core.project.project import open_project
from ember_core.project.workspaces import all_workspaces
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


@pytest.mark.parametrize(
    "urls",
    [
        [
            "gh:team/shop",
            "github-work:team/shop.git",
            "https://www.github.com/Team/Shop.GIT/",
            "ssh://git@ssh.github.com:443/team/shop",
        ],
        [
            "git@ssh.dev.azure.com:v3/acme/My%20Shop/api",
            "https://dev@dev.azure.com/acme/My%20Shop/_git/api",
            "https://acme.visualstudio.com/DefaultCollection/My Shop/_git/api",
        ],
        ["ssh://git@code.example.com:7999/team/shop.git", "https://code.example.com/scm/team/shop.git"],
    ],
)
def test_a_remote_is_the_same_however_it_is_written(tmp_path, home, urls):
    (home / ".gitconfig").write_text('[url "git@github.com:"]\n\tinsteadOf = gh:\n')
    (home / ".ssh").mkdir()
    (home / ".ssh" / "config").write_text("Include work\nHost other\n  HostName other.example.com\n")
    (home / ".ssh" / "work").write_text("Host github-*  # two accounts\r\n  Hostname=github.com\r\n")
    found = []
    for number, url in enumerate([*urls, "other:team/shop"]):
        (repo := Repo.create(tmp_path / str(number))).git("remote", "add", "origin", url)
        found.append(workspace(repo))
    assert len(set(found[:-1])) == 1 and found[-1] != found[0]


def test_a_plain_folder_keeps_its_workspace_when_it_is_moved(tmp_path):
    (first := tmp_path / "notes").mkdir()
    if not origin(Checkout(str(first))):
        pytest.skip("This file system does not say when a folder was made.")
    before = workspace(first)
    moved = first.rename(tmp_path / "papers")
    assert workspace(moved) == before
    first.mkdir()
    assert workspace(first) != before
    moved.rmdir()
    (tmp_path / "next").mkdir()  # which is likely to get the same inode
    assert workspace(tmp_path / "next") != before


def test_a_worktree_that_is_removed_still_names_its_workspace(repo, tmp_path):
    tree = repo.worktree(tmp_path / "tree", "b")
    before = workspace(tree)
    repo.git("worktree", "remove", tree.path)
    with open_project(folder=tree.path / "src") as project:
        assert (project.workspace.id, project.checkout.root) == (before, str(repo.path))


def test_a_branchs_memories_follow_its_new_names(ember, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 600} +0000")  # as if all in one second
    repo.git("switch", "-qc", "first")
    ember("remember", "Carts are mocked.", "--branch")
    ember("edit", ember.json("remember", "Taxes are mocked.")["id"], "--branch")
    repo.git("branch", "-m", "team/second")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-m", "team/second", "third")
    repo.git("switch", "-qc", "first")
    assert ember.json("recall", "mocked") == []
    ember("remember", "Mail is mocked.", "--branch")
    repo.git("branch", "-m", "main", "trunk")
    repo.git("switch", "-q", "third")
    assert sorted(ember.contents("recall", "mocked")) == ["Carts are mocked.", "Taxes are mocked."]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_folder_that_is_gone_is_said_to_be_and_makes_nothing_stale(
    ember, repo, tmp_path, monkeypatch, replaced
):
    repo.write("limits.py", "MAX_CART = 20\n")
    ember("remember", "MAX_CART is 20.", "--file", "limits.py")
    key = workspace(repo)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(repo.path)
    if replaced:
        Repo.create(repo.path)
    assert f"{repo.path} (gone)" in ember("workspaces").stdout
    assert ember.json("detect", "--workspace", key)["gone"]
    assert ember.json("list", "--workspace", key)[0]["freshness"] == "unchecked"


def test_starting_an_agent_starts_no_workspace_until_it_is_used(ember, fire, project, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    fire.start(cwd=str(downloads))
    fire("SessionEnd", cwd=str(downloads))
    assert [each.name for each in all_workspaces(project.db)] == ["shop"]
    fire.prompt("What is in this folder?", cwd=str(downloads))
    assert sorted(each["name"] for each in ember.json("workspaces")) == ["downloads", "shop"]


def test_a_fork_does_not_inherit_the_workspace_of_a_deleted_clone(repo, tmp_path):
    found = []
    for owner in ("team", "stranger"):
        repo.git("clone", "-q", ".", clone := tmp_path / owner)
        Repo(clone).git("remote", "set-url", "origin", f"git@example.com:{owner}/shop")
        found.append(workspace(clone))
        shutil.rmtree(clone)
    assert found[0] != found[1]
