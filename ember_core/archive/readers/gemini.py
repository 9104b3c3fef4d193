"""Gemini CLI: a change log, in which a message is written again as it progresses.

Compression appends a summary as if the user had typed it, and repeats older messages under new ids.
A typed prompt is followed by a `$set` or an answer, and those copies by a `$patch`,
so a prompt is held back until one of those comes.
"""

import hashlib
import re
from pathlib import Path

from ember_core.archive.readers.base import Origin, Reader, Record, list_at, text_at, texts_at, value_at
from ember_core.archive.record import Draft
from ember_core.settings.paths import read_text
from ember_core.text.prompts import typed_text

_EXIT = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_FRAME = re.compile(
    r"^(?:</?untrusted_context>$|Output: (?:\(empty\))?|(?:Exit Code|Process Group PGID|Background PIDs): .*"
    r"|(?:Error|Signal): \(none\)$)",
    re.MULTILINE,
)


class GeminiReader(Reader):
    agent = "gemini"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._prompts: list[Draft] = []

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if not (text_at(record, "sessionId") and text_at(record, "projectHash")):
            return None
        folder = project_root(Path(path).parent.parent)
        return Origin(record["sessionId"], folder, by_machine=record.get("kind") == "subagent")

    @property
    def settled(self) -> bool:
        return not self._prompts

    def read(self, record: Record) -> list[Draft]:
        kind, identity = record.get("type"), text_at(record, "id")
        self.note_time(record)
        if value_at(record, "$patch", "removeIds"):
            self._prompts = []
        elif kind == "user":
            where = "displayContent" if record.get("displayContent") else "content"  # without @file contents
            self._prompts += self.typed(identity, "\n".join(map(typed_text, texts_at(record, where))))
        elif "$set" in record or (kind == "gemini" and isinstance(record.get("content"), str)):
            drafts, self._prompts = self._prompts, []
            drafts += self.said(identity, text_at(record, "content"))
            return drafts + [draft for call in list_at(record, "toolCalls") for draft in self._command(call)]
        return []

    def _command(self, call: object) -> list[Draft]:
        if text_at(call, "name") != "run_shell_command" or text_at(call, "status") not in (
            "success",
            "error",
        ):
            return []
        responses = [value_at(part, "functionResponse", "response") for part in list_at(call, "result")]
        output = "\n".join(text_at(each, "output") or text_at(each, "error") for each in responses)
        codes = _EXIT.findall(output)
        code = int(codes[-1]) if codes else int(text_at(call, "status") == "error")
        identity = text_at(call, "id") and f"{self.origin.session} {text_at(call, 'id')}"
        return self.ran(
            identity, text_at(call, "args", "command"), code, _FRAME.sub("", output) if code else ""
        )


def project_root(folder: Path) -> str:
    """The project that one of Gemini's per-project folders belongs to, if it says."""
    return (read_text(str(folder / ".project_root")) or "").strip()


def folder_name(root: str) -> str:
    """What older versions called a project's folder, where they did not record the project."""
    return hashlib.sha256(root.encode(errors="replace")).hexdigest()
