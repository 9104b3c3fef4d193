"""Memories as the text that a model is given."""

from __future__ import annotations

from ember_core.memory.lessons import is_users_word
from ember_core.text.clean import ELLIPSIS, clip, counted, listed, one_line, size
from ember_core.text.fence import escape, fence
from ember_core.text.times import age, iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.record import Memory

SMALLEST_ENTRY = 200  # bytes; a memory cut shorter than this says too little
LARGEST_ENTRY = 1200  # so that one long note does not use up a turn's room
OPENING_BYTES, WITHHELD_BYTES = 100, 200
_OMISSION_BYTES = 80


def label(memory: Memory, conflict: str = "") -> str:
    """`[id · kind · age · source]`, with whatever else a reader should weigh."""
    source: str = memory.source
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
    if memory.verdict.weight in ("move", "doubt", "breach"):
        return one_line(
            "the code breaks it: " * (memory.verdict.weight == "breach") + memory.verdict.reason, 200
        )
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


def entry(memory: Memory, limit: int, conflict: str = "", part: int = 0) -> str:
    """One list item of at most `limit` bytes, with its whole label."""
    return _item(label(memory, conflict), excerpt(memory, part), limit)


def excerpt(memory: Memory, part: int) -> str:
    """A memory's text. Of a long one, its first line and then the rest from the `part` that matched."""
    if memory.kind == "handoff" and "done" in memory.details:
        from ember_core.handoff.done import without_done

        return without_done(memory)
    if not part:
        return memory.text
    from ember_core.text.long_notes import parts_of

    opening = one_line(memory.title or memory.content.strip().partition("\n")[0], OPENING_BYTES)
    return "\n".join([opening, f"[{ELLIPSIS}]", *parts_of(memory.content)[part : part + 3]])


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


def withheld_matches(memories: Sequence[Memory]) -> str:
    """For a search: that these match too, by id alone."""
    count = counted(len(memories), "matching memory is", "matching memories are")
    return f"{count} withheld as stale: {listed([memory.short_id for memory in memories], 10)}."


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

    def add(self, memories: Sequence[Memory], limit: int) -> None:
        """Add memories, each cut to `limit` bytes, as far as they fit."""
        for memory in memories:
            self._add(memory, entry(memory, limit))

    def share(self, memories: Sequence[Memory], parts: dict[str, int], conflicts: dict[str, str]) -> None:
        """Add a few memories in the room that is left; the long ones share what the short ones leave."""
        items = [entry(m, LARGEST_ENTRY, conflicts.get(m.id, ""), parts.get(m.id, 0)) for m in memories]
        room, sizes = self.room, sorted(size(item) + 1 for item in items)
        while sizes and sizes[0] <= room // len(sizes):
            room -= sizes.pop(0)
        limit = max(room // len(sizes) - 1, SMALLEST_ENTRY) if sizes else LARGEST_ENTRY
        for memory, item in zip(memories, items, strict=True):
            self._add(memory, clip(item, limit))

    def _add(self, memory: Memory, item: str) -> None:
        if size(item) < self.room or self.room >= SMALLEST_ENTRY:
            self._append(clip(item, self.room - 1))
            self.memories.append(memory)
        else:
            self.omitted += 1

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
