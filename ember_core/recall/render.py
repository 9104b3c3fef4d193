"""Memories as the text that a model is given."""

from __future__ import annotations

from ember_core.memory.lessons import is_users_word
from ember_core.text.clean import clip, counted, listed, one_line, size
from ember_core.text.fence import escape, fence
from ember_core.text.times import age, iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory

SMALLEST_ENTRY = 200  # bytes; a memory cut shorter than this says too little
WITHHELD_BYTES = 200
_OMISSION_BYTES = 80


def label(memory: Memory, conflict: str = "") -> str:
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
        "shared": memory.shared,
        "all projects": memory.scope == "global",
    }
    marks += [note for note, applies in notes.items() if applies]
    place = one_line(listed(memory.files, 2), 120) if memory.kind != "handoff" else ""
    return _bracketed([*marks, _drift(memory) or place, conflict])


def _drift(memory: Memory) -> str:
    if not memory.verdict or memory.freshness != "drifted":
        return ""
    return f"code changed since: {one_line(listed(list(memory.verdict.changed), 4), 200)}"


def _bracketed(marks: list[str]) -> str:
    return f"[{' · '.join(filter(None, marks))}]"


def conflict_marks(memory: Memory, rivals: Sequence[Memory]) -> dict[str, str]:
    """By id, the date of each side of a conflict that nobody has settled, and the other side's id."""
    sides = [(memory, rivals), *((rival, [memory]) for rival in rivals)] if rivals else []
    return {
        one.id: f"{iso(one.created_at)[:10]}, conflicts with {listed([each.short_id for each in others], 3)}"
        for one, others in sides
    }


def entry(memory: Memory, limit: int, conflict: str = "") -> str:
    """One list item of at most `limit` bytes, with its whole label."""
    return _item(label(memory, conflict), memory.text, limit)


def short_entry(memory: Memory, limit: int, conflict: str = "") -> str:
    """The same under a heading that says whose words they are, so that the label is mostly just the id."""
    is_typed = memory.unreviewed and is_users_word(memory)
    marks = [memory.short_id, "unreviewed" * is_typed, _drift(memory), conflict]
    return _item(_bracketed(marks), memory.text, limit)


def _item(label: str, text: str, limit: int) -> str:
    """Further lines are indented, so that text cannot pose as an item."""
    lines = clip(text, limit).splitlines()
    return clip(escape(f"- {label} " + "\n  ".join(line for line in lines if line.strip())), limit)


def withheld_lines(memories: Sequence[Memory]) -> list[str]:
    """A line for each of the first few stale memories, with its id and why, but not its text."""
    stale = [
        (memory.short_id, memory.verdict.reason)
        for memory in memories
        if memory.verdict and memory.freshness == "stale" and memory.kind != "handoff"
    ]
    return [escape(one_line(f"Withheld as outdated: {id} ({why})", WITHHELD_BYTES)) for id, why in stale[:3]]


class Block:
    """A fenced injection that never outgrows its budget, and counts what it had to leave out."""

    def __init__(self, budget: int) -> None:
        self.room = budget - size(fence("")) - _OMISSION_BYTES
        self.memories: list[Memory] = []
        self._lines: list[str] = []
        self.omitted = 0

    def add_text(self, text: str, limit: int) -> None:
        if text and self.room >= SMALLEST_ENTRY:
            self._append(clip(escape(text), min(limit, self.room)))

    def add_lines(self, lines: Sequence[str], memories: Sequence[Memory] = ()) -> None:
        """Add lines that are escaped and known to fit, and the memories that they hold."""
        for line in lines:
            self._append(line)
        self.memories += memories

    def add(
        self, memories: Sequence[Memory], limit: int, *, heading: str = "", total: int | None = None
    ) -> None:
        """Add memories, each cut to `limit` bytes and together to `total`, as far as they fit."""
        floor = 0 if total is None else max(self.room - total, 0)
        for memory in memories:
            room = min(limit, self.room - floor - size(heading) - 2)
            whole = entry(memory, limit)
            if size(whole) > room and room < SMALLEST_ENTRY:
                self.omitted += 1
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
        return fence(self.body())

    def body(self) -> str:
        omitted = (
            f"({counted(self.omitted, 'more memory', 'more memories')} left out; memory_recall finds them.)"
        )
        return "\n".join(self._lines + [omitted] * bool(self.omitted))
