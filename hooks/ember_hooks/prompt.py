"""UserPromptSubmit: note the request, learn from it, and give the model the memories that it needs."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.learning.announce import news_for_user
    from ember_core.learning.listen import hear
    from ember_core.recall.delivery import for_prompt
    from ember_core.text.limits import searchable

    if not (text := call.prompt):
        return
    if "ember" in text[:7].lower() and call.takes_context and not session.context:
        from ember_hooks import commands

        if command := commands.parse(text):
            commands.obey(call, session.project, *command)
            return
    missed = "" if call.starts_after_compaction else _missed_briefing(session)
    if not (call.by_person or session.context):
        session.note("program")
    if not session.context:
        session.note_prompt(text)
    request = hear(session, call.typed) if call.typed else ""
    call.context = "\n".join(filter(None, [missed, for_prompt(session, searchable(text)), request]))
    call.messages += news_for_user(session.project) if call.by_person else []


def _missed_briefing(session: Session) -> str:
    events = session.events("unseen", "prompt")
    if not events or events[-1].kind != "unseen":
        return ""
    from ember_core.recall.briefing import briefing

    return briefing(session, events[-1].data["source"])


def main() -> None:
    run("prompt", handle)


if __name__ == "__main__":
    main()
