"""Telling what a person typed from what a client made up."""

from ember_core.text.clean import clean, clip
from ember_core.text.fence import TAG, without_blocks
from ember_core.text.secrets import redact

_MACHINE_OPENINGS = (
    "<task-notification", "<system-reminder", "[system notification", "<command-name", "<command-message",
    "<local-command-", "<bash-input", "<bash-stdout", "<environment_context", "<hook_prompt",
    "<session_context", "<user_instructions", "<subagent_notification", "<turn_aborted", "<state_snapshot",
    "<teammate-message", "[request interrupted by user",
)  # fmt: skip
_ADDED_BLOCKS = ("hook_context", TAG, "ide_opened_file", "ide_selection", "system-reminder")
_EDITOR_CONTEXT, _EDITOR_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_LONGEST_SECRET = 8192


def typed_text(prompt: str) -> str:
    """The user's own words in a prompt: empty if the client wrote it, and without injected context."""
    text = without_blocks(prompt, "hook_context").lstrip()
    if text[:40].lower().startswith(_MACHINE_OPENINGS):
        return ""
    if text.startswith(_EDITOR_CONTEXT):  # Codex's editor extension lists the open tabs first
        text = text.rpartition(_EDITOR_REQUEST)[2]
    for tag in _ADDED_BLOCKS:
        text = without_blocks(text, tag)
    return text.strip()


def captured(text: str, limit: int) -> str:
    """Text fit to store unasked: clean, redacted, and at most `limit` bytes.

    Redaction reads past the cut, so that half a secret is not left at the end.
    """
    return clip(redact(clean(text[: limit + _LONGEST_SECRET])).strip(), limit)
