"""Recording what memories refer to, as far as the repository held it when they were saved. Not for hooks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ember_core.freshness.proof import MAX_REFERENCES, Prover
from ember_core.freshness.references import Reference, asides_in, claimed_in, folder_of
from ember_core.freshness.weigh import is_focused, is_named

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Held
    from ember_core.memory.record import Memory


def find_held(prover: Prover, memories: Sequence[Memory]) -> Iterator[tuple[Memory, list[Held]]]:
    """Each memory with its references. One from an earlier commit is looked up in that commit too."""
    claimed = {memory.key: _claimed(memory) for memory in memories}
    prover.now.prepare(each for references in claimed.values() for each in references)
    for memory in sorted(memories, key=lambda each: each.commit_sha or ""):
        note = memory.details.get("note")
        folder = folder_of(str(note.get("file", ""))) if isinstance(note, dict) else ""
        yield memory, prover.held(claimed[memory.key], memory.commit_sha, folder)


def _claimed(memory: Memory) -> list[Reference]:
    claimed = claimed_in(memory.content)
    if memory.anchors and is_focused(memory.text, memory.anchors):
        # A file shows which plain words are names, as "bcrypt" is in one that imports it.
        known = asides_in(memory.content).union(each.text for each in claimed if each.kind != "dependency")
        loose = (anchor for anchor in memory.anchors if not is_named(memory.text, anchor))
        evidence = (each for anchor in loose for each in anchor.get("evidence", ()))
        words = dict.fromkeys(text for kind, text, _ in evidence if kind in ("name", "text"))
        claimed += [Reference("value", word, stance="keeps") for word in words if word not in known]
    return claimed[:MAX_REFERENCES]
