"""SessionStart: brief the model, tell the user what waits, and catch up on background work."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.handoff.work import note_start
    from ember_core.learning.announce import news_for_user
    from ember_core.project.overdue import claim_overdue_work
    from ember_core.recall.briefing import briefing, for_the_user

    project, source = session.project, call.source
    if project.embedder:
        project.embedder.warm_up()
    if source == "compact":
        session.note("reset")
    else:
        note_start(session, source)
        call.wants_worker = claim_overdue_work(project, session.id)
        _take_in_shared(call, session)
    if call.drops_briefing:
        session.note("unseen", source=source)
    else:
        call.context = briefing(session, source)
    if source != "compact":  # last, so that its checks cannot use up the briefing's time
        call.messages += filter(None, [for_the_user(project)])
        call.messages += news_for_user(project) if call.by_person else []


def _take_in_shared(call: Call, session: Session) -> None:
    from ember_core.memory.shared_folder import for_the_author, has_changed

    if has_changed(session.project):
        from ember_core.exchange.team import sync_in_hook

        call.problems += sync_in_hook(session.project)
        call.wants_worker = True  # to embed them
    if call.by_person:
        call.messages += for_the_author(session.project)


def main() -> None:
    run("session_start", handle)


if __name__ == "__main__":
    main()
