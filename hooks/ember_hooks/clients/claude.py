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
    own_variable = "CLAUDECODE"

    def is_ours(self, module: str) -> bool:
        """Cursor runs Claude Code's hooks too."""
        return super().is_ours(module) and "cursor_version" not in self.payload

    def folder(self) -> str:
        """`cwd` follows the agent's `cd`, which counts only into a worktree."""
        project = os.environ.get("CLAUDE_PROJECT_DIR")
        if not project or project == self.cwd:
            return self.cwd
        here = find_checkout(self.cwd)
        return self.cwd if here.is_git and here.common_dir == find_checkout(project).common_dir else project

    @property
    def by_person(self) -> bool:
        return super().by_person and not is_sdk(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))

    def is_attended(self) -> bool:
        return self.by_person and os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _ATTENDED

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


CALL = ClaudeCall
