import json

import pytest

from ember_core.project.project import open_project
from support.embedding_server import EmbeddingServer


@pytest.fixture
def server():
    running = EmbeddingServer()
    yield running
    running.close()


@pytest.fixture
def using(repo, home):
    """Sets the embedder, and opens the project with it."""
    opened = []

    def using(embedder, **options):
        lines = [f'embedder = "{embedder}"', "[embedding]"]
        lines += [f"{name} = {json.dumps(str(value))}" for name, value in options.items()]
        (home / "ember").mkdir(mode=0o700, exist_ok=True)
        (home / "ember" / "config.toml").write_text("\n".join(lines))
        opened.append(open_project())
        opened[-1].prepare_embedder(download=False)
        return opened[-1]

    yield using
    for project in opened:
        project.close()
