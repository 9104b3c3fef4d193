"""The tools that find and read memories."""

from itertools import chain, count, islice, takewhile
from typing import Annotated, Literal

from ember_core.freshness.anchors import spec_of
from ember_core.mcp.archive_tools import archived_lines
from ember_core.mcp.tool import MAX_REPLY, Call, Limit, Reply, about, keyword_note, page
from ember_core.memory.links import links_of
from ember_core.memory.record import KINDS, Memory
from ember_core.memory.verdicts import get_judged, is_recallable, judged, list_memories
from ember_core.project.project import Project
from ember_core.recall.briefing import Briefing, for_the_user
from ember_core.recall.rank import Recalled, recall
from ember_core.recall.render import entry, label, withheld_matches
from ember_core.recall.utility import note_read
from ember_core.text.clean import counted, listed, one_line, size
from ember_core.text.times import iso

ENTRY_BYTES, LINK_BYTES = 1000, 240
SPARE_BYTES = 50  # for the line that says how well an entry matches, or which link led to it
MOST_LINKS = 12
JUDGED = 200  # memories at a time, of a list that may be long
WITHHELD = {
    "pending": "it waits for the user's review",
    "rejected": "the user rejected it",
    "superseded": "it has been superseded",
    "archived": "it has been archived",
    "forgotten": "it has been forgotten",
}

Id = Annotated[str, about("A memory's id, such as 3f9a1c07")]
Kind = Literal[KINDS]  # type: ignore[valid-type]


def memory_recall(
    call: Call,
    query: str = "",
    limit: Limit = 5,
    kind: Kind | None = None,
    tags: list[str] | None = None,
    depth: Annotated[int, about("Steps of links to follow", ge=0)] = 0,
    deep: Annotated[bool, about("Search past conversations too")] = False,
) -> Reply:
    """Search this project's memory of decisions, conventions, lessons and handoffs, best match first.
    Use it before a design choice, on an unfamiliar error, or when the user refers to earlier work.
    With no query, gives the briefing: the rules and the last handoff."""
    project, kinds = call.project, [kind] if kind else []
    if not query.strip():
        return _newest(project, kinds, tags or [], limit) if kinds or tags else _briefing(project)
    withheld: list[Memory] = []
    found = recall(project, query, limit=limit, kinds=kinds, tags=tags or (), depth=depth, withheld=withheld)
    turns = archived_lines(project, query, limit) if deep else []
    lines = [_recalled(each, _share(len(found), taken=size("\n".join(turns)))) for each in found]
    note = f"{counted(len(found), 'memory', 'memories')} in {project.workspace.name}"
    note += f", and {counted(len(turns), 'archived turn')}." if deep else "."
    if any(each.is_close for each in found):
        note += " A match below 0.5 is weak; memory_read gives one in full."
    elif found:
        note += " None of these matches well: they are only the nearest."
    elif not deep:
        note += " Try other words, or `deep` for past conversations."
    if withheld:
        note += f" {withheld_matches(withheld)} memory_read says why."
    if turns:
        lines += ["From the archive, which nobody has reviewed:", *turns]
    return Reply(note + keyword_note(project), "\n".join(lines))


def _share(entries: int, taken: int = 0) -> int:
    """The bytes for each of so many entries, so that all fit one reply."""
    return max(min(ENTRY_BYTES, (MAX_REPLY - taken) // entries - SPARE_BYTES), LINK_BYTES)


def _newest(project: Project, kinds: list[str], tags: list[str], limit: int) -> Reply:
    pages = (
        list_memories(project, kinds=kinds, tags=tags, limit=JUDGED, offset=at) for at in count(0, JUDGED)
    )
    matching = chain.from_iterable(takewhile(bool, pages))
    found = list(islice((memory for memory in matching if is_recallable(project, memory)), limit))
    note = f"{counted(len(found), 'such memory', 'such memories')} in {project.workspace.name}, newest first."
    return Reply(note, "\n".join(entry(memory, _share(len(found))) for memory in found))


def _briefing(project: Project) -> Reply:
    """What a client with hooks is given when a session starts."""
    lines, news = Briefing(project, "").block.body(), for_the_user(project)
    name = project.workspace.name
    note = f"The briefing for {name}. A query finds more." if lines else f"{name} has no memories to recall."
    return Reply(f"{note} For the user: {news}" if news else note, lines)


def _recalled(found: Recalled, limit: int) -> str:
    via = found.via
    how = f"by a {via['kind']} link with {via['id'][:8]}" if via else f"match {found.match:.2f}"
    return f"{entry(found.memory, limit, part=found.part)}\n  ({how})"


def memory_read(
    call: Call, id: Id, offset: Annotated[int, about("To go on with a long text", ge=0)] = 0
) -> Reply:
    """Read one memory in full, with its files, origin and linked memories."""
    project = call.project
    memory = get_judged(project, id)
    links = _links(project, memory)
    if not is_recallable(project, memory):
        return Reply(f"{memory.short_id} is withheld: {why_withheld(memory)}.", "\n".join(links))
    if not offset:
        note_read(project, [memory.id])
    text, end = page(memory.text, offset)
    note = f"There is more: call again with offset={end}." if end else ""
    return Reply(note, "\n".join([f"- {label(memory)}", *_facts(memory), "", text, "", *links]).strip())


def why_withheld(memory: Memory) -> str:
    """The reason, for a judged memory that is not recallable."""
    if memory.status != "active":
        return WITHHELD[memory.status]
    if memory.servable:
        return "it has expired, or belongs to another branch"
    cause = one_line(memory.verdict.reason if memory.verdict else "", 300).rstrip(".")
    return f"it is stale ({cause}). Read the code, and save what is true now with memory_supersede"


def _facts(memory: Memory) -> list[str]:
    facts = {
        "Saved": iso(memory.created_at)[:10] + (f" on {memory.branch}" if memory.branch else ""),
        "Files": listed([spec_of(anchor) for anchor in memory.anchors], 20),
        "Tags": listed(memory.tags, 20),
        "Confidence": memory.confidence < 1 and f"{memory.confidence:g}",
        "Expires": memory.expires_at and iso(memory.expires_at)[:10],
    }
    return [f"{name}: {one_line(value, 1000)}" for name, value in facts.items() if value]


def _links(project: Project, memory: Memory) -> list[str]:
    links = [link for link in links_of(project, memory) if link.other.status == "active"]
    links = sorted(links, key=lambda link: link.kind == "related")[:MOST_LINKS]
    judged(project, [link.other for link in links])
    shown = [link for link in links if is_recallable(project, link.other)]
    return [f"{link.label.capitalize()}: {entry(link.other, LINK_BYTES)[2:]}" for link in shown]
