"""PreCompact: save a checkpoint, and have the transcript archived."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.handoff.turns import note_checkpoint

    if call.client == "gemini" and call.text("trigger") != "manual":
        return  # fired before every request, compressing or not
    note_checkpoint(session)
    call.wants_worker = True
    if call.client == "gemini":  # no SessionStart follows
        session.note("reset")
        session.note("unseen", source="compact")


def main() -> None:
    run("pre_compact", handle)


if __name__ == "__main__":
    main()
