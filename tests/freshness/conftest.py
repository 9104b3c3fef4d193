import json
import os

import pytest

from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.judge import Judge
from ember_core.freshness.stored import validate
from ember_core.git.checkout import find_checkout
from ember_core.memory.record import Memory
from ember_core.memory.references import find_held
from ember_core.store.connection import open_store


class Claim:
    """A memory's text, anchored now. Each question about it is a request of its own, as from a new hook."""

    def __init__(self, db, root, text, files, **fields):
        self.db, self.root, self.text, self.fields = db, root, text, {"text": text, **fields}
        self._keep(Anchorer(find_checkout(root)).anchor(text, files))

    def _keep(self, anchors):
        validate(anchors)
        memory = Memory(key=1, title=None, content=self.text, anchors=anchors, details={}, commit_sha=None)
        [(_, held)] = find_held(Judge(self.db, find_checkout(self.root)).finder.prover, [memory])
        self.anchors, self.held = json.loads(json.dumps([anchors, held]))

    def verdict(self, root=None, **options):
        judge = Judge(self.db, find_checkout(root or self.root), **options)
        verdict = judge.verdict(self.anchors, self.held, **self.fields)
        judge.save()
        return verdict

    @property
    def state(self):
        return self.verdict().state

    @property
    def symbols(self):
        return [anchor.get("symbol") for anchor in self.anchors]

    def explained(self):
        return Judge(self.db, find_checkout(self.root)).explain(self.anchors, self.held, **self.fields)

    def confirm(self):
        self._keep(Anchorer(find_checkout(self.root)).reanchor(self.text, self.anchors))


@pytest.fixture
def db():
    opened = open_store(os.environ["EMBER_HOME"], hook=True)
    yield opened
    opened.close()


@pytest.fixture
def claim(db, repo):
    return lambda text, *files, root=repo.path, **fields: Claim(db, root, text, files, **fields)


@pytest.fixture
def edit(repo):
    """Replaces text that stands exactly once in a file."""

    def replace(path, old, new):
        text = (repo.path / path).read_text()
        assert text.count(old) == 1
        repo.write(path, text.replace(old, new))

    return replace
