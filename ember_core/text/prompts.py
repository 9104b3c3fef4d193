"""Telling what a person typed from what a client made up."""

from ember_core.text.clean import clean, clip
from ember_core.text.fence import TAG, without_blocks
from ember_core.text.secrets import redact

_MACHINE_OPENINGS = (
    "<task-notification", "<system-reminder", "[system notification", "<command-name", "<command-message",
    "<local-command-", "<bash-input", "<bash-stdout", "<environment_context", "<hook_prompt",
    "<session_context", "<user_instructions", "<subagent_notification", "<turn_aborted", "<state_snapshot",
    "<teammate-message", "<cross-session-message", "<channel ", "<scheduled-task", "<system_notification",
    "[request interrupted by user", "stop hook feedback:", "this session is being continued from a previous",
)  # fmt: skip
_PLAN_OPENING = "Implement the following plan:\n"
_ADDED_BLOCKS = (
    "hook_context", TAG, "ide_opened_file", "ide_selection", "system-reminder", "system_reminder",
    "system_instruction", "system-instruction",
)  # fmt: skip
# Codex's editor extension and desktop app list open tabs and attachments first.
_WRAPPERS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_WRAPPED_REQUEST = "\n## My request"
_LONGEST_SECRET = 8192


def request_text(prompt: str) -> str:
    """What a prompt asks for, without injected context: empty if the client or another agent wrote it."""
    text = prompt
    for tag in _ADDED_BLOCKS if "<" in text else ():
        text = without_blocks(text, tag)
    text = text.strip()
    if text.startswith(_WRAPPERS):
        text = text.partition(_WRAPPED_REQUEST)[2].partition(":")[2].strip()
    return "" if text[:60].lower().startswith(_MACHINE_OPENINGS) else text


def is_plan(request: str) -> bool:
    """Whether a request is a plan that the agent wrote, and the client pasted in once it was accepted."""
    return request.startswith(_PLAN_OPENING)


def typed_text(prompt: str) -> str:
    """The user's own words in a prompt."""
    text = request_text(prompt)
    return "" if is_plan(text) else text


def is_sdk(entry_point: str) -> bool:
    """Whether a client was started by a program built on its SDK. `sdk-cli` is a person's `claude -p`."""
    return "sdk" in entry_point and entry_point != "sdk-cli"


def captured(text: str, limit: int) -> str:
    """Text fit to store unasked: clean, redacted, and at most `limit` bytes.

    Redaction reads past the cut, so that half a secret is not left at the end.
    """
    return clip(redact(clean(text[: limit + _LONGEST_SECRET])).strip(), limit)
