"""A folder of local repositories that stands in for GitHub."""

from ember_core.code import github
from support.repos import Repo


def serve_as_github(monkeypatch, folder):
    """Make this process clone https://github.com/OWNER/REPO from `folder`/OWNER/REPO."""
    monkeypatch.setattr(github, "ORIGIN", folder.as_uri())


def publish(folder, name, files):
    """A repository called `name` (owner/repo) in the stand-in, with one commit of `files`."""
    repo = Repo.create(folder / name)
    for path, text in files.items():
        repo.write(path, text)
    repo.commit()
    return repo
