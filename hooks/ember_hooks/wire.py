"""What the clients send to a hook, and what they accept back."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.git.checkout import find_checkout
from ember_core.text.clean import one_line
from ember_core.text.digest import digest
from ember_core.text.limits import MAX_HOOK_INPUT, MAX_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

EVENTS = {
    "session_start": ("SessionStart",),
    "prompt": ("UserPromptSubmit", "BeforeAgent"),
    "tool": ("PostToolUse", "PostToolUseFailure", "AfterTool"),
    "stop": ("Stop", "AfterAgent"),
    "pre_compact": ("PreCompact", "PreCompress"),
    "session_end": ("SessionEnd",),
}
MESSAGE_BYTES = 700


class Call:
    """One call of a hook: the payload, and the answer as it takes shape."""

    def __init__(self, client: str) -> None:
        self.client = client
        self.payload: dict[str, Any] = {}
        self.digest = ""
        self.context = ""  # for the model
        self.messages: list[str] = []  # for the user
        self.problems: list[str] = []  # for the user, once a session
        self.was_handled = self.wants_worker = False

    def read(self, stdin: BinaryIO) -> None:
        data = stdin.read(MAX_HOOK_INPUT + 1)
        if len(data) > MAX_HOOK_INPUT:
            raise EmberError(
                f"A hook's input was larger than {MAX_HOOK_INPUT // 2**20} MiB, and was skipped."
            )
        try:
            payload = quickjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff").strip())
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise EmberError("A hook's input was not a JSON object, and was skipped. Run `ember doctor`.")
        self.payload, self.digest = payload, digest(data)

    def text(self, field: str) -> str:
        """A field of the payload, or nothing if it is missing or not text."""
        value = self.payload.get(field)
        return value if isinstance(value, str) else ""

    def name(self, field: str) -> str:
        return one_line(self.text(field).encode("utf-8", "replace").decode(), MAX_NAME)

    @property
    def session_id(self) -> str:
        return self.name("session_id")

    @property
    def transcript(self) -> str | None:
        return self.text("transcript_path")[:4096].encode("utf-8", "replace").decode() or None

    @property
    def cwd(self) -> str:
        return self.text("cwd").replace("\0", "") or os.getcwd()

    def is_ours(self, event: str) -> bool:
        """Whether this is that event, from a conversation of a client that Ember has hooks for.

        Cursor and VS Code run Claude Code's hooks with payloads of their own, and Codex runs hooks for the
        agent that rewrites its own memory files.
        """
        is_foreign = "cursor_version" in self.payload or not self.session_id
        return (
            self.text("hook_event_name") in EVENTS[event] and not is_foreign and not self._is_codex_upkeep()
        )

    def _is_codex_upkeep(self) -> bool:
        if self.client != "codex" or self.transcript:
            return False
        folder, name = os.path.split(os.path.normpath(self.cwd))
        codex_home = os.environ.get("CODEX_HOME")
        is_home = os.path.basename(folder) == ".codex" or os.path.isfile(os.path.join(folder, "hooks.json"))
        return name == "memories" and (
            is_home or bool(codex_home and os.path.realpath(codex_home) == os.path.realpath(folder))
        )

    def folder(self) -> str:
        """The project's folder. Claude's `cwd` follows the agent's `cd`, which counts only into a worktree."""
        project = os.environ.get("CLAUDE_PROJECT_DIR") if self.client == "claude" else None
        if not project or project == self.cwd:
            return self.cwd
        here = find_checkout(self.cwd)
        return self.cwd if here.is_git and here.common_dir == find_checkout(project).common_dir else project

    def reply(self) -> bytes:
        output: dict[str, object] = {}
        if self.context:
            event = self.text("hook_event_name")
            output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": self.context}
        if self.messages:
            output["systemMessage"] = one_line("Ember: " + " ".join(self.messages), MESSAGE_BYTES)
        return quickjson.dumps(output).encode("utf-8", "replace") + b"\n" if output else b""
