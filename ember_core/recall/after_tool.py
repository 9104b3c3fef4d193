"""Recall at the moment of need: for a file that the agent has just touched, or an error that it has just met."""

from __future__ import annotations

from ember_core.memory import queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.project.session import Session

TOOL_BYTES = 2000
TOOL_MEMORIES = 4
MAX_CHECKED = 200


def for_tool(session: Session, paths: Sequence[str], output: str = "", *, failed: bool = False) -> str:
    """The memories anchored to these files or describing an error in `output`, that the context lacks.

    Unless the command is known to have `failed`, only lines that read like errors are looked up.
    """
    project, lines = session.project, []
    keys = queries.anchored_to(project, paths) if paths else []
    if output:
        from ember_core.recall.failures import describing, error_lines

        lines = error_lines(output, failed=failed)
        described = describing(project, lines)
        keys, lines = list(dict.fromkeys([*described, *keys])), lines if described else []
    return _serve(session, keys, lines[0] if lines else ", ".join(paths)) if keys else ""


def _serve(session: Session, keys: list[int], trigger: str) -> str:
    from ember_core.memory.verdicts import Checker, in_order
    from ember_core.recall.delivery import serve
    from ember_core.recall.render import Block

    held, served, withheld = session.in_context(), [], []
    reported = session.told_withheld()
    with Checker(session.project) as checker:
        for memory in in_order(session.project, keys[: MAX_CHECKED + len(held)], batch=16):
            if memory.id not in held and checker.check(memory).servable:
                served.append(memory)
            elif memory.id not in held and memory.id not in reported:
                withheld.append(memory)
            if len(served) == TOOL_MEMORIES:
                break
    block = Block(TOOL_BYTES)
    block.share(served)
    return serve(session, block, "tool", trigger, withheld[: 2 * TOOL_MEMORIES])


def note_tool_result(session: Session, tool: str, result: str) -> None:
    """Note the memories that one of Ember's own MCP tools has shown, so that no hook repeats them."""
    sql = "SELECT id FROM memories WHERE id >= ?1 AND id < ?1 || 'g' AND status = 'active'"
    prefixes = {piece[:8] for piece in result.split("- [")[1:200] if piece[8:10] in (" ·", "] ")}
    if ids := [key for prefix in sorted(prefixes) for (key,) in session.project.db.execute(sql, (prefix,))]:
        session.note("served", hook="mcp", trigger=tool, bytes=len(result), memories=ids, withheld=[])
