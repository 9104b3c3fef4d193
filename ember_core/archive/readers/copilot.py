"""Copilot CLI: a log of events, with its subagents' among them."""

from ember_core.archive.readers.base import Origin, Pending, Reader, Record, text_at, value_at
from ember_core.archive.record import Draft
from ember_core.text.tool_calls import (
    copilot_answers,
    copilot_result,
    copilot_tool,
    never_ran,
    refusal_reason,
)

_SHELLS = ("bash", "powershell")
_HOOK_OUTPUT = '" succeeded. Additional guidance from postToolUse hooks:'


class CopilotReader(Reader):
    agent = "copilot"
    patterns = ("session-state/*/events.jsonl",)

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if record.get("type") != "session.start" or not (session := text_at(record, "data", "sessionId")):
            return None
        is_spawned = bool(value_at(record, "data", "detachedFromSpawningParentSessionId"))
        return Origin(session, text_at(record, "data", "context", "cwd"), by_machine=is_spawned)

    def read(self, record: Record) -> list[Draft]:
        kind, data, identity = record.get("type"), record.get("data"), text_at(record, "id")
        tool = copilot_tool(text_at(data, "toolName"))
        if record.get("agentId"):  # a subagent's, of which only what it read reaches its parent
            self.used(tool, text_at(data, "arguments", "command"))
            return []
        self.note_time(record)
        if kind == "user.message":
            is_made_up = text_at(data, "source") not in ("", "user") or value_at(
                data, "isAutopilotContinuation"
            )
            return [] if is_made_up else self.prompted(identity, text_at(data, "content"))
        if kind == "assistant.message":
            return self.said(identity, text_at(data, "content"))
        if kind == "tool.execution_start":
            command = text_at(data, "arguments", "command") if tool in _SHELLS else ""
            self.pending[text_at(data, "toolCallId")] = Pending(tool, command, value_at(data, "arguments"))
        elif kind == "tool.execution_complete" and (
            call := self.pending.pop(text_at(data, "toolCallId"), None)
        ):
            return self._result(identity, call, data)
        return []

    def _result(self, identity: str, call: Pending, data: object) -> list[Draft]:
        if never_ran(error := text_at(data, "error", "message")):
            return self.refused(identity, refusal_reason(call.tool, error))
        self.used(call.tool)
        content = text_at(data, "result", "content").partition(f'\n\nTool "{call.tool}{_HOOK_OUTPUT}')[0]
        if call.tool == "ask_user":
            return self.answered(identity, copilot_answers(call.arguments, content))
        output, code = (error, 1) if error else copilot_result(content)
        return [] if code is None else self.ran(identity, call.command, code, output)
