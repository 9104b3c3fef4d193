"""Every test runs in a throwaway home with a clean environment."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from ember_core.project.project import open_project
from support.cli import Cli
from support.hooks import Hooks
from support.repos import Repo

PASSED_ON = (
    "LANG",
    "HF_",
    "SSL_",
    "REQUESTS_CA",
    "CURL_CA",
    "TMPDIR",
    "SYSTEMROOT",
    "PYTEST_",
    "EMBER_TEST_",
)
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
TOOL_FOLDERS = [Path(tool).parent for tool in (sys.executable, shutil.which("git")) if tool]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The test's HOME. Ember's data folder is `ember` inside it; only the model cache is shared."""
    for name in list(os.environ):
        if not name.startswith(PASSED_ON) and not name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("EMBER_HOME", str(folder / "ember"))
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, TOOL_FOLDERS), os.defpath]))
    monkeypatch.chdir(tmp_path)
    yield folder
    shutil.rmtree(folder / "ember", ignore_errors=True)  # an encoder exits once its data folder is gone


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A git repository with one commit, which is also the working directory."""
    made = Repo.create(tmp_path / "shop")
    monkeypatch.chdir(made.path)
    return made


@pytest.fixture
def keyword_only(home):
    """Switches the embedder off, which spares a test the model."""
    (home / "ember").mkdir(mode=0o700, exist_ok=True)
    (home / "ember" / "config.toml").write_text('embedder = "none"\n')


@pytest.fixture
def project(repo, keyword_only):
    """The repository's project, searching by keyword."""
    with open_project() as opened:
        yield opened


@pytest.fixture
def embedded_project(repo):
    """The repository's project, with the real model."""
    with open_project() as opened:
        opened.prepare_embedder(download=True)
        assert opened.embedder, opened.keyword_only
        yield opened


@pytest.fixture
def ember(repo):
    """Runs `ember` commands in this process, in the repository."""
    return Cli()


@pytest.fixture
def fire(repo, home):
    """Runs the installed hook commands as real processes, in the repository."""
    return Hooks(home / "ember", repo.path)


@pytest.fixture
def web(project):
    """The page's API, served from a thread of this process."""
    from support.web import site_of  # slow to import

    with site_of(project) as client:
        yield client
