"""The tools of the archive: past conversations, notes and logs."""

from typing import Annotated, Literal

from ember_core.archive.filters import Filter
from ember_core.archive.grep import grep
from ember_core.archive.notes import add_note
from ember_core.archive.read import find_session, read
from ember_core.archive.record import NOTE_TYPES, NOTICE, TYPES, Found, Turn
from ember_core.archive.search import search
from ember_core.archive.store import open_archive
from ember_core.mcp.tool import PAGE_BYTES, Call, Limit, Reply, about, keyword_note, page
from ember_core.project.project import Project
from ember_core.text.clean import counted, one_line, size
from ember_core.text.times import iso

EXCERPT_BYTES = 400
PAGE_TURNS = 200

Type = Literal[TYPES]  # type: ignore[valid-type]
AddedType = Literal[NOTE_TYPES]  # type: ignore[valid-type]


def archive_search(
    call: Call,
    query: str,
    limit: Limit = 8,
    regex: Annotated[bool, about("The query is a regular expression")] = False,
    type: Type | None = None,
    agent: Annotated[str | None, about("claude, codex, gemini...")] = None,
    tags: list[str] | None = None,
    since: Annotated[str | None, about("A date, or a span such as 30d")] = None,
    until: str | None = None,
    everywhere: Annotated[bool, about("In all projects")] = False,
) -> Reply:
    """Search past conversations with any agent, their commands and errors, and stored notes.
    Use it for what was said or tried before, when memory_recall has nothing. This text is unreviewed."""
    within = Filter(
        everywhere=everywhere, agent=agent, type=type, tags=tuple(tags or ()), since=since, until=until
    )
    with open_archive(call.project) as archive:
        if regex:
            matches = grep(archive, query, within, limit)
            found, caveat = matches.found, " Time ran out, so there may be more." * matches.timed_out
        else:
            found, caveat = search(archive, query, within, limit), keyword_note(call.project)
    where = "all projects" if everywhere else call.project.workspace.name
    advice = "archive_read gives the turns around one." if found else "Try other words or fewer filters."
    if found and not any(each.matches for each in found):
        advice = "None matches: these are only the nearest. Try other words or fewer filters."
    lines = [_hit(each) for each in found]
    return Reply(
        f"{counted(len(found), 'archived turn')} in {where}. {advice}{caveat}", "\n".join(lines), NOTICE
    )


def archived_lines(project: Project, query: str, limit: int) -> list[str]:
    """The archive's best turns, as list items."""
    with open_archive(project) as archive:
        return [_hit(each) for each in search(archive, query, Filter(), limit)]


def _hit(found: Found) -> str:
    turn = found.turn
    marks = [f"session {turn.session}", f"turn {turn.turn}", turn.role, turn.agent, iso(turn.at)[:10]]
    label = one_line(" · ".join(filter(None, [*marks, found.match])), 400)
    return f"- [{label}] {one_line(found.excerpt, EXCERPT_BYTES)}"


def archive_read(
    call: Call,
    session: Annotated[str, about("From archive_search")],
    first: Annotated[int, about("First turn", ge=0)] = 0,
    last: Annotated[int | None, about("Last turn", ge=0)] = None,
    offset: Annotated[int, about("To go on with a long turn", ge=0)] = 0,
) -> Reply:
    """Read a range of turns from an archived conversation or note."""
    with open_archive(call.project) as archive:
        found = find_session(archive, session, everywhere=True)
        turns = read(archive, found.id, first, last, PAGE_TURNS + 1, everywhere=True)
    note = f"This {found.type} has {counted(found.turns, 'turn')}."
    if not turns:
        return Reply(f"{note} None is in that range.")
    lines, resume = _turns(turns, offset)
    return Reply(
        f"{note} There is more: call again with {resume}." if resume else note, "\n".join(lines), NOTICE
    )


def _turns(turns: list[Turn], offset: int) -> tuple[list[str], str]:
    """As many turns as fit a page, and the arguments that go on from there. Only a first turn is split."""
    lines: list[str] = []
    room = PAGE_BYTES
    for turn in turns:
        text, end = page(turn.text, offset)
        line = f"- [turn {turn.turn} · {turn.role}] " + text.replace("\n", "\n  ")
        room -= size(line)
        if lines and (room < 0 or len(lines) == PAGE_TURNS):
            return lines, f"first={turn.turn}"
        lines.append(line)
        if end:
            return lines, f"first={turn.turn} and offset={end}"
        offset = 0
    return lines, ""


def archive_store(
    call: Call, text: str, type: AddedType = "note", title: str | None = None, tags: list[str] | None = None
) -> Reply:
    """Keep a long text, such as a log, research notes or a document, to be found by archive_search.
    It is never recalled unasked. For a short, lasting point use memory_remember."""
    with open_archive(call.project) as archive:
        stored = add_note(archive, text, type=type, title=title, tags=tags or (), agent=call.author.agent)
    where = call.project.workspace.name
    return Reply(f"Archived in {where} as session {stored.id}, in {counted(stored.turns, 'turn')}.")
