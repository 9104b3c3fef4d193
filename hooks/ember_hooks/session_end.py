"""SessionEnd: start the worker and return. Clients allow this hook about a second."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    session.note("end")
    session.leave_for_later()
    call.wants_worker = True


def main() -> None:
    run("session_end", handle, deadline=2.0)


if __name__ == "__main__":
    main()
