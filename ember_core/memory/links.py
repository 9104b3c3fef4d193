"""The graph: links between memories."""

from dataclasses import dataclass

from ember_core.errors import EmberError
from ember_core.memory import queries
from ember_core.memory.fields import one_of
from ember_core.memory.journal import Change
from ember_core.memory.record import MEMORIES, Memory
from ember_core.memory.review import retire
from ember_core.memory.vectors import LIVE
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.search.hybrid import Search
from ember_core.text.terms import overlap, query_terms

LINK_KINDS = ("related", "supersedes", "contradicts", "derived-from")
MUTUAL = ("related", "contradicts")
RELATED, CONFLICTING = 0.55, 0.75  # similarity from which a neighbour is linked, and offered as a conflict
NEIGHBOURS = 3


@dataclass(frozen=True)
class Link:
    kind: str
    outgoing: bool
    other: Memory

    @property
    def label(self) -> str:
        """The link as read from this end."""
        reverse = {"supersedes": "superseded by", "derived-from": "source of"}
        return self.kind.replace("-", " ") if self.outgoing else reverse.get(self.kind, self.kind)

    def report(self) -> dict[str, object]:
        other = {"id": self.other.id, "status": self.other.status, "content": self.other.content}
        return {"kind": self.kind, "outgoing": self.outgoing, **other}


def links_of(project: Project, memory: Memory) -> list[Link]:
    rows = list(
        project.db.execute(
            "SELECT kind, 1, target FROM links WHERE source = ?1"
            " UNION SELECT kind, 0, source FROM links WHERE target = ?1",
            (memory.id,),
        )
    )
    return [
        Link(kind, bool(out), other) for kind, out, key in rows if (other := queries.by_id(project.db, key))
    ]


def add_link(change: Change, source: str, target: str, kind: str, *, present: bool = True) -> bool:
    """Link two ids, or unlink them. A mutual link is stored once, whichever way it is given."""
    first, second = sorted((source, target)) if kind in MUTUAL else (source, target)
    return change.link(first, second, kind, present=present)


def link(
    project: Project, author: Author, source: str, target: str, kind: str = "related", *, remove: bool = False
) -> tuple[Memory, Memory]:
    """Link two memories. A memory that an active one supersedes is retired."""
    kind = one_of("kind of link", kind.replace("_", "-"), LINK_KINDS)
    with Change(project, author, "unlink" if remove else "link") as change:
        first, second = queries.get(project.db, source), queries.get(project.db, target)
        if first.id == second.id:
            raise EmberError("A memory cannot be linked to itself.")
        if not add_link(change, first.id, second.id, kind, present=not remove) and remove:
            raise EmberError(
                f"These memories have no {kind} link. `ember show {first.short_id}` lists its links."
            )
        retires = kind == "supersedes" and not remove and first.status == "active" and second.status in LIVE
        if retires:
            retire(change, second, "superseded")
    if retires:
        from ember_core.memory.publish import follow  # too slow to import for a hook that saves a lesson

        follow(project, author, [second])
    elif kind == "supersedes":
        project.remarks.append(
            f"{second.short_id} stays {second.status}, and {first.short_id} {first.status}."
        )
    return first, second


def keep_both(change: Change, first_id: str, second_id: str) -> None:
    """Say that two memories which seemed to conflict are both right, for as long as their texts stay.

    The newer one holds the verdict, so that it is journalled and can be undone.
    """
    pair = [queries.get(change.db, each) for each in (first_id, second_id)]
    newer = max(pair, key=lambda memory: memory.key)
    hashes = [one.content_hash + other.content_hash for one, other in (pair, pair[::-1])]
    kept = dict.fromkeys([*newer.details.get("kept_both", ()), *hashes])
    change.update(newer, details={**newer.details, "kept_both": list(kept)})
    add_link(change, pair[0].id, pair[1].id, "contradicts", present=False)


def neighbours(project: Project, memory: Memory, most: int = NEIGHBOURS) -> list[tuple[Memory, float]]:
    """The active memories most like this one: by cosine, or without vectors by the share of terms in common."""
    embedder, terms = project.embedder, query_terms(memory.text)
    vectors = list(MEMORIES.vectors(project.db, embedder.tag, [memory.key]).values()) if embedder else []
    where, bindings = queries.belonging(project, "active")
    where += " AND key != ? AND kind != 'handoff'"
    search = Search(project.db, MEMORIES, [] if vectors else terms, where, [*bindings, memory.key])
    hits = search.hits(embedder.tag if embedder else "", vectors, most if vectors else 5 * most)
    found = queries.by_keys(project.db, [hit.key for hit in hits])
    scored = [
        (other, hit.cosines[0] if hit.cosines else overlap(set(terms), set(query_terms(other.text))))
        for hit in hits
        if (other := found.get(hit.key))
    ]
    return sorted(scored, key=lambda pair: -pair[1])[:most]


def link_neighbours(saving: Change, memory: Memory) -> list[Memory]:
    """Link a memory just saved to those near it, and return the ones near enough to conflict."""
    if memory.kind == "handoff":
        return []
    near = [
        pair
        for pair in neighbours(saving.project, memory)
        if pair[1] >= RELATED and pair[0].id != memory.supersedes
    ]
    if near:
        with Change(saving.project, saving.author, saving.action, resumes=saving.id) as change:
            for other, _ in near:
                add_link(change, memory.id, other.id, "related")
    return [other for other, similarity in near if similarity >= CONFLICTING]
