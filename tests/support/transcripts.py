"""Transcripts for tests: the real clients' samples, and Claude Code's written line by line."""

import json
import uuid
from pathlib import Path

from ember_core.archive.files import import_path
from ember_core.archive.read import turns_since
from ember_core.text.times import iso, now

_TESTS = Path(__file__).parents[1]
SAMPLES = {
    "claude": _TESTS / "samples" / "claude-code" / "transcript.jsonl",
    "codex": _TESTS / "samples" / "codex" / "transcript.jsonl",
    "gemini": _TESTS / "samples" / "gemini-cli" / "transcript.jsonl",
    "copilot": _TESTS / "samples" / "copilot" / "transcript.jsonl",
    "older codex": _TESTS / "archive" / "samples" / "codex-0.98.jsonl",
    "older gemini": _TESTS / "archive" / "samples" / "gemini-0.37.json",
}


class ClaudeTranscript:
    def __init__(self, folder, cwd="/home/dev/shop"):
        self.id, self.cwd = str(uuid.uuid4()), str(cwd)
        self.path = Path(folder) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def line(self, kind, content, at=None, **fields):
        known = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": self.cwd}
        message = {"role": kind, "content": content}
        return json.dumps({**known, "timestamp": iso(at or now()), "message": message, **fields}) + "\n"

    def append(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)
        return self

    def user(self, content, **fields):
        return self.append(self.line("user", content, **fields))

    def agent(self, text, **fields):
        return self.append(self.line("assistant", [{"type": "text", "text": text}], **fields))

    def tool(self, name, tool_input, output, failed=False, **fields):
        call = str(uuid.uuid4())
        self.append(
            self.line("assistant", [{"type": "tool_use", "id": call, "name": name, "input": tool_input}])
        )
        return self.user(
            [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}], **fields
        )

    def command(self, command, output="", code=0):
        return self.tool(
            "Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, bool(code)
        )


def archived(archive):
    """The role and text of every turn, in the order they were added."""
    return [(turn.role, turn.text) for turn in turns_since(archive, 0, limit=10**6)]


def texts(archive):
    return [text for _, text in archived(archive)]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def load_rows(archive, *rows):
    """Import rows, each a dict or just its text."""
    rows = [{"text": row} if isinstance(row, str) else row for row in rows]
    return import_path(archive, write_rows(Path(archive.project.home).parent / "chat.jsonl", rows))
