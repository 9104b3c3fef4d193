"""Claude Code."""

from __future__ import annotations

import os

from ember_core.git.checkout import find_checkout
from ember_core.text.prompts import is_sdk
from ember_hooks.wire import Call, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind

_ATTENDED = ("cli", "claude-vscode", "claude-desktop")


class ClaudeCall(Call):
    client = "claude"
    tools: ClassVar[dict[str, ToolKind]] = {
        "Read": "read",
        "Grep": "search",
        "Glob": "search",
        "Edit": "edit",
        "MultiEdit": "edit",
        "Write": "edit",
        "NotebookEdit": "edit",
        "Bash": "shell",
        "PowerShell": "shell",
        "AskUserQuestion": "question",
        "ExitPlanMode": "plan",
    }

    def stand_in(self) -> str:
        if "cursor_version" in self.payload:
            return "cursor"
        if "timestamp" not in self.payload or os.environ.get("CLAUDE_CODE_SESSION_ID") == self.session_id:
            return ""
        return "copilot" if "COPILOT_CLI" in os.environ else "vscode"

    def folder(self) -> str:
        """`cwd` follows the agent's `cd`, which counts only into a worktree."""
        project = os.environ.get("CLAUDE_PROJECT_DIR")
        if not project or project == self.cwd:
            return self.cwd
        here = find_checkout(self.cwd)
        return self.cwd if here.is_git and here.common_dir == find_checkout(project).common_dir else project

    @property
    def by_person(self) -> bool:
        return self.is_attended() or (super().by_person and not is_sdk(_entry_point()))

    def is_attended(self) -> bool:
        is_unattended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
        return _entry_point() in _ATTENDED and not (is_unattended or self.subagent)

    @property
    def tool_ran(self) -> bool:
        from ember_core.text.tool_calls import never_ran

        return not never_ran(self.text("error"))

    def tool_result(self) -> tuple[str, int | None]:
        if self.text("hook_event_name") == "PostToolUseFailure":
            from ember_core.text.tool_calls import claude_failure

            return claude_failure(self.text("error"))
        response = self.payload.get("tool_response")
        if isinstance(response, dict) and "stdout" in response:
            response = [response["stdout"], response.get("stderr")]
        return text_of(response), 0

    def tool_answers(self) -> list[tuple[str, str]]:
        from ember_core.text.tool_calls import claude_answers

        return claude_answers(self.payload.get("tool_response"))


def _entry_point() -> str:
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")


CALL = ClaudeCall
