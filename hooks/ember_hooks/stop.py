"""Stop: bring handoffs up to date. It prints nothing, which would force another turn."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.handoff.draft import advanced_by, draft
    from ember_core.handoff.turns import note_reply

    # The payload is trusted over the transcript, which may still end with the turn before.
    note_reply(session, call.last_reply)
    session.save()  # first, so that a worker which is drafting too sees that it is out of date
    draft(session)
    if advanced := advanced_by(session):
        from ember_core.handoff.settle import settle_live

        settle_live(session, advanced)


def main() -> None:
    run("stop", handle)


if __name__ == "__main__":
    main()
