"""Gemini CLI."""

from __future__ import annotations

import os

from ember_hooks.wire import Call, json_file, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind


class GeminiCall(Call):
    client = "gemini"
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "session_start",
        "BeforeAgent": "prompt",
        "AfterTool": "tool",
        "AfterAgent": "stop",
        "PreCompress": "pre_compact",
        "SessionEnd": "session_end",
    }
    tools: ClassVar[dict[str, ToolKind]] = {
        "read_file": "read",
        "grep_search": "search",
        "search_file_content": "search",
        "glob": "search",
        "write_file": "edit",
        "replace": "edit",
        "run_shell_command": "shell",
        "ask_user": "question",
        "exit_plan_mode": "plan",
    }
    starts_after_compaction = False

    @property
    def drops_briefing(self) -> bool:
        return self.source == "clear"

    @property
    def compacts(self) -> bool:
        """With the trigger `auto`, the event fires before every request, compressing or not."""
        return self.text("trigger") == "manual"

    def is_attended(self) -> bool:
        """Only its interactive screen logs what is typed."""
        log = json_file(os.path.join(os.path.dirname(os.path.dirname(self.transcript or "")), "logs.json"))
        own = (
            [each for each in log if isinstance(each, dict)]
            if self.transcript and isinstance(log, list)
            else []
        )
        typed = [
            text_of(each.get("message")).strip() for each in own if each.get("sessionId") == self.session_id
        ]
        return self.by_person and typed[-1:] == [self.prompt]

    @property
    def last_reply(self) -> str:
        return self.text("prompt_response")

    def tool_result(self) -> tuple[str, int | None]:
        from ember_core.text.tool_calls import gemini_result

        response = self.payload.get("tool_response")
        if not isinstance(response, dict):
            return text_of(response), 0
        return gemini_result(text_of(response.get("llmContent")), failed=bool(response.get("error")))

    def tool_answers(self) -> list[tuple[str, str]]:
        from ember_core.text.tool_calls import gemini_answers

        return gemini_answers(self.tool_input, self.tool_result()[0])


CALL = GeminiCall
