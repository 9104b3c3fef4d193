"""A second person, or a second machine: a clone with a store of its own."""

import contextlib
from pathlib import Path

from support.cli import Cli
from support.repos import Repo


class Machine(Cli):
    def __init__(self, folder, origin):
        origin.git("clone", "-q", ".", folder / "shop")
        self.repo, self.home = Repo(folder / "shop"), Path(folder, "ember")
        self.home.mkdir()
        (self.home / "config.toml").write_text('embedder = "none"\n')

    def __call__(self, *args, **options):
        with contextlib.chdir(self.repo.path):
            return super().__call__("--home", self.home, *args, **options)
