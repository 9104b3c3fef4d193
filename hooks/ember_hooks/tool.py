"""After a tool: note the files in play, and recall what is known about them or about an error."""

from __future__ import annotations

from ember_hooks.runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.session import Session
    from ember_hooks.tool_use import ToolUse
    from ember_hooks.wire import Call

QUERY_BYTES = 200


def handle(call: Call, session: Session) -> None:
    from ember_core.recall.after_tool import note_tool_result
    from ember_hooks.tool_use import ToolUse

    use = ToolUse(call, session.project.checkout)
    if use.kind == "ember":
        note_tool_result(session, use.name, use.output)
        _announce(call, session)
        return
    if use.outside:
        session.note("outside", tool=use.name[:100])
    if use.read:
        session.note("read", paths=use.read)
    if use.edited:
        session.note("edit", paths=use.edited)
    if use.command:
        from ember_core.learning.commands import note_command

        note_command(session, use.command, use.output, use.exit_code)
    if use.kind == "search" and use.query:
        from ember_core.text.prompts import captured

        session.note("search", query=captured(use.query, QUERY_BYTES))
    warning = ""
    if use.edited:
        from ember_core.recall.broken import after_edit

        warning = after_edit(session, use.edited)
    call.context = "\n".join(filter(None, [warning, _recalled(session, use)]))
    if told := use.told:
        from ember_core.learning.listen import hear

        request = hear(session, "\n".join(words for _, words in told))
        call.context = "\n".join(filter(None, [call.context, request]))
    if told or use.command:
        _announce(call, session)


def _recalled(session: Session, use: ToolUse) -> str:
    from ember_core.recall.after_tool import for_tool

    if use.kind == "plan" and use.query:  # what the agent is about to do is a request like any other
        from ember_core.recall.delivery import for_prompt

        return for_prompt(session, use.query, "tool")
    paths, tool = [*use.edited, *use.read], use.name.rpartition("__")[2] if use.kind == "other" else ""
    return for_tool(session, paths, use.errors, failed=use.failed, command=use.command, tool=tool)


def _announce(call: Call, session: Session) -> None:
    """A lesson is announced by the hook that learns it, or that follows the agent's save."""
    from ember_core.learning.announce import news_for_user

    call.messages += news_for_user(session.project) if call.by_person else []


def main() -> None:
    run("tool", handle)


if __name__ == "__main__":
    main()
