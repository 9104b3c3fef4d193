"""What a prompt is given, and the record of everything that the hooks serve."""

from __future__ import annotations

from ember_core.handoff.current import handoffs_here
from ember_core.memory.verdicts import judged
from ember_core.recall.render import WITHHELD_BYTES, Block, withheld_lines
from ember_core.text.clean import one_line, size
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypedDict

    from ember_core.memory.record import Memory
    from ember_core.project.session import Session
    from ember_core.recall.gate import Miss

    class Served(TypedDict):
        """The data of a `served` event."""

        hook: str
        trigger: str
        text: str  # as injected
        bytes: int
        memories: list[str]
        withheld: list[str]  # the ids of those that are stale
        miss: Miss | None  # why a prompt got nothing


PROMPT_BYTES = 2000
PROMPT_MEMORIES = 3
TRIGGER_BYTES = 200


def for_prompt(session: Session, prompt: str) -> str:
    """A handoff approved since the session began and the memories that this prompt needs; usually nothing."""
    from ember_core.recall.gate import relevant

    project, held = session.project, session.in_context()
    handoff = next(iter(handoffs_here(project)), None)
    is_news = handoff and handoff.session != session.id and (handoff.reviewed_at or 0) >= session.started_at
    late = judged(project, [handoff]) if handoff and is_news and handoff.id not in held else []
    late = [memory for memory in late if memory.servable]
    held.update(memory.id for memory in late)
    most = PROMPT_MEMORIES - len(late)
    gated = relevant(
        project, prompt, files_in_play=session.files_in_play(), exclude=frozenset(held), most=most
    )
    block = Block(PROMPT_BYTES)
    block.share([*late, *gated.served])
    return serve(session, block, "prompt", prompt, gated.withheld, None if late else gated.miss)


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
        served: Served = {
            "hook": hook,
            "trigger": one_line(captured(trigger, 8 * TRIGGER_BYTES), TRIGGER_BYTES),
            "text": text,
            "bytes": size(text),
            "memories": [memory.id for memory in block.memories],
            "withheld": [memory.id for memory in withheld],
            "miss": miss,
        }
        session.note("served", **served)
    return text
