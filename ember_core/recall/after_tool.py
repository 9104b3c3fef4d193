"""Recall at the moment of need: where the agent has just gone, the error that it met, and the work so far."""

from __future__ import annotations

from ember_core.memory import queries
from ember_core.memory.notes import reaching
from ember_core.recall.places import about_command, about_name, about_paths
from ember_core.text.limits import LONG_NOTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory
    from ember_core.project.session import Session

TOOL_MEMORIES, LATER_MEMORIES = 4, 2
MAX_CHECKED = 200
# The steps of a turn after which the scorer looks again. It costs as much as at a prompt, so most steps go without.
LOOKS_AGAIN_AT = (3, 9, 27, 81)


def for_tool(
    session: Session,
    paths: Sequence[str],
    output: str = "",
    *,
    failed: bool = False,
    command: str = "",
    tool: str = "",
) -> str:
    """The memories that the context lacks about these files, a `command`, another server's `tool`, or an error.

    Unless the command is known to have `failed`, only lines of `output` that read like errors are looked up.
    """
    project, trigger = session.project, command or tool or ", ".join(paths)
    keys = about_command(project, command) if command else about_name(project, tool) if tool else []
    if paths:
        reached = [note.key for note in reaching(project, paths)]
        keys = [
            *queries.anchored_to(project, paths, queries.ATTACHED),
            *reached,
            *about_paths(project, paths),
            *keys,
        ]
    if output:
        from ember_core.recall.failures import describing
        from ember_core.text.troubles import error_lines

        lines = error_lines(output, failed=failed)
        if described := describing(project, lines):
            keys, trigger = described + keys, lines[0]
    served, withheld = _sifted(session, list(dict.fromkeys(keys))) if keys else ([], [])
    parts = _parts_naming(served, [path.rpartition("/")[2] for path in paths] + [trigger])
    if session.step_number() in LOOKS_AGAIN_AT and project.embedder:
        from ember_core.recall.conversation import needed

        gated = needed(session, None, LATER_MEMORIES)
        served = list({memory.id: memory for memory in [*served, *gated.served]}.values())[:TOOL_MEMORIES]
        parts, trigger = parts | gated.parts, trigger or "the work so far"
    if not served and not withheld:
        return ""
    from ember_core.recall.delivery import block_of, serve

    return serve(session, block_of(session, served, parts), "tool", trigger, withheld[: 2 * TOOL_MEMORIES])


def _sifted(session: Session, keys: list[int]) -> tuple[list[Memory], list[Memory]]:
    """The first few that are news to the context and can be served, and the stale ones met on the way."""
    held = session.in_context()
    keys = queries.other_than(session.project.db, keys[: MAX_CHECKED + len(held)], held)
    served: list[Memory] = []
    withheld: list[Memory] = []
    if keys:
        from ember_core.memory.lessons import was_met_in
        from ember_core.memory.verdicts import Checker, in_order
        from ember_core.recall.loaded import Loaded

        loaded = Loaded(session.client, session.project.checkout.root)
        with Checker(session.project) as checker:
            for memory in in_order(session.project, keys, batch=16):
                if not loaded.says(memory) and not was_met_in(memory, session.id):
                    (served if checker.check(memory).servable else withheld).append(memory)
                if len(served) == TOOL_MEMORIES:
                    break
    told = session.told_withheld() if withheld else ()
    return served, [memory for memory in withheld if memory.id not in told]


def _parts_naming(memories: list[Memory], names: list[str]) -> dict[str, int]:
    """By id, the first part of each long memory that has one of the names."""
    if not (long_ones := [memory for memory in memories if len(memory.content) > LONG_NOTE]):
        return {}
    from ember_core.text.long_notes import parts_of

    return {
        memory.id: next(
            (at for at, part in enumerate(parts_of(memory.content)) if any(n in part for n in names)), 0
        )
        for memory in long_ones
    }


def note_tool_result(session: Session, tool: str, result: str) -> None:
    """Note the memories that one of Ember's own MCP tools has shown, so that no hook repeats them."""
    sql = "SELECT id FROM memories WHERE id >= ?1 AND id < ?1 || 'g' AND status = 'active'"
    prefixes = {piece[:8] for piece in result.split("- [")[1:200] if piece[8:10] in (" ·", "] ")}
    if ids := [key for prefix in sorted(prefixes) for (key,) in session.project.db.execute(sql, (prefix,))]:
        session.note("served", hook="mcp", trigger=tool, bytes=len(result), memories=ids, withheld=[])
