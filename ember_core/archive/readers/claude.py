"""Claude Code: one line for each content block. A command's result comes in a later line."""

import re
from pathlib import Path

from ember_core.archive.readers.base import Origin, Reader, Record, list_at, text_at, texts_at, value_at
from ember_core.archive.record import Draft
from ember_core.text.prompts import typed_text

_SHELLS = ("Bash", "PowerShell")
_MADE_BY_CLIENT = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\s*")
_NEVER_RAN = re.compile(
    r"<tool_use_error>|The user doesn't want|\[Request interrupted|Permission (?:to|for) "
)
_SLASH_NAME = re.compile(r"<command-name>(/?[\w:.-]+)</command-name>")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeReader(Reader):
    agent = "claude"

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if not (text_at(record, "sessionId") and text_at(record, "type") and "uuid" in record):
            return None
        stem = Path(path).stem  # a fork's first lines are copies, and may name the session it came from
        session = stem if _UUID.fullmatch(stem) else record["sessionId"]
        return Origin(session, text_at(record, "cwd"), by_machine=bool(record.get("isSidechain")))

    def read(self, record: Record) -> list[Draft]:
        kind, identity = record.get("type"), text_at(record, "uuid")
        if kind not in ("user", "assistant", "attachment") or any(map(record.get, _MADE_BY_CLIENT)):
            return []
        self.note_time(record)
        if kind == "assistant":
            return self._answer(record, identity)
        if kind == "attachment":
            return self._queued(value_at(record, "attachment"), identity)
        blocks = list_at(record, "message", "content")
        if results := [block for block in blocks if text_at(block, "type") == "tool_result"]:
            return [draft for result in results for draft in self._result(result)]
        if drafts := self._prompt(record, identity, "message", "content"):
            self.commands.clear()  # their results will never come
        return drafts

    def _prompt(self, record: object, identity: str, *where: str) -> list[Draft]:
        if text_at(record, "origin", "kind") not in ("", "human") or value_at(record, "isMeta"):
            return []
        return self.typed(identity, "\n".join(map(_as_typed, texts_at(record, *where))))

    def _queued(self, attachment: object, identity: str) -> list[Draft]:
        """What the user types while the agent is working."""
        queued = text_at(attachment, "type") == "queued_command"
        typed = queued and text_at(attachment, "commandMode") in ("", "prompt")
        return self._prompt(attachment, identity, "prompt") if typed else []

    def _answer(self, record: Record, identity: str) -> list[Draft]:
        if text_at(record, "message", "model") == "<synthetic>":
            return []
        for block in list_at(record, "message", "content"):
            if text_at(block, "type") == "tool_use" and text_at(block, "name") in _SHELLS:
                self.commands[text_at(block, "id")] = text_at(block, "input", "command")
        return self.said(identity, "\n".join(texts_at(record, "message", "content")))

    def _result(self, block: Record) -> list[Draft]:
        call = text_at(block, "tool_use_id")
        command = self.commands.pop(call, "")
        if not block.get("is_error"):
            return self.ran(call, command, 0, "")
        output = "\n".join(texts_at(block, "content"))
        if status := _EXIT.match(output):
            return self.ran(call, command, int(status[1]), output[status.end() :])
        return [] if _NEVER_RAN.match(output) else self.ran(call, command, 1, output)


def _as_typed(text: str) -> str:
    """A slash command is recorded as tags. With words after it, it is a prompt like any other."""
    name = text.startswith("<command-") and _SLASH_NAME.search(text)
    words = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"{name[1]} {words}" if name and words else typed_text(text)
