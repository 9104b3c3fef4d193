"""Gemini CLI: a change log, in which a message is written again as it progresses.

Compression appends a summary as if the user had typed it, and repeats older messages under new ids.
A typed prompt is followed by a `$set` or an answer, and those copies by a `$patch`,
so a prompt is held back until one of those comes.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ember_core.archive.readers.base import (
    MemoryFile,
    Origin,
    Reader,
    Record,
    Skipped,
    files_in,
    list_at,
    projects_in,
    text_at,
    texts_at,
    value_at,
)
from ember_core.archive.record import Draft
from ember_core.settings.instruction_files import gemini_project_root
from ember_core.text.prompts import request_text
from ember_core.text.tool_calls import gemini_answers, gemini_result, refusal_reason


class GeminiReader(Reader):
    agent = "gemini"
    patterns = ("tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json")

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._prompts: list[Draft] = []
        self._was_outside = False  # before those prompts

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if not (text_at(record, "sessionId") and text_at(record, "projectHash")):
            return None
        folder = gemini_project_root(str(Path(path).parent.parent))
        is_subagent = record.get("kind") == "subagent"
        return Origin(record["sessionId"], folder, by_machine=is_subagent, is_document="messages" in record)

    @classmethod
    def projects(cls, home: Path) -> Iterable[str]:
        return projects_in(home / "projects.json")

    @classmethod
    def find_folder(cls, path: str, known: Iterable[str]) -> str:
        """Older versions named a project's folder by a hash of its path."""
        name = Path(path).parent.parent.name
        return next(
            (each for each in known if hashlib.sha256(each.encode(errors="replace")).hexdigest() == name), ""
        )

    @classmethod
    def memory_files(
        cls, home: Path, known: set[str], sessions: Mapping[str, str], skipped: Skipped
    ) -> Iterator[MemoryFile]:
        for path in files_in(home, "tmp/*/memory/*.md"):
            yield MemoryFile(path, gemini_project_root(str(path.parent.parent)))

    @property
    def settled(self) -> bool:
        return super().settled and not self._prompts

    def finish(self) -> list[Draft]:
        drafts, self._prompts = self._prompts, []
        return drafts

    def read(self, record: Record) -> list[Draft]:
        if value_at(record, "$patch", "removeIds"):
            self.outside = self.outside or (bool(self.finish()) and self._was_outside)
            return []
        if "$set" not in record:
            return self._message(record)
        drafts = self.finish()
        for message in _snapshot(list_at(record, "$set", "messages")):
            drafts += self._message(message)
        return drafts + self.finish()

    def _message(self, record: Record) -> list[Draft]:
        kind, identity = record.get("type"), text_at(record, "id")
        self.note_time(record)
        if kind == "user":
            self._was_outside = self._was_outside if self._prompts else self.outside
            where = "displayContent" if record.get("displayContent") else "content"  # without @file contents
            self._prompts += self.prompted(identity, "\n".join(map(request_text, texts_at(record, where))))
        elif kind == "gemini" and isinstance(record.get("content"), str):
            drafts = [*self.finish(), *self.said(identity, text_at(record, "content"))]
            return drafts + [draft for call in list_at(record, "toolCalls") for draft in self._call(call)]
        return []

    def _call(self, call: object) -> list[Draft]:
        tool, status = text_at(call, "name"), text_at(call, "status")
        if status not in ("success", "error"):
            return []
        self.used(tool)
        responses = [value_at(part, "functionResponse", "response") for part in list_at(call, "result")]
        content = "\n".join(text_at(each, "output") or text_at(each, "error") for each in responses)
        identity = text_at(call, "id") and f"{self.origin.session} {text_at(call, 'id')}"
        if tool == "ask_user":
            return self.answered(identity, gemini_answers(value_at(call, "args"), content))
        if tool != "run_shell_command":
            return self.refused(identity, refusal_reason(tool, content)) if tool == "exit_plan_mode" else []
        output, code = gemini_result(content, failed=status == "error")
        return self.ran(identity, text_at(call, "args", "command"), code, output)


def _snapshot(messages: list[object]) -> list[Record]:
    """The messages of a snapshot, less a compression's summary and copies: those end with an answer in parts."""
    records = [each for each in messages if isinstance(each, dict)]
    copies = [
        at for at, each in enumerate(records, 1) if each.get("type") == "gemini" and list_at(each, "content")
    ]
    return records[max(copies, default=0) :]
