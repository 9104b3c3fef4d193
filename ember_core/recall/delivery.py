"""What a prompt is given, and the record of everything that the hooks serve."""

from __future__ import annotations

from ember_core.memory import queries
from ember_core.recall.render import WITHHELD_BYTES, Block, conflict_marks, withheld_lines
from ember_core.text.clean import one_line, size
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory
    from ember_core.project.events import Miss
    from ember_core.project.session import Session

ANSWER_BYTES = 2400
PROMPT_MEMORIES = 3
TRIGGER_BYTES = 200


def for_prompt(session: Session, prompt: str, hook: str = "prompt") -> str:
    """A handoff approved since the session began and the memories that this prompt needs; usually nothing."""
    from ember_core.recall.conversation import needed

    late = _late_handoff(session)
    gated = needed(session, prompt, PROMPT_MEMORIES - len(late))
    memories = list({memory.id: memory for memory in [*late, *gated.served]}.values())
    block = block_of(session, memories, gated.parts)
    return serve(session, block, hook, prompt, gated.withheld, None if late else gated.miss)


def _late_handoff(session: Session) -> list[Memory]:
    project, since = session.project, session.started_at
    sql = "SELECT 1 FROM memories WHERE workspace = ? AND status = 'active' AND kind = 'handoff' AND reviewed_at >= ?"
    if not project.db.execute(f"{sql} LIMIT 1", (project.workspace.id, since)).get:
        return []  # as for nearly every prompt
    from ember_core.handoff.current import handoffs_here

    handoff = next(iter(handoffs_here(project)), None)
    if not handoff or handoff.session == session.id or (handoff.reviewed_at or 0) < since:
        return []
    return _news(session, [handoff])


def _news(session: Session, memories: list[Memory]) -> list[Memory]:
    """Those that the context lacks, and that can be served."""
    from ember_core.memory.verdicts import judged

    held = session.in_context()
    return [
        memory for memory in judged(session.project, memories) if memory.servable and memory.id not in held
    ]


def block_of(session: Session, memories: list[Memory], parts: dict[str, int]) -> Block:
    """A few memories, each with any that is known to contradict it. `parts` is where long ones begin, by id."""
    shown, conflicts = {memory.id: memory for memory in memories}, dict[str, str]()
    for memory in memories:
        if rivals := queries.rivals(session.project, memory):
            shown |= {rival.id: rival for rival in _news(session, rivals)}
            conflicts |= conflict_marks(memory, [rival for rival in rivals if rival.servable])
    block = Block(ANSWER_BYTES)
    block.share(list(shown.values()), parts, conflicts)
    return block


def serve(
    session: Session,
    block: Block,
    hook: str,
    trigger: str,
    withheld: Sequence[Memory] = (),
    miss: Miss | None = None,
) -> str:
    """The block's text, noted for `ember log` and so that nothing in it is injected twice."""
    if withheld:
        told = session.told_withheld()
        for line in withheld_lines([memory for memory in withheld if memory.id not in told]):
            block.add_text(line, WITHHELD_BYTES)
    text = block.text()
    if text or withheld or miss:
        session.note(
            "served",
            hook=hook,
            trigger=one_line(captured(trigger, 8 * TRIGGER_BYTES), TRIGGER_BYTES),
            text=text,
            bytes=size(text),
            memories=[memory.id for memory in block.memories],
            withheld=[memory.id for memory in withheld],
            miss=miss,
        )
    return text
