"""What each release stored opens, whole, in this one. Never change or replace a fixture; add the next."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from ember_core import __version__

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(params=sorted(FIXTURES.glob("*.zip")), ids=lambda path: path.stem)
def release(request, repo, tmp_path):
    """The release's files, with a clone of the repository that they were written in."""
    zipfile.ZipFile(request.param).extractall(folder := tmp_path / "release")
    shutil.copy(request.param, folder / "backup.zip")
    shutil.copytree(folder / "repo", repo.path, dirs_exist_ok=True)
    repo.git("remote", "add", "origin", "https://example.com/team/shop.git")
    return folder


def assert_whole(ember, release):
    now = [json.loads(line) for line in ember("export").stdout.splitlines()]
    then = [json.loads(line) for line in (release / "export.jsonl").read_text(encoding="utf-8").splitlines()]
    assert len(now) == len(then)
    for old, new in zip(then, now, strict=True):
        assert {**old, "workspace": None}.items() <= {**new, "workspace": None}.items()
    assert {each["freshness"] for each in ember.json("list", "--status", "all")} == {"fresh", "unanchored"}
    assert ember.contents("recall", "how often is sending a file attempted?")[0].startswith("retry_upload")


def test_this_release_has_a_fixture():
    assert (FIXTURES / f"{__version__}.zip").exists(), "Run: uv run python tests/fixtures/make.py"


def test_its_data_folder_opens_whole(release, ember, home, repo):
    shutil.copytree(release, home / "ember")
    assert_whole(ember, release)
    sessions = json.loads((release / "archive.json").read_text(encoding="utf-8"))
    assert [(each["session"], each["turns"]) for each in ember.json("archive", "list")] == [
        (each["session"], each["turns"]) for each in sessions
    ]
    assert ember.json("config", "draft_days")["value"] == 36500
    assert ember.contents("undo") == ["Use npm."]
    assert ember.json("import", "-", input='{"content": "This was purged."}')["skipped"] == 1
    repo.write("upload.py", "def retry_upload(tries=5):\n    return tries\n")
    assert ember.json("refresh")["stale"] == 1


def test_it_can_be_restored_as_a_backup(release, ember):
    ember("restore", release / "backup.zip", "--yes")
    assert_whole(ember, release)


def test_its_export_and_shared_file_can_be_read(release, ember):
    assert [each["freshness"] for each in ember.json("refresh", "--check")] == ["fresh"]
    ember("import", release / "export.jsonl", "--approve")
    assert_whole(ember, release)


def test_its_sync_remote_can_be_read(release, ember, repo, tmp_path):
    if not (release / "sync.bundle").exists():
        pytest.skip("This release had no sync.")
    repo.git("clone", "-q", "--bare", release / "sync.bundle", tmp_path / "remote.git")
    ember("sync", tmp_path / "remote.git")
    assert {"retry_upload gives up after 3 tries.", "The timeout is 60 s."} <= set(ember.contents("list"))
