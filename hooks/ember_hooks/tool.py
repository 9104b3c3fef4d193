"""After a tool: note the files in play, and recall what is known about them or about an error."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.wire import Call


def handle(call: Call, session: Session) -> None:
    from ember_core.recall.after_tool import for_tool, note_tool_result
    from ember_hooks.tool_use import ToolUse

    use = ToolUse(call, session.project.checkout)
    if use.kind == "ember":
        note_tool_result(session, use.name, use.output)
        _announce(call, session)
        return
    if use.outside:
        session.note("outside", tool=use.name[:100])
    for kind, paths in (("read", use.read), ("edit", use.edited)):
        if paths:
            session.note(kind, paths=paths)
    if use.command:
        from ember_core.learning.commands import note_command

        note_command(session, use.command, use.output, use.exit_code)
    warning = ""
    if use.edited:
        from ember_core.recall.contradictions import after_edit

        warning = after_edit(session, use.edited)
    call.context = for_tool(session, [*use.edited, *use.read], use.errors, failed=use.failed)
    call.context = "\n".join(filter(None, [warning, call.context]))
    if told := use.told:
        from ember_core.learning.listen import hear

        request = hear(session, "\n".join(words for _, words in told))
        call.context = "\n".join(filter(None, [call.context, request]))
    if told or use.command:
        _announce(call, session)


def _announce(call: Call, session: Session) -> None:
    """A lesson is announced by the hook that learns it, or that follows the agent's save."""
    from ember_core.learning.announce import news_for_user

    call.messages += news_for_user(session.project) if call.by_person else []


def main() -> None:
    run("tool", handle)


if __name__ == "__main__":
    main()
