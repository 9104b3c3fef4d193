"""What a client sends to a hook and accepts back, as facts that are the same for every client.

`Call` speaks the protocol that most clients share. A module in `clients/` says where one differs.
"""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.settings.paths import read_text
from ember_core.text.clean import clean, clip, one_line
from ember_core.text.digest import digest
from ember_core.text.limits import MAX_HOOK_INPUT, MAX_NAME
from ember_core.text.prompts import request_text, typed_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO, ClassVar, Literal

    ToolKind = Literal["read", "search", "edit", "patch", "shell", "question", "plan", "ember", "other"]

MESSAGE_BYTES, LISTING_BYTES = 700, 9000
# Each client sets one of these for the commands that its agent runs, and a client that it starts inherits it.
AGENT_VARIABLES = (
    "CLAUDE_CODE_EXECPATH", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_AGENT_SESSION_ID", "OPENCODE",
    "CURSOR_AGENT", "EMBER_IN_AGENT",
)  # fmt: skip
_TAIL_BYTES = 2**19


def read_payload(stdin: BinaryIO) -> tuple[dict[str, Any], str]:
    """A hook's input, and its digest."""
    data = stdin.read(MAX_HOOK_INPUT + 1)
    if len(data) > MAX_HOOK_INPUT:
        raise EmberError(f"A hook's input was larger than {MAX_HOOK_INPUT // 2**20} MiB, and was skipped.")
    try:
        payload = quickjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff").strip())
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise EmberError("A hook's input was not a JSON object, and was skipped. Run `ember doctor`.")
    return payload, digest(data)


def text_of(value: object, depth: int = 4) -> str:
    """All the text in a value, which clients give as a string, a list of parts or an object."""
    if isinstance(value, str):
        return value
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return "\n".join(filter(None, (text_of(part, depth - 1) for part in parts))) if depth else ""


def json_file(path: str) -> object:
    """The value in one of a client's own files, or None."""
    try:
        return quickjson.loads((read_text(path) or "").strip())
    except (OSError, ValueError, RecursionError):
        return None


def last_lines(path: str | None, opening: str) -> Iterator[dict[str, Any]]:
    """The JSON lines near the end of a transcript that open in a certain way, the last first."""
    try:
        with open(path or "", "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().decode("utf-8", "replace").split("\n")
        yield from (
            quickjson.loads(line.strip()) for line in reversed(lines[:-1]) if line.startswith(opening)
        )
    except (OSError, ValueError, RecursionError):
        return


class Call:
    """One call of a hook: what it says, and the answer as it takes shape."""

    client = ""
    # The module of `ember_hooks` that handles each of the client's events.
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "session_start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "stop",
        "PreCompact": "pre_compact",
        "SessionEnd": "session_end",
    }
    tools: ClassVar[dict[str, ToolKind]] = {}
    own_variable = ""  # the one of AGENT_VARIABLES that this client gives to its hooks too
    context_events: tuple[str, ...] = ()  # if it takes context from only some; the rest is held for the next
    starts_after_compaction = True  # whether it fires its start event again then

    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.digest = ""
        self.installed_for = self.client  # another, where this client runs that one's hooks
        self.context = ""  # for the model
        self.messages: list[str] = []  # for the user
        self.problems: list[str] = []  # for the user, once a session
        self.is_listing = False  # whether the messages answer a command, and so each keep their lines
        self.was_handled = self.wants_worker = False

    def text(self, field: str) -> str:
        """A field of the payload, or nothing if it is missing or not text."""
        value = self.payload.get(field)
        return value if isinstance(value, str) else ""

    def name(self, field: str) -> str:
        return one_line(self.text(field).encode("utf-8", "replace").decode(), MAX_NAME)

    def is_ours(self, module: str) -> bool:
        """Whether this is that module's event, in a conversation that Ember should take part in."""
        return self.events.get(self.text("hook_event_name")) == module and bool(self.session_id)

    def stand_in(self) -> str:
        """The name of another client, if that is who runs this one's hook."""
        return ""

    def hook_files(self) -> list[str]:
        """Where Ember's hooks for this client would be. Only a client that runs another's hooks has to say."""
        return []

    def comes_twice(self) -> bool:
        """Whether this is another client's hook, run by one that gets the same event through a hook of its own."""
        if self.installed_for == self.client:
            return False
        return any("ember_hooks." in (read_text(path) or "") for path in self.hook_files())

    # The session

    @property
    def session_id(self) -> str:
        return self.name("session_id")

    @property
    def subagent(self) -> str:
        """The id of the subagent that this call is about; empty for the main conversation."""
        return self.name("agent_id")

    @property
    def transcript(self) -> str | None:
        return (
            self.text("transcript_path")[:4096].replace("\0", "").encode("utf-8", "replace").decode() or None
        )

    @property
    def cwd(self) -> str:
        return self.text("cwd").replace("\0", "") or os.getcwd()

    def folder(self) -> str:
        """The project's folder."""
        return self.cwd

    @property
    def source(self) -> str:
        """Why a session starts: startup, resume, clear, compact or fork."""
        return source if (source := self.name("source")) not in ("", "new") else "startup"

    @property
    def drops_briefing(self) -> bool:
        """Whether the client will ignore this start's context, so that the next prompt has to give it."""
        return False

    @property
    def compacts(self) -> bool:
        """Whether a compaction really follows this event."""
        return True

    # Who says what

    @property
    def prompt(self) -> str:
        """What the agent is asked to do, by a person, a program or an accepted plan."""
        return request_text(self.text("prompt"))

    @property
    def typed(self) -> str:
        """The prompt if it is a person's own words, else nothing."""
        return typed_text(self.text("prompt")) if self.by_person else ""

    @property
    def by_person(self) -> bool:
        """Whether a person writes the prompts, headless or not: no program built on an SDK, and no agent."""
        outer_agent = any(name in os.environ for name in AGENT_VARIABLES if name != self.own_variable)
        return not (self.subagent or outer_agent)

    def is_attended(self) -> bool:
        """Whether that person is known to sit at the client. Only then can a prompt approve something."""
        return False

    @property
    def last_reply(self) -> str:
        """The agent's final answer in the turn that ends."""
        return self.text("last_assistant_message")

    # The tool that has just run. Handlers read these through `tool_use.ToolUse`.

    @property
    def tool_name(self) -> str:
        return self.text("tool_name")

    @property
    def tool_input(self) -> dict[str, Any]:
        given = self.payload.get("tool_input")
        return given if isinstance(given, dict) else {}

    @property
    def tool_ran(self) -> bool:
        """False if the tool was refused or interrupted."""
        return True

    def tool_result(self) -> tuple[str, int | None]:
        """What the tool printed, and its exit code: 0 or 1 if it is no command, None if the client does not say."""
        return text_of(self.payload.get("tool_response")), None

    def tool_answers(self) -> list[tuple[str, str]]:
        """Each question that the tool put to the user, with their answer."""
        return []

    # The answer

    @property
    def takes_context(self) -> bool:
        return not self.context_events or self.text("hook_event_name") in self.context_events

    @property
    def shows_messages(self) -> bool:
        return True

    def output(self) -> dict[str, object]:
        output: dict[str, object] = {}
        if self.context:
            event = self.text("hook_event_name")
            output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": self.context}
        if self.messages:
            output["systemMessage"] = self.message
        return output

    @property
    def message(self) -> str:
        if self.is_listing:
            return clip(clean("Ember: " + "\n".join(self.messages)), LISTING_BYTES)
        return one_line("Ember: " + " ".join(self.messages), MESSAGE_BYTES)

    def reply(self) -> bytes:
        output = self.output()
        return quickjson.dumps(output).encode("utf-8", "replace") + b"\n" if output else b""
