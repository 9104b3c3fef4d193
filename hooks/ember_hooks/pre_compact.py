"""PreCompact: save a checkpoint, and have the transcript archived."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.handoff.turns import note_checkpoint

    if not call.compacts:
        return
    note_checkpoint(session)
    call.wants_worker = True
    if not call.starts_after_compaction:
        session.note("reset")
        session.note("unseen", source="compact")


def main() -> None:
    run("pre_compact", handle)


if __name__ == "__main__":
    main()
