"""Random sequences of commands in three projects, with what must hold checked after each step."""

import contextlib
import json
import os
import random
from pathlib import Path

import apsw
import pytest
from click.testing import CliRunner

from ember_core.archive.pauses import paused_spans
from ember_core.archive.store import open_archive
from ember_core.cli.main import cli
from ember_core.project.project import open_project
from ember_core.project.workspaces import is_trusted
from ember_core.text.times import now
from support.repos import Repo

pytestmark = pytest.mark.usefixtures("keyword_only")
# These three have each found a fault. EMBER_TEST_SEEDS=100 tries that many others too.
SEEDS, STEPS = sorted({17, 24, 27, *range(int(os.environ.get("EMBER_TEST_SEEDS", "0")))}), 60
WEIGHTS = {
    "save": 5, "edit": 2, "supersede": 2, "forget": 2, "approve": 1, "purge": 2, "note": 1, "pause": 2, "trust": 2,
    "undo": 4, "backup": 2, "restore": 2, "damage": 1, "export": 2, "import_": 2, "merge": 1,
}  # fmt: skip


class World:
    """Runs commands, and keeps the model: what the user has switched and purged."""

    def __init__(self, seed, folder, home):
        self.random, self.folder, self.home = random.Random(seed), folder, home
        self.repos = [Repo.create(folder / name).path for name in ("shop", "blog", "payroll")]
        self.paused, self.trusted = set(), set()
        self.words = {}  # by memory: a word that is only in its text, for each text that it has had
        self.purged, self.backups, self.exports = set(), [], []
        self.undoable = []  # (project, memories before, trust before), while nothing else has happened since
        self.count = 0

    def run(self, *args, codes=(0,)):
        with contextlib.chdir(self.here):
            result = CliRunner().invoke(cli, [*map(str, args), "--json"], catch_exceptions=False)
        assert result.exit_code in codes, result.output
        return None if result.exit_code else json.loads(result.stdout)

    def state(self, repo):
        with open_project(folder=repo) as project, open_archive(project) as archive:
            key = project.workspace.id
            withheld = any(end > now() + 1 for _, end in paused_spans(archive, key, str(repo)))
            return {
                "id": key,
                "paused": project.workspace.paused,
                "withheld": withheld,
                "trusted": is_trusted(project.db, key),
            }

    def project_of(self, repo):
        return {each for each in self.repos if self.state(each)["id"] == self.state(repo)["id"]}

    def memories(self):
        with contextlib.closing(apsw.Connection(str(self.home / "ember.db"))) as db:
            return {row[0]: row[1:] for row in db.execute("SELECT id, status, content, pinned FROM memories")}

    def new_text(self):
        self.count += 1
        word = f"zq{self.count:03}x"
        return word, f"Ledger {word} moved downstairs."

    def some(self, *statuses):
        # By text, since ids are random and a seed must always give the same steps.
        found = sorted(
            (row[1], key) for key, row in self.memories().items() if not statuses or row[0] in statuses
        )
        return self.random.choice(found)[1] if found else None

    def change(self, *args, codes=(0,)):
        before = (self.state(self.here)["id"], self.memories(), set(self.trusted))
        result = self.run(*args, codes=codes)
        if self.memories() != before[1]:
            self.undoable.append(before)
        elif result is not None:
            self.undoable = []
        return result

    def save(self):
        word, text = self.new_text()
        self.words[self.change("remember", text)["id"]] = [word]

    def edit(self):
        if memory := self.some():
            word, text = self.new_text()
            self.change("edit", memory, text, self.random.choice(["--pin", "--unpin"]))
            self.words.setdefault(memory, []).append(word)

    def supersede(self):
        if memory := self.some("active"):
            word, text = self.new_text()
            self.words[self.change("supersede", memory, text)["id"]] = [word]

    def forget(self):
        if memory := self.some("active"):
            self.change("forget", memory)

    def approve(self):
        if memory := self.some("pending", "superseded", "forgotten"):
            self.change("approve", memory)

    def note(self):
        if memory := self.some():
            self.run("archive", "add", f"We said: {self.memories()[memory][1]} Then lunch.")

    def purge(self):
        if memory := self.some():
            text, others = self.memories()[memory][1], self.memories()
            del others[memory]
            named = self.run("forget", memory, "--purge", "--yes")["memories"]
            assert self.memories() == others
            assert set(named) >= {key for key, row in others.items() if row[1] == text}
            # An import may have made a second memory of one of its texts, and that one is the user's to purge.
            is_only_copy = memory in self.words and not self.exports_were_imported
            self.purged |= {memory, *([text.split()[1]] if is_only_copy else [])}
            self.undoable = []

    exports_were_imported = False

    def pause(self):
        project, on = self.project_of(self.here), self.here not in self.paused
        self.run("pause" if on else "resume")
        self.paused = self.paused | project if on else self.paused - project

    def trust(self):
        project, on = self.project_of(self.here), self.here not in self.trusted
        self.undoable.append((self.state(self.here)["id"], self.memories(), set(self.trusted)))
        self.run("share", "--trust" if on else "--no-trust")
        self.trusted = self.trusted | project if on else self.trusted - project

    def undo(self):
        if self.undoable:
            key, memories, self.trusted = self.undoable.pop()
            self.here = next(repo for repo in self.repos if self.state(repo)["id"] == key)
            self.run("undo")
            now_stored = self.memories()
            assert {key: now_stored[key] for key in memories} == memories
            assert all(row[0] == "forgotten" for key, row in now_stored.items() if key not in memories)

    def backup(self):
        self.state(self.here)
        self.backups.append(
            (self.run("backup", self.folder / f"{len(self.backups)}.zip")["path"], self.memories())
        )

    def restore(self):
        if self.backups:
            path, memories = self.random.choice(self.backups)
            assert self.run("restore", path, "--yes")["warnings"] == []
            assert self.memories() == {key: row for key, row in memories.items() if key not in self.purged}
            self.undoable = []
            # A restore may end trust where the backup had merged more than the user has trusted, but never adds it.
            for repo in self.repos:
                if not self.project_of(repo) <= self.trusted:
                    self.trusted.discard(repo)

    def damage(self):
        if self.backups:
            for name in self.random.choice([["ember.db"], ["archive.db"], ["ember.db", "archive.db"]]):
                (self.home / name).write_bytes(self.random.choice([b"", b"\xff" * 5000]))
            self.restore()

    def export(self):
        self.exports.append(path := self.folder / f"{len(self.exports)}.jsonl")
        self.run("export", path, *self.random.choice([[], ["--all"]]))

    def import_(self):
        if self.exports:
            self.exports_were_imported = True
            self.change(
                "import",
                self.random.choice(self.exports),
                *self.random.choice([[], ["--approve"]]),
                codes=(0, 1),
            )

    def merge(self):
        other = self.random.choice(self.repos)
        both, source = self.project_of(self.here) | self.project_of(other), self.state(other)["id"]
        may = source != self.state(self.here)["id"] and (other in self.paused) == (self.here in self.paused)
        self.run("workspaces", "merge", source, "--yes", codes=(0 if may else 1,))
        if may:
            self.trusted -= set() if both <= self.trusted else both
            self.undoable = []

    def check(self):
        for repo in self.repos:
            state = self.state(repo)
            assert state["paused"] == state["withheld"] == (repo in self.paused), repo.name
            assert state["trusted"] == (repo in self.trusted), repo.name
        assert not self.purged.intersection(self.memories())
        files = [path for path in self.home.rglob("*") if path.is_file() and "backups" not in path.parts]
        stored = b"".join(map(Path.read_bytes, files))
        assert [word for word in self.purged if word.startswith("zq") and word.encode() in stored] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_switches_purges_and_undo_hold_through_any_sequence(seed, tmp_path, home):
    world = World(seed, tmp_path, home / "ember")
    world.here = world.repos[0]
    world.save()
    for name in world.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        world.here = world.random.choice(world.repos)
        print(name, world.here.name)  # shown if the test fails
        getattr(world, name)()
        world.check()
