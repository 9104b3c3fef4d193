"""Codex: completed items. Rollouts from before it wrote those have message events and shell calls instead."""

import json
import re

from ember_core.archive.readers.base import Origin, Reader, Record, list_at, text_at, texts_at, value_at
from ember_core.archive.record import Draft

_SHELLS = ("shell", "shell_command", "exec_command")
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)


class CodexReader(Reader):
    agent = "codex"

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        meta = value_at(record, "payload")
        if record.get("type") != "session_meta" or not text_at(meta, "id"):
            return None
        spawned = text_at(meta, "thread_source") == "subagent" or isinstance(value_at(meta, "source"), dict)
        itemised = text_at(meta, "history_mode") == "paginated"
        return Origin(text_at(meta, "id"), text_at(meta, "cwd"), by_machine=spawned, older=not itemised)

    def read(self, record: Record) -> list[Draft]:
        payload = value_at(record, "payload")
        kind = (text_at(record, "type"), text_at(payload, "type"))
        if kind == ("event_msg", "item_completed") and not self.origin.older:
            self.note_time(record)
            return self._item(value_at(payload, "item"))
        if kind[0] in ("event_msg", "response_item") and self.origin.older:
            self.note_time(record)
            return self._event(kind[1], payload) if kind[0] == "event_msg" else self._call(kind[1], payload)
        return []

    def _item(self, item: object) -> list[Draft]:
        kind, identity = text_at(item, "type"), self._identity(text_at(item, "id"))
        if kind in ("UserMessage", "AgentMessage"):
            text = "\n".join(texts_at(item, "content"))
            return self.typed(identity, text) if kind == "UserMessage" else self.said(identity, text)
        if kind == "CommandExecution" and isinstance(code := value_at(item, "exit_code"), int):
            return self.ran(identity, _command_line(item), code, text_at(item, "aggregated_output"))
        return []

    def _identity(self, name: str) -> str:
        """A long id is random, and a fork repeats it. A short one, such as `item-3`, only counts."""
        return name if len(name) >= 20 else ""

    def _event(self, kind: str, payload: object) -> list[Draft]:
        if kind == "user_message":
            self.commands.clear()  # their results will never come
            return self.typed("", text_at(payload, "message"))
        return self.said("", text_at(payload, "message")) if kind == "agent_message" else []

    def _call(self, kind: str, payload: object) -> list[Draft]:
        call = text_at(payload, "call_id")
        if kind == "function_call" and text_at(payload, "name") in _SHELLS:
            self.commands[call] = _command_line(_parsed(text_at(payload, "arguments")))
        elif kind == "function_call_output" and (command := self.commands.pop(call, "")):
            output, identity = text_at(payload, "output"), self._identity(call)
            if isinstance(code := value_at(result := _parsed(output), "metadata", "exit_code"), int):
                return self.ran(identity, command, code, text_at(result, "output"))
            head, _, body = output.partition("Output:\n")
            if status := _EXIT.search(head):
                return self.ran(identity, command, int(status[1]), body)
        return []


def _command_line(call: object) -> str:
    """What the agent wrote, without the `bash -lc` around it."""
    argv = [word for word in list_at(call, "command") if isinstance(word, str)]
    wrapped = len(argv) >= 3 and argv[-2] in ("-lc", "-c", "-Command") and "sh" in argv[0].lower()
    return argv[-1] if wrapped else " ".join(argv) or text_at(call, "command") or text_at(call, "cmd")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
