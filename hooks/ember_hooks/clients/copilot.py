"""Copilot CLI. Its own hooks get camel-case fields and no event name; those of Claude Code get a mixture."""

from __future__ import annotations

import os
import time

from ember_core import quickjson
from ember_core.text.times import now
from ember_core.text.tool_calls import copilot_answers, copilot_result, copilot_tool, never_ran
from ember_hooks.wire import Call, json_file, last_lines, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

    from ember_hooks.wire import ToolKind

_JUST_TYPED, _WRITTEN_WITHIN = 60, 1.5  # seconds
_FIELDS = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "parentAgentId": "parent_agent_id",
    "transcriptPath": "transcript_path",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_result",
}


class CopilotCall(Call):
    client = "copilot"
    tools: ClassVar[dict[str, ToolKind]] = {
        **dict.fromkeys(("view", "Read"), "read"),
        **dict.fromkeys(("grep", "rg", "glob", "Grep", "Glob"), "search"),
        **dict.fromkeys(("edit", "create", "Edit", "Write"), "edit"),
        **dict.fromkeys(("bash", "powershell", "Bash"), "shell"),
        **dict.fromkeys(("ask_user", "AskUserQuestion"), "question"),
        "apply_patch": "patch",
    }
    starts_after_compaction = False

    def __init__(self, payload: dict[str, Any]) -> None:
        super().__init__({_FIELDS.get(name, name): value for name, value in payload.items()})

    def stand_in(self) -> str:
        """VS Code runs the hooks in Copilot's folder too."""
        return "vscode" if "hook_event_name" in self.payload and "COPILOT_CLI" not in os.environ else ""

    def hook_files(self) -> list[str]:
        return [
            os.path.join(folder, "hooks", "ember.json") for folder in (_home(), f"{self.folder()}/.github")
        ]

    def is_ours(self, module: str) -> bool:
        return bool(self.session_id) and not (module == "stop" and self.subagent)

    @property
    def session_id(self) -> str:
        return self.name("parent_agent_id") or self.name("session_id")

    def is_attended(self) -> bool:
        """Only its interactive screen keeps a history of what is typed, the newest first."""
        path = os.path.join(_home(), "command-history-state.json")
        history = json_file(path)
        typed = history.get("commandHistory") if isinstance(history, dict) else None
        is_last = isinstance(typed, list) and text_of(typed[:1]).strip() == self.prompt
        return self.by_person and is_last and now() - os.path.getmtime(path) < _JUST_TYPED

    @property
    def last_reply(self) -> str:
        """Only the transcript has it, and Copilot may write that a moment after it has started this hook."""
        deadline = time.monotonic() + _WRITTEN_WITHIN
        while self.transcript and not self._has_noted_the_stop() and time.monotonic() < deadline:
            time.sleep(0.02)
        for line in last_lines(self.transcript, '{"type":"assistant.message"'):
            if "agentId" not in line and isinstance(line.get("data"), dict):
                return text_of(line["data"].get("content"))
        return ""

    def _has_noted_the_stop(self) -> bool:
        for line in last_lines(self.transcript, '{"type":"hook.start"'):
            return isinstance(line.get("data"), dict) and line["data"].get("hookType") == "agentStop"
        return False

    @property
    def tool_name(self) -> str:
        return copilot_tool(self.text("tool_name"))

    @property
    def tool_input(self) -> dict[str, Any]:
        given = self.payload.get("tool_input")  # a patch is plain text
        return given if isinstance(given, dict) else {"input": given}

    @property
    def tool_ran(self) -> bool:
        return not never_ran(self.text("error"))

    def tool_result(self) -> tuple[str, int | None]:
        result = self.payload.get("tool_result")
        if not isinstance(result, dict):
            return self.text("error"), 1
        return copilot_result(text_of(result.get("textResultForLlm") or result.get("text_result_for_llm")))

    def tool_answers(self) -> list[tuple[str, str]]:
        return copilot_answers(self.tool_input, self.tool_result()[0])

    def reply(self) -> bytes:
        """A line of progress is all that it shows the user."""
        lines = [
            self.messages and {"type": "progress", "message": self.message},
            self.context and {"additionalContext": self.context},
        ]
        return "".join(quickjson.dumps(line) + "\n" for line in lines if line).encode("utf-8", "replace")


def _home() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


CALL = CopilotCall
