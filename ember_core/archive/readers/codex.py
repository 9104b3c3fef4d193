"""Codex: completed items. Rollouts from before it wrote those have message events and shell calls instead."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ember_core.archive.readers.base import (
    MemoryFile,
    Notes,
    Origin,
    Pending,
    Reader,
    Record,
    Skipped,
    files_in,
    list_at,
    parsed,
    text_at,
    texts_at,
    value_at,
)
from ember_core.archive.record import Draft
from ember_core.text.prompts import is_sdk

_SHELLS = ("shell", "shell_command", "exec_command")
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,10})$", re.MULTILINE)
_FOLDERS = ("sessions", "archived_sessions")
_KEPT_OUTPUT = 20_000  # characters of a command that is still running
_KIND_OF_SECTION = {
    "user preferences": "preference",
    "reusable knowledge": "fact",
    "failures and how to do differently": "learning",
}
_APPLIES_TO = re.compile(r"^applies_to: *cwd=`?([^;`\n]+)", re.MULTILINE)
_CITATIONS = re.compile(r" ?\[Task \d+\]")


class CodexReader(Reader):
    agent = "codex"
    patterns = tuple(f"{folder}/**/rollout-*.jsonl{end}" for folder in _FOLDERS for end in ("", ".zst"))

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._running: dict[str, tuple[str, str, str]] = {}  # by process: the call's id, command and output

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        meta = value_at(record, "payload")
        if record.get("type") != "session_meta" or not text_at(meta, "id"):
            return None
        home = next((folder.parent for folder in Path(path).parents if folder.name in _FOLDERS), None)
        spawned = text_at(meta, "thread_source") == "subagent" or isinstance(value_at(meta, "source"), dict)
        writes_own_memory = bool(home and Path(text_at(meta, "cwd")) == home / "memories")
        older, parent = text_at(meta, "history_mode") != "paginated", text_at(meta, "forked_from_id")
        return Origin(
            text_at(meta, "id"),
            text_at(meta, "cwd"),
            by_machine=spawned or writes_own_memory,
            by_program=is_sdk(text_at(meta, "originator")),
            older=older,
            copied_from=cls._rollout(home, parent)
            if home and older and parent.replace("-", "").isalnum()
            else "",
        )

    @classmethod
    def _rollout(cls, home: Path, session: str) -> str:
        patterns = [pattern.replace("-*.", f"-*-{session}.") for pattern in cls.patterns]
        return next((str(path) for pattern in patterns for path in home.glob(pattern)), "")

    @classmethod
    def memory_files(
        cls, home: Path, known: set[str], sessions: Mapping[str, str], skipped: Skipped
    ) -> list[MemoryFile]:
        return [MemoryFile(path, "", is_followed=False) for path in files_in(home, "memories/MEMORY.md")]

    @classmethod
    def notes(cls, file: MemoryFile, text: str) -> Notes:
        """Codex keeps one file of task groups, each of which names its folder. Its task lists are left out."""
        from ember_core.exchange.markdown import Note, split_notes

        notes: Notes = defaultdict(list)
        line = 0
        for group in re.split(r"^(?=# Task Group:)", text, flags=re.MULTILINE):
            named = _APPLIES_TO.search(group)
            folder = os.path.expanduser(named[1].strip().replace("\0", "")) if named else ""
            notes[folder if os.path.isabs(folder) else None] += [
                Note(line + note.line, _CITATIONS.sub("", note.content), kind=kind)
                for note in split_notes(group)
                if (kind := _KIND_OF_SECTION.get(note.title.rpartition(" > ")[2].lower()))
            ]
            line += group.count("\n")
        return notes

    @property
    def settled(self) -> bool:
        return super().settled and not self._running

    def read(self, record: Record) -> list[Draft]:
        payload, line = value_at(record, "payload"), text_at(record, "type")
        if line not in ("event_msg", "response_item"):
            return []
        self.note_time(record)
        kind = text_at(payload, "type")
        if line == "response_item":
            return self._call(kind, payload)
        if self.origin.older:
            return self._event(kind, payload)
        return self._item(value_at(payload, "item")) if kind == "item_completed" else []

    def _item(self, item: object) -> list[Draft]:
        kind, identity = text_at(item, "type"), _identity(text_at(item, "id"))
        if kind in ("UserMessage", "AgentMessage"):
            text = "\n".join(texts_at(item, "content"))
            return self.prompted(identity, text) if kind == "UserMessage" else self.said(identity, text)
        if kind == "CommandExecution" and isinstance(code := value_at(item, "exit_code"), int):
            return self.ran(identity, _command_line(item), code, text_at(item, "aggregated_output"))
        self.used(f"mcp__{text_at(item, 'server')}__" if kind == "McpToolCall" else kind)
        return []

    def _event(self, kind: str, payload: object) -> list[Draft]:
        if kind == "user_message":
            self._running.clear()
            return self.prompted("", text_at(payload, "message"))
        server = text_at(payload, "invocation", "server")
        self.used(f"mcp__{server}__" if server else kind.removeprefix("mcp_"))
        return self.said("", text_at(payload, "message")) if kind == "agent_message" else []

    def _call(self, kind: str, payload: object) -> list[Draft]:
        """Newer rollouts have an item for each command, but none for a question."""
        identity, tool = text_at(payload, "call_id"), text_at(payload, "name")
        if kind == "function_call_output" and (call := self.pending.pop(identity, None)):
            return self._output(_identity(identity), call, text_at(payload, "output"))
        self.used(tool or kind)
        is_read = tool == "request_user_input" or (self.origin.older and tool in (*_SHELLS, "write_stdin"))
        if kind == "function_call" and is_read:
            arguments = parsed(text_at(payload, "arguments"))
            self.pending[identity] = Pending(tool, _command_line(arguments), arguments)
        return []

    def _output(self, identity: str, call: Pending, text: str) -> list[Draft]:
        if call.tool == "request_user_input":
            return self.answered(identity, _answers(call.arguments, parsed(text)))
        if isinstance(code := value_at(result := parsed(text), "metadata", "exit_code"), int):
            return self.ran(identity, call.command, code, text_at(result, "output"))
        # A command that outlasts its first wait goes on in the results of `write_stdin`.
        process = str(value_at(call.arguments, "session_id"))
        identity, command, earlier = self._running.pop(process, (identity, call.command, ""))
        head, _, output = text.partition("Output:\n")
        if status := _EXIT.search(head):
            return self.ran(identity, command, int(status[1]), earlier + output)
        if running := _RUNNING.search(head):
            self._running[running[1]] = (identity, command, (earlier + output)[-_KEPT_OUTPUT:])
        return []


def _identity(name: str) -> str:
    """A long id is random, and a fork repeats it. A short one, such as `item-3`, only counts."""
    return name if len(name) >= 20 else ""


def _answers(arguments: object, result: object) -> list[tuple[str, str]]:
    """Each question, with the choices and notes that the user gave."""
    found = []
    for question in list_at(arguments, "questions"):
        given = list_at(result, "answers", text_at(question, "id"), "answers")
        words = [each.removeprefix("user_note: ") for each in given if isinstance(each, str)]
        found.append((text_at(question, "question"), "\n".join(words)))
    return found


def _command_line(call: object) -> str:
    """What the agent wrote, without the `bash -lc` around it."""
    argv = [word for word in list_at(call, "command") if isinstance(word, str)]
    wrapped = len(argv) >= 3 and argv[-2] in ("-lc", "-c", "-Command") and "sh" in argv[0].lower()
    return argv[-1] if wrapped else " ".join(argv) or text_at(call, "command") or text_at(call, "cmd")
