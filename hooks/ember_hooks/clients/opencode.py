"""OpenCode. Ember's own plugin (`ember_installers/opencode.js`) writes these payloads."""

from __future__ import annotations

import os

from ember_hooks.wire import Call, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind


class OpenCodeCall(Call):
    client = "opencode"
    tools: ClassVar[dict[str, ToolKind]] = {
        "read": "read",
        "grep": "search",
        "glob": "search",
        "edit": "edit",
        "multiedit": "edit",
        "write": "edit",
        "apply_patch": "patch",
        "bash": "shell",
        "question": "question",
    }
    own_variable = "OPENCODE"

    @property
    def transcript(self) -> str:
        data = os.environ.get("XDG_DATA_HOME") or os.path.join(os.path.expanduser("~"), ".local", "share")
        return os.path.join(data, "opencode", f"opencode.db#{self.session_id}")

    def is_attended(self) -> bool:
        return self.by_person and self.payload.get("attended") is True

    def tool_result(self) -> tuple[str, int | None]:
        code = self.payload.get("exit_code", 0)  # null for a command that was stopped
        return text_of(self.payload.get("tool_response")), code if isinstance(code, int) else 1

    def tool_answers(self) -> list[tuple[str, str]]:
        from ember_core.text.tool_calls import opencode_answers

        return opencode_answers(self.tool_input, self.payload.get("answers"))


CALL = OpenCodeCall
