"""How two copies of a memory become one, field by field and without a clock.

Each field has a count of its changes, and the higher count wins. Equal counts are settled by the values, so
machines that merge the same copies in any order end alike. Each tag, link and detail is a field of its own.
The counts are brought up to date when a memory is about to travel, by comparing hashes: saving pays nothing,
and a change that was taken back meanwhile is none.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict

import apsw

from ember_core.memory import queries
from ember_core.memory.record import MAX_LINEAGE, Memory
from ember_core.memory.vectors import LIVE
from ember_core.store.connection import try_write
from ember_core.text.clean import clean
from ember_core.text.digest import digest

BATCH = 200  # memories in a transaction: short enough that a hook need not spool
OF_THE_TEXT = ("text", "anchors", "details:earlier")
GROUPS = {"text": ("title", "content"), "anchors": ("anchors", "commit_sha"), "place": ("scope", "branch")}
SINGLES = (
    "kind", "status", "importance", "confidence", "pinned", "created_at", "updated_at", "expires_at",
    "reviewed_at", "source", "agent", "session", "supersedes",
)  # fmt: skip
# Of two statuses that were set at once, the later one here wins: a verdict over none, and a no over a yes.
_PRECEDENCE = ("pending", "archived", "active", "superseded", "rejected", "forgotten")
_UNCOUNTED = "SELECT key FROM memories LEFT JOIN versions ON memory = key WHERE changed IS NOT 0"

Link = tuple[str, str]  # kind, target
Values = dict[str, Any]  # by the name of a field, which may be any tag, link or detail


class Portable(TypedDict):
    """What travels beside a memory's row."""

    counts: dict[str, int]
    texts: list[str]


class _Stamps(Portable):
    """What the `versions` table keeps of a copy."""

    hashes: dict[str, str]
    before: NotRequired["_Stamps"]  # what holds again if the import with this `change` is undone
    change: NotRequired[int]


@dataclass(frozen=True)
class Copy:
    """A memory as one machine has it. A field that is not set has no value, and one never changed no count."""

    values: Values
    counts: dict[str, int]
    texts: list[str]  # the revisions that it has travelled with, the present one last

    def count(self, name: str) -> int:
        return self.counts.get(name, 0)

    def rank(self, name: str) -> tuple[int, Any]:
        """Orders the two copies of a field."""
        if name == "text":
            return self.count(name), self.texts[::-1]
        if name == "status":
            return self.count(name), _PRECEDENCE.index(self.values[name])
        return self.count(name), _canonical(self.values[name]) if name in self.values else ""

    @property
    def revision(self) -> str:
        return self.texts[-1]

    @property
    def is_live(self) -> bool:
        return self.values["status"] in LIVE

    def follows(self, other: "Copy") -> bool:
        """Whether this text was written by someone who had the other."""
        return self.count("text") > other.count("text") and other.revision in self.texts

    def was_edited_while_retired_in(self, other: "Copy") -> bool:
        is_retired = not other.is_live and other.rank("status") > self.rank("status")
        return self.is_live and is_retired and self.revision != other.revision

    def portable(self) -> Portable:
        return {"counts": dict(sorted(self.counts.items())), "texts": self.texts}


def values_of(memory: Memory, links: Iterable[Link]) -> Values:
    values = {name: getattr(memory, name) for name in SINGLES}
    values |= {name: [getattr(memory, each) for each in group] for name, group in GROUPS.items()}
    values |= {f"link:{kind}:{target}": True for kind, target in links}
    values |= _members(memory.tags, memory.details)
    return {name: value for name, value in values.items() if value is not None}


def _members(tags: Iterable[str], details: Mapping[str, Any]) -> Values:
    return {f"tag:{tag}": True for tag in tags} | {f"details:{key}": each for key, each in details.items()}


def named(values: Mapping[str, Any], family: str) -> Values:
    """The tags, links or details among some values."""
    start = f"{family}:"
    return {name.removeprefix(start): value for name, value in values.items() if name.startswith(start)}


def revision_of(memory: Memory) -> str:
    """The memory's revision after the tidying that it gets on arrival."""
    return Memory(title=memory.title, content=clean(memory.content).strip()).revision


def arrived(memory: Memory, links: Iterable[Link], counts: Mapping[str, int], texts: list[str]) -> Copy:
    """The copy that a row describes. If its text was edited by hand, that is one more change."""
    counts = {name: count for name, count in counts.items() if count}
    if texts[-1:] != [revision := revision_of(memory)]:
        counts["text"], texts = counts.get("text", 0) + 1, [*texts, revision]
    return Copy(values_of(memory, links), counts, texts[-MAX_LINEAGE:])


def join(ours: Copy, theirs: Copy, held: Collection[str] = ()) -> Copy:
    """Each field from the copy that wins it, but the `held` ones from ours."""

    def winner(name: str) -> Copy:
        # Anchors were made for one text, so they go with it.
        decides = "text" if name == "anchors" and ours.rank("text") != theirs.rank("text") else name
        return ours if name in held or ours.rank(decides) >= theirs.rank(decides) else theirs

    winners = {name: winner(name) for name in {*ours.values, *ours.counts, *theirs.values, *theirs.counts}}
    return Copy(
        {name: copy.values[name] for name, copy in winners.items() if name in copy.values},
        {name: copy.counts[name] for name, copy in winners.items() if name in copy.counts},
        winners["text"].texts,
    )


def knowing(copy: Copy, texts: Iterable[str]) -> Copy:
    """Put the texts that lost a conflict before a copy's own, so that older rows raise no second one."""
    others = [revision for revision in dict.fromkeys(texts) if revision not in copy.texts]
    return replace(copy, texts=[*others, *copy.texts][-MAX_LINEAGE:])


def copy_of(db: apsw.Connection, memory: Memory) -> Copy:
    """This machine's copy, with what has changed since it was last kept counted in."""
    values, revision = _stored_values(db, memory), revision_of(memory)
    kept = _kept(db, memory)
    if kept is None:
        counts = dict.fromkeys(changed_here(db, memory), 1) | {"text": len(memory.lineage) - 1}
        return Copy(values, {name: n for name, n in counts.items() if n}, [*memory.lineage[:-1], revision])
    counts, hashes = kept["counts"], _hashes(values)
    for name in {*hashes, *kept["hashes"]}:
        if hashes.get(name) != kept["hashes"].get(name):
            counts[name] = counts.get(name, 0) + 1
    return arrived(memory, links_in(values), counts, kept["texts"])


def with_values(db: apsw.Connection, memory: Memory, copy: Copy) -> Copy:
    """A copy's counts on the values as they were stored, so that storing them does not count as a change."""
    return replace(copy, values=_stored_values(db, memory))


def _stored_values(db: apsw.Connection, memory: Memory) -> Values:
    return values_of(memory, db.execute("SELECT kind, target FROM links WHERE source = ?", (memory.id,)))


def links_in(values: Mapping[str, Any]) -> list[Link]:
    return [(kind, target) for kind, _, target in (name.partition(":") for name in named(values, "link"))]


def _kept(db: apsw.Connection, memory: Memory) -> _Stamps | None:
    stamps = db.execute("SELECT stamps FROM versions WHERE memory = ?", (memory.key,)).get
    kept: _Stamps | None = json.loads(stamps) if stamps else None
    if kept and "before" in kept:
        sql = "SELECT 1 FROM journal WHERE memory = ? AND change = ? AND undone LIMIT 1"
        return kept["before"] if db.execute(sql, (memory.id, kept["change"])).get else kept
    return kept


def keep(db: apsw.Connection, memory: Memory, copy: Copy, *, sent: bool = False) -> bool:
    """Note the copy that this machine now has. Returns whether the sync remote is known to hold it."""
    is_sent = db.execute(
        "INSERT INTO versions VALUES (?1, ?2, 0, ?3) ON CONFLICT DO UPDATE"
        " SET stamps = ?2, changed = 0, sent = ?3 OR (sent AND stamps = ?2) RETURNING sent",
        (memory.key, _canonical(_stamps(copy)), sent),
    ).get
    return bool(is_sent)


def keep_undoable(db: apsw.Connection, memory: Memory, copy: Copy, before: Copy, change: int) -> None:
    """`keep` for an import. If that is undone, the counts go back too, and the file can be imported again."""
    stamps = _canonical({**_stamps(copy), "before": _stamps(before), "change": change})
    db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, 0, 0)", (memory.key, stamps))


def start_again(db: apsw.Connection, memory: Memory, copy: Copy) -> None:
    """Give a memory that returns after an undone import the file's counts, unless sync has told of the undo."""
    if not db.execute("SELECT sent FROM versions WHERE memory = ?", (memory.key,)).get:
        keep(db, memory, with_values(db, memory, copy))


def has_uncounted_changes(db: apsw.Connection) -> bool:
    return db.execute(f"{_UNCOUNTED} LIMIT 1").get is not None


def count_changes(db: apsw.Connection) -> None:
    """Bring the counts of every memory up to date, unless the store cannot be written."""
    keys = [key for (key,) in db.execute(_UNCOUNTED)]

    def write() -> None:
        for memory in queries.by_keys(db, keys[-BATCH:]).values():
            keep(db, memory, copy_of(db, memory))

    while keys and try_write(db, write, wait=True):
        del keys[-BATCH:]


def changed_here(db: apsw.Connection, memory: Memory) -> set[str]:
    """The fields that the journal shows to have been changed on this machine. For memories without counts."""
    rows = db.execute(
        "SELECT before, after FROM journal JOIN changes ON changes.id = change WHERE memory = ?"
        " AND before NOT NULL AND NOT undone AND action NOT IN ('import', 'undo')",
        (memory.id,),
    )
    names: set[str] = set()
    for before, after in (map(json.loads, row) for row in rows):
        names |= after.keys() & SINGLES
        names |= {name for name, group in GROUPS.items() if after.keys() & group}
        old, new = (_members(each.get("tags", ()), each.get("details", {})) for each in (before, after))
        names |= {name for name in {*old, *new} if old.get(name) != new.get(name)}
    return names


def guessed(ours: Copy, theirs: Copy, changed: set[str], *, is_newer: bool) -> Copy:
    """Counts for a row that has none, as from Ember 0.1: if newer, it wins what was not `changed` here."""
    steps = {
        name: 1 if is_newer and name not in changed else -1
        for name in {*ours.values, *theirs.values}
        if not name.startswith("link:")
    }
    is_approval = ours.values["status"] == "pending" and theirs.values["status"] == "active"
    steps["status"] = 1 if is_approval or (is_newer and not theirs.is_live) else -1
    steps["reviewed_at"] = 0 if "reviewed_at" not in ours.values else -1
    is_ahead, is_behind = ours.revision in theirs.texts, theirs.revision in ours.texts
    if is_ahead and is_behind and ours.revision != theirs.revision:  # one side went back to an earlier text
        is_ahead, is_behind = is_newer, not is_newer
    steps["text"] = is_ahead - is_behind
    same = {name for name in steps if name != "text" and ours.values.get(name) == theirs.values.get(name)}
    counts = {name: ours.count(name) + step * (name not in same) for name, step in steps.items()}
    texts = ours.texts if ours.revision == theirs.revision else theirs.texts
    return replace(theirs, counts={name: count for name, count in counts.items() if count}, texts=texts)


def _stamps(copy: Copy) -> _Stamps:
    return {"counts": copy.counts, "texts": copy.texts, "hashes": _hashes(copy.values)}


def _hashes(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: digest(_canonical(value))[:12] for name, value in values.items() if name != "text"}


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
