"""Memories as the text that a model is given."""

from __future__ import annotations

from ember_core.text.clean import clip, counted, listed, one_line, size
from ember_core.text.fence import escape, fence
from ember_core.text.times import age

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory

SMALLEST_ENTRY = 200  # bytes; a memory cut shorter than this says too little
_OMISSION_BYTES = 80


def label(memory: Memory) -> str:
    """`[id · kind · age · source]`, with whatever else a reader should weigh."""
    source = memory.source
    if memory.agent and source in ("agent", "hook"):
        source += f" ({one_line(memory.agent, 30)})"
    marks = [memory.short_id, memory.kind, age(memory.created_at), source]
    if memory.kind == "handoff" and memory.branch:
        marks.append(f"on {one_line(memory.branch, 60)}")
    notes = {
        "unreviewed": memory.unreviewed,
        "pinned": memory.pinned,
        "all projects": memory.scope == "global",
    }
    marks += [note for note, applies in notes.items() if applies]
    if memory.verdict and memory.freshness == "drifted":
        marks.append(f"code changed since: {one_line(listed(list(memory.verdict.changed), 4), 200)}")
    elif memory.files and memory.kind != "handoff":
        marks.append(one_line(listed(memory.files, 2), 120))
    return f"[{' · '.join(marks)}]"


def entry(memory: Memory, limit: int) -> str:
    """One list item of at most `limit` bytes. Further lines are indented, so text cannot pose as an item."""
    lines = clip(memory.text, limit).splitlines()
    return clip(escape(f"- {label(memory)} " + "\n  ".join(line for line in lines if line.strip())), limit)


class Block:
    """A fenced injection that never outgrows its budget, and counts what it had to leave out."""

    def __init__(self, budget: int) -> None:
        self.room = budget - size(fence("")) - _OMISSION_BYTES
        self.memories: list[Memory] = []
        self._lines: list[str] = []
        self._omitted = 0

    def add_text(self, text: str, limit: int) -> None:
        if text and self.room >= SMALLEST_ENTRY:
            self._append(clip(escape(text), min(limit, self.room)))

    def add(
        self, memories: Sequence[Memory], limit: int, *, heading: str = "", total: int | None = None
    ) -> None:
        """Add memories, each cut to `limit` bytes and together to `total`, as far as they fit."""
        floor = 0 if total is None else max(self.room - total, 0)
        for memory in memories:
            room = min(limit, self.room - floor - size(heading) - 2)
            whole = entry(memory, limit)
            if size(whole) > room and room < SMALLEST_ENTRY:
                self._omitted += 1
                continue
            if heading:
                self._append(heading)
                heading = ""
            self._append(whole if size(whole) <= room else entry(memory, room))
            self.memories.append(memory)

    def share(self, memories: Sequence[Memory], *, heading: str = "") -> None:
        """Add a few memories in the room that is left; the long ones share what the short ones leave."""
        room, sizes = self.room - size(heading) - 2, sorted(size(entry(m, self.room)) + 1 for m in memories)
        while sizes and sizes[0] <= room // len(sizes):
            room -= sizes.pop(0)
        self.add(
            memories, max(room // len(sizes) - 1, SMALLEST_ENTRY) if sizes else self.room, heading=heading
        )

    def _append(self, line: str) -> None:
        self._lines.append(line)
        self.room -= size(line) + 1

    def text(self) -> str:
        """The whole injection, or nothing if nothing was added."""
        if not self._lines:
            return ""
        omitted = (
            f"({counted(self._omitted, 'more memory', 'more memories')} left out; memory_recall finds them.)"
        )
        return fence("\n".join(self._lines + [omitted] * bool(self._omitted)))
