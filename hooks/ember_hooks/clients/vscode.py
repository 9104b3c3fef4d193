"""VS Code, built from its documentation. It has no hooks of Ember's, but runs Copilot's and Claude Code's."""

from __future__ import annotations

from ember_hooks.clients.copilot import CopilotCall
from ember_hooks.wire import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind


class VsCodeCall(Call):
    client = "vscode"
    tools: ClassVar[dict[str, ToolKind]] = {
        "read_file": "read",
        "grep_search": "search",
        "semantic_search": "search",
        "create_file": "edit",
        "replace_string_in_file": "edit",
        "insert_edit_into_file": "edit",
        "apply_patch": "patch",
        "run_in_terminal": "shell",
    }
    context_events = ("SessionStart", "SubagentStart", "PostToolUse")
    starts_after_compaction = False

    def hook_files(self) -> list[str]:
        """Where it runs both kinds, Copilot's are the ones that answer."""
        return [] if self.installed_for == "copilot" else CopilotCall(self.payload).hook_files()


CALL = VsCodeCall
