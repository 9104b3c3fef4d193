"""Noting a session's shell commands. This runs after each, so the pairing loads only when it may find something."""

from __future__ import annotations

from ember_core.text.prompts import captured
from ember_core.text.troubles import LINE, LOOK_BACK, cause_of, trouble

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Event, Session

COMMAND_BYTES = 600
RECENT_STEPS = 100


def note_command(session: Session, command: str, output: str, exit_code: int | None) -> None:
    """Note a command with the line that says what went wrong, and learn from it if it got past a failure."""
    said = captured(trouble(command, output, failed=None if exit_code is None else bool(exit_code)), LINE)
    inside = command[: 4 * COMMAND_BYTES].replace(f"{session.root}/", "")
    session.note("ran", command=captured(inside, COMMAND_BYTES), trouble=said, exit_code=exit_code)
    if cause_of(said) == "code" and _has_open_failure(session.latest(RECENT_STEPS, "ran", "edit")[:-1]):
        from ember_core.learning.mistakes import learn_live

        learn_live(
            session, [event for event in session.events("ran", "edit") if event.context == session.context]
        )


def _has_open_failure(events: list[Event]) -> bool:
    """Whether a recent command failed in a way that no edit explains."""
    is_edited, left = False, LOOK_BACK
    for event in reversed(events):
        is_edited, left = is_edited or event.kind == "edit", left - (event.kind == "ran")
        if left < 0:
            break
        if (said := event.data.get("trouble")) and (not is_edited or cause_of(said) != "code"):
            return True
    return False
