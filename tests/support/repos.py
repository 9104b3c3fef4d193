"""Real git repositories for tests."""

import subprocess
from pathlib import Path


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path):
        repo = cls(path)
        repo.path.mkdir(parents=True)
        repo.git("init", "-q", "-b", "main")
        repo.write("README.md", f"# {repo.path.name}\n")
        repo.commit("Start")
        return repo

    def git(self, *args):
        command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *map(str, args)]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def worktree(self, path, branch):
        self.git("worktree", "add", "-q", "-b", branch, path)
        return Repo(path)
