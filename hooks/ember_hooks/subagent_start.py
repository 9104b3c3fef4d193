"""SubagentStart: brief a subagent, which sees nothing of what its parent was given."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.recall.briefing import briefing

    if call.subagent:
        call.context = briefing(session, "subagent")


def main() -> None:
    run("subagent_start", handle)


if __name__ == "__main__":
    main()
