"""The rulebook: pinned memories, standing rules and live traps.

A rule applies to work that no prompt hints at, so it cannot be retrieved. Every context is given all that fit.
"""

from __future__ import annotations

from ember_core.memory import queries
from ember_core.memory.lessons import answers_user, is_users_word
from ember_core.memory.verdicts import Checker, in_order
from ember_core.recall.render import SMALLEST_ENTRY, conflict_marks, short_entry
from ember_core.text.clean import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_core.recall.loaded import Loaded

THEIRS = "What the user said or approved (the user's own earlier words; today's request decides):"
HINTS = "Unreviewed notes, which are hints to check:"
RULE_BYTES, FACT_BYTES = 2000, 400  # only a pin is cut to fit: recall gives the others by their best part
LABEL_BYTES = 400  # with the indentation of further lines
FILLED_TO = 2500  # bytes; a shorter rulebook is filled up with a few facts
TOP_FACTS, NEWEST_LESSONS = 3, 8
SPARES = 20  # further facts that are tried in place of stale ones
MAX_READ = 400


class Rulebook:
    """The two lists, `theirs` and `hints`, and the keys of the rules that were `left_out` for want of room.

    A memory that the context already `held` keeps its place, so a resumed session is not given the next few.
    """

    def __init__(self, project: Project, room: int, held: Container[str], loaded: Loaded) -> None:
        self.theirs: list[Memory] = []
        self.hints: list[Memory] = []
        self.withheld: list[Memory] = []
        self._project, self._held, self._loaded = project, held, loaded
        self._room = self._whole_room = room - size(THEIRS + HINTS) - 2
        self._entries: dict[str, str] = {}
        self._settled: set[int] = set()  # the keys that are given, held, stale or said elsewhere
        pins, (rules, unread) = _keys(project, "pinned = 1", "importance"), _rule_keys(project)
        with Checker(project) as self._checker:
            self._take_all(pins)
            self._take_rules(rules)
            self._fill_up()
        self.pins_left_out = [key for key in pins if key not in self._settled]
        self.left_out = self.pins_left_out + [key for key in rules if key not in self._settled]
        self.left_out_count = len(self.left_out) + unread

    def lines(self) -> list[str]:
        lists = ((THEIRS, self.theirs), (HINTS, self.hints))
        return [
            line
            for heading, memories in lists
            if memories
            for line in (heading, *(self._entries[memory.id] for memory in memories))
        ]

    def _take_all(self, keys: list[int]) -> None:
        for memory in self._while_room(keys):
            self._take(memory, RULE_BYTES)

    def _take_rules(self, keys: list[int]) -> None:
        """Unreviewed notes get half of the room, and then whatever the user's words leave."""
        share = self._whole_room // 2
        for memory in self._while_room(keys):
            if is_users_word(memory) or answers_user(memory):
                self._take(memory, RULE_BYTES)
            else:
                share -= self._take(memory, RULE_BYTES, most=share)
        if share < RULE_BYTES:
            self._take_all([key for key in keys if key not in self._settled])

    def _fill_up(self) -> None:
        """Decisions and lessons are often rules put as statements, so they come before the top facts."""
        facts = "pinned = 0 AND +rule_weight = 0 AND details ->> '$.note.reach[0]' IS NULL"
        choices = (
            (f"{facts} AND kind = 'decision'", "created_at", NEWEST_LESSONS),
            (f"{facts} AND kind = 'learning'", "created_at", NEWEST_LESSONS),
            (facts, "importance", TOP_FACTS),
        )
        for condition, order, places in choices:
            if self._used >= FILLED_TO:
                return
            for memory in self._while_room(_keys(self._project, condition, order, places + SPARES)):
                if places and self._used < FILLED_TO:
                    places -= bool(self._take(memory, FACT_BYTES))

    @property
    def _used(self) -> int:
        return self._whole_room - self._room

    def _while_room(self, keys: list[int]) -> Iterable[Memory]:
        for memory in in_order(self._project, keys[:MAX_READ], batch=24):
            if self._room < SMALLEST_ENTRY // 2:
                return
            yield memory

    def _take(self, memory: Memory, limit: int, most: int | None = None) -> int:
        """Give a memory a place, and what it conflicts with too, if they fit. Returns the bytes used."""
        if size(memory.text) > limit and not memory.pinned:
            return 0
        room = self._room if most is None else min(most, self._room)
        if memory.key in self._settled or min(size(memory.text), limit) > room or not self._is_due(memory):
            return 0
        rivals = [each for each in queries.rivals(self._project, memory) if self._is_due(each)]
        marks = conflict_marks(memory, rivals)
        group = [memory, *(each for each in rivals if each.key not in self._settled)]
        entries = {each.id: short_entry(each, limit + LABEL_BYTES, marks.get(each.id, "")) for each in group}
        if (length := sum(size(line) + 1 for line in entries.values())) > room:
            return 0
        self._room -= length
        self._entries.update(entries)
        for each in group:
            self._settled.add(each.key)
            if each.id not in self._held:
                (self.theirs if is_users_word(each) else self.hints).append(each)
        return length

    def _is_due(self, memory: Memory) -> bool:
        """Whether a memory is sound and news to the client. One that is not needs no place."""
        if memory.id in self._held:
            return True
        if not self._loaded.says(memory):
            if self._checker.check(memory).servable:
                return True
            if memory.key not in self._settled:
                self.withheld.append(memory)
        self._settled.add(memory.key)
        return False


def _rule_keys(project: Project) -> tuple[list[int], int]:
    """The weightiest rules, and how many more there are. One from a file was never said here, so it counts less."""
    weight = "rule_weight + importance + (source NOT IN ('import', 'team'))"
    current, bindings = queries.in_force(project)
    rows, more = [], 0
    for place in (
        "INDEXED BY memories_rules WHERE workspace = ?",
        "WHERE scope = 'global' AND +workspace != ?",
    ):
        rules = f"FROM memories {place} AND status = 'active' AND rule_weight > 0"
        sql = f"SELECT {weight}, key {rules} AND NOT pinned AND {current} ORDER BY 1 DESC, 2 DESC LIMIT {MAX_READ}"
        rows += (found := list(project.db.execute(sql, (project.workspace.id, *bindings))))
        if len(found) == MAX_READ:
            more += project.db.execute(f"SELECT count(*) {rules}", (project.workspace.id,)).get - MAX_READ
    return [key for _, key in sorted(rows, reverse=True)], more


def _keys(project: Project, condition: str, order: str, most: int = -1) -> list[int]:
    """The highest by `order`, the newest first among equals; this project's before global ones."""
    current, bindings = queries.in_force(project)
    rows = [
        row
        for place in ("workspace = ?", "scope = 'global' AND +workspace != ?")
        for row in project.db.execute(
            f"SELECT key, {order}, scope = 'global' FROM memories WHERE {place} AND status = 'active'"
            f" AND {condition} AND kind != 'handoff' AND {current} ORDER BY {order} DESC, created_at DESC LIMIT ?",
            [project.workspace.id, *bindings, most],
        )
    ]
    return [key for key, *_ in sorted(rows, key=lambda row: (-row[1], row[2]))]
