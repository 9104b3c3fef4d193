"""Cursor, built from its documentation: it cannot be run in tests."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.text.fence import fence
from ember_hooks.wire import Call, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind

_PASS_ON = "Cursor cannot show this notice from Ember to the user. Pass it on in a sentence."
_OWN_TOOLS = ("MCP:memory_", "MCP:archive_", "MCP:code_", "MCP:workspace_")  # it leaves the server's name out


class CursorCall(Call):
    client = "cursor"
    events: ClassVar[dict[str, str]] = {
        "sessionStart": "session_start",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "afterAgentResponse": "stop",
        "stop": "stop",  # only through Claude Code's hooks, which have no event with the reply
        "preCompact": "pre_compact",
        "sessionEnd": "session_end",
    }
    tools: ClassVar[dict[str, ToolKind]] = {
        "Read": "read",
        "Grep": "search",
        "Write": "edit",
        "Delete": "edit",
        "Shell": "shell",
    }
    context_events = ("sessionStart", "postToolUse")
    own_variable = "CURSOR_AGENT"
    starts_after_compaction = False

    def hook_files(self) -> list[str]:
        return [
            os.path.join(folder, ".cursor", "hooks.json")
            for folder in (os.path.expanduser("~"), self.folder())
        ]

    @property
    def session_id(self) -> str:
        return self.name("conversation_id") or self.name("session_id")

    @property
    def cwd(self) -> str:
        """Only a tool's event has one. The hook itself runs in Cursor's own folder."""
        return self.text("cwd").replace("\0", "") or self.folder()

    def folder(self) -> str:
        first_root = text_of(self.payload.get("workspace_roots")).partition("\n")[0].replace("\0", "")
        return os.environ.get("CURSOR_PROJECT_DIR") or first_root or os.getcwd()

    @property
    def shows_messages(self) -> bool:
        """Only through its model."""
        return self.takes_context

    @property
    def last_reply(self) -> str:
        return self.text("text")

    @property
    def tool_name(self) -> str:
        name = self.text("tool_name")
        return name.replace("MCP:", "mcp_ember_") if name.startswith(_OWN_TOOLS) else name

    @property
    def tool_ran(self) -> bool:
        return self.text("failure_type") != "permission_denied" and not self.payload.get("is_interrupt")

    def tool_result(self) -> tuple[str, int | None]:
        if self.text("hook_event_name") == "postToolUseFailure":
            return self.text("error_message"), 1
        try:
            result = quickjson.loads(self.text("tool_output"))
        except (ValueError, RecursionError):
            return self.text("tool_output"), None
        code = result.get("exitCode") if isinstance(result, dict) else None
        return text_of(result), code if isinstance(code, int) else None

    def output(self) -> dict[str, object]:
        if not self.takes_context:
            return {"continue": True} if self.text("hook_event_name") == "beforeSubmitPrompt" else {}
        notice = f"{_PASS_ON}\n{fence(self.message)}" if self.messages else ""
        context = "\n".join(filter(None, [self.context, notice]))
        return {"additional_context": context} if context else {}


CALL = CursorCall
