from pathlib import Path

import pytest

from ember_core.archive.store import open_archive
from ember_core.project.session import Session
from support.transcripts import ClaudeTranscript


@pytest.fixture
def archive(project):
    with open_archive(project) as opened:
        yield opened


@pytest.fixture
def live(project, tmp_path):
    """The transcript of a session that the hooks have seen."""
    transcript = ClaudeTranscript(tmp_path / "transcripts", project.checkout.root)
    session = Session(project, transcript.id, "claude", transcript=str(transcript.path))
    session.note("start", source="startup")
    session.save()
    return transcript


@pytest.fixture
def files_holding(home):
    """The files of the data folder in whose bytes a text occurs."""

    def search(text):
        files = [path for path in Path(home, "ember").rglob("*") if path.is_file()]
        return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]

    return search
