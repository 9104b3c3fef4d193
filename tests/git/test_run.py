import os

import pytest

from ember_core.git.checkout import find_checkout
from ember_core.git.history import History
from ember_core.git.run import run_git
from support.repos import Repo


@pytest.mark.parametrize("entry", [".", ""])
def test_a_git_inside_the_repository_is_never_run(repo, monkeypatch, entry):
    repo.write("git", "#!/bin/sh\necho planted\n").chmod(0o755)
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    assert run_git(str(repo.path), "--version").startswith("git version")


def test_nothing_is_fetched_into_a_partial_clone(repo, tmp_path, ember, keyword_only, monkeypatch):
    lines = "".join(f"LINE_{number} = {number}\n" for number in range(40))
    repo.write("old.py", f"def retry_upload():\n    return 3\n{lines}")
    repo.write("CLAUDE.md", "- Uploads are retried by `retry_upload` in `old.py`.\n")
    repo.commit()
    (repo.path / "old.py").unlink()
    repo.write("new.py", f"def resend():\n    return 3\n{lines}")
    repo.commit("Rename the upload")
    repo.write("new.py", "def resend():\n    return 4\n")
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), tmp_path / "partial")
    partial = Repo(tmp_path / "partial")
    before = partial.git("count-objects", "-v")
    monkeypatch.chdir(partial.path)
    assert "Rename the upload" in [each.subject for each in History(find_checkout(partial.path)).log()]
    ember("code", "index")
    ember("code", "decisions", "upload")
    ember("import", "CLAUDE.md", "--approve")
    ember("dream")
    assert partial.git("count-objects", "-v") == before
