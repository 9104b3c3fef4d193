"""Importing a file of notes, and following it: its new notes arrive, and those that left it are retired."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, Literal
from uuid import NAMESPACE_URL, uuid5

from ember_core.errors import EmberError
from ember_core.exchange.jsonl import Imported
from ember_core.exchange.markdown import Note, read_markdown, split_notes
from ember_core.exchange.merge import Outcome, portable_key, was_taken_back
from ember_core.exchange.versions import BATCH
from ember_core.freshness.anchorer import Anchorer
from ember_core.memory import lessons, notes, queries
from ember_core.memory.fields import checked, checked_text, new_memory
from ember_core.memory.journal import Change
from ember_core.memory.notes import file_on_disk, has_left_its_file, origin_of
from ember_core.memory.purge import was_purged
from ember_core.memory.record import STATUSES, Memory
from ember_core.memory.review import activate
from ember_core.memory.save import anchors_for, find_repeat
from ember_core.memory.trust import starting_status
from ember_core.memory.vectors import LIVE
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.settings.instruction_files import at_home, is_instruction_file
from ember_core.text.clean import clean
from ember_core.text.limits import MAX_NAME
from ember_core.text.terms import overlap, query_terms
from ember_core.text.times import now

REWORDED = 0.4  # the share of terms from which a new note is taken for a new text of one that left
_GENERAL = (
    "",
    "claude",
    "agents",
    "agent",
    "gemini",
    "copilot-instructions",
    "guidelines",
    "memory",
    "readme",
)


@dataclass(frozen=True)
class NotesFile:
    name: str  # as in a note's origin; empty for piped text
    scope: Literal["workspace", "global"] = "workspace"
    agent: str | None = None  # the client whose own memory file this is
    is_followed: bool = True


def notes_file(project: Project, path: str | os.PathLike[str]) -> NotesFile:
    """What a file on disk is to this project. The user's own instruction files hold in every project."""
    real, home = os.path.realpath(path), os.path.join(os.path.realpath(os.path.expanduser("~")), "")
    is_global = real in map(os.path.realpath, at_home())
    outside = f"~/{real[len(home) :]}" if real.startswith(home) else real
    name = (not is_global and project.checkout.relative(real)) or outside.replace(os.sep, "/")
    return NotesFile(clean(name), "global" if is_global else "workspace")


def notes_in(file: NotesFile, text: str) -> list[Note]:
    """A file's notes. Those of an instruction file in a subfolder reach only that folder."""
    *folders, name = file.name.split("/")
    found = split_notes(text, is_about_a_topic=name.lower().partition(".")[0] not in _GENERAL)
    base = "/".join(folders).partition("/.")[0] if folders and folders[0][:1] != "." else ""
    if not (base and notes.is_inside(file.name) and is_instruction_file(file.name)):
        return found
    return [replace(note, reach=tuple(_under(base, glob) for glob in note.reach or ["**"])) for note in found]


def _under(folder: str, glob: str) -> str:
    if glob.startswith(f"{folder}/"):
        return glob
    return f"{folder}/{glob.lstrip('/')}" if "/" in glob or glob == "**" else f"{folder}/**/{glob}"


def import_notes(
    project: Project,
    author: Author,
    file: NotesFile,
    found: Sequence[Note],
    *,
    approve: bool = False,
    resumes: int | None = None,
) -> Imported:
    """Make the store agree with a file's notes, without vectors. New ones start as `approve` or their source says."""
    result = Imported(change=resumes)
    fresh = _memories(project, file, found, approve, result)
    known = _known(project, file)
    anchorer, gone = Anchorer(project.checkout), _gone(project, file, known, fresh)
    waiting = list(_anchored(anchorer, fresh, known, result))
    for start in range(0, len(waiting) + 1, BATCH):
        with Change(project, author, "import", resumes=result.change) as change:
            for memory in waiting[start : start + BATCH]:
                result.count(_take(change, memory, known.get(memory.revision), gone, approve), memory)
            if start + BATCH > len(waiting):
                for memory in gone.values():
                    _retire(change, memory)
                _note_read(project, file, list(fresh))
        result.change = change.id
    result.retired = len(gone)
    result.refused.sort()
    return result


def count_new(project: Project, file: NotesFile, found: Sequence[Note]) -> int:
    """How many of the notes `import_notes` would add."""
    known = _known(project, file)
    fresh = _memories(project, file, found, False, Imported())
    new = (memory for revision, (_, memory) in fresh.items() if revision not in known)
    return sum(not _repeat(project, memory) and not was_purged(project, memory) for memory in new)


def follow_notes(project: Project) -> Imported:
    """Read again each file that notes in use came from, if it has been read on this machine or is the project's."""
    total = Imported()
    where, bindings = queries.belonging(project, None)
    rows = project.db.execute(
        "SELECT DISTINCT details ->> '$.note.file', scope = 'global' FROM memories"
        f" WHERE {where} AND instr(details, '\"note\"') AND details ->> '$.note.revision' NOT NULL"
        " AND (status IN ('active', 'pending') OR details ->> '$.note.left')",
        bindings,
    )
    for name, is_global in rows.fetchall():
        result = _follow(project, NotesFile(str(name), "global" if is_global else "workspace"))
        total.added, total.retired = total.added + result.added, total.retired + result.retired
    return total


def _follow(project: Project, file: NotesFile) -> Imported:
    last = notes.last_read(project, file.name, file.scope)
    if not (last["is_followed"] if last else notes.is_inside(file.name) and is_instruction_file(file.name)):
        return Imported()
    file, path = replace(file, agent=last and last["agent"]), file_on_disk(project.checkout.root, file.name)
    if last and last["mark"] == notes.mark_of(path):
        return Imported()
    if not os.path.isfile(
        path
    ):  # a client that deletes its memory takes it back; a person may have moved to Ember
        return import_notes(project, Author("import"), file, []) if file.agent else Imported()
    try:
        with open(path, "rb") as stream:
            found = notes_in(file, read_markdown(stream))
    except (OSError, EmberError):
        return Imported()
    if last:
        return import_notes(project, Author("import", file.agent), file, found)
    with project.db:  # the notes came from another machine, whose checkout may be ahead of this one
        _note_read(project, file, list(_memories(project, file, found, False, Imported())))
    return Imported()


def _note_read(project: Project, file: NotesFile, revisions: list[str]) -> None:
    if file.name:
        mark = notes.mark_of(file_on_disk(project.checkout.root, file.name))
        read: notes.Read = {
            "mark": mark,
            "revisions": revisions,
            "agent": file.agent,
            "is_followed": file.is_followed,
        }
        notes.note_read(project, file.name, file.scope, read)


def _memories(
    project: Project, file: NotesFile, found: Sequence[Note], approve: bool, result: Imported
) -> dict[str, tuple[int, Memory]]:
    """Each note's line and unsaved memory, by revision. The id is the same on each of a person's machines."""
    author, fresh = Author("import", file.agent), dict[str, tuple[int, Memory]]()
    owner = "" if file.scope == "global" else portable_key(project)
    here: dict[str, Any] = {"branch": project.checkout.branch, "commit_sha": project.checkout.commit}
    for note in found:
        try:
            fields = checked(content=note.content, title=note.title, kind=note.kind, tags=note.tags)
            reach = [checked_text("A pattern of files", glob, MAX_NAME) for glob in note.reach]
        except EmberError as error:
            result.refused.append((note.line, str(error)))
            continue
        memory = new_memory(project, author, scope=file.scope, **fields, **here)
        if file.name:
            memory.id = str(uuid5(NAMESPACE_URL, f"{owner}:{file.name}:{memory.revision}"))
            memory.details = {
                "note": {"file": file.name, "line": note.line, "reach": reach, "revision": memory.revision}
            }
        if file.agent:
            memory.details["lesson"] = lessons.learned("model", memory.created_at)
        memory.status = starting_status(project, author, memory, vouched=approve)
        memory.reviewed_at = now() if approve else None
        result.skipped += memory.revision in fresh
        fresh.setdefault(memory.revision, (note.line, memory))
    return fresh


def _anchored(
    anchorer: Anchorer, fresh: dict[str, tuple[int, Memory]], known: dict[str, Memory], result: Imported
) -> Iterator[Memory]:
    for revision, (line, memory) in fresh.items():
        try:
            memory.anchors = [] if revision in known else anchors_for(anchorer, memory, ())
            yield memory
        except EmberError as error:
            result.refused.append((line, str(error)))


def _known(project: Project, file: NotesFile) -> dict[str, Memory]:
    """The memories that came from a file, by the revision that it gave them."""
    where, bindings = queries.belonging(project, None)
    clause = f"{where} AND instr(details, '\"note\"') AND details ->> '$.note.file' = ?"
    found = queries.select(project.db, clause, [*bindings, file.name])
    return {origin["revision"]: memory for memory in found if (origin := origin_of(memory))}


def _gone(
    project: Project, file: NotesFile, known: dict[str, Memory], fresh: dict[str, Any]
) -> dict[str, Memory]:
    """The notes in use that have left the file. One that the user has edited in Ember is theirs, and stays."""
    last = notes.last_read(project, file.name, file.scope)
    # Outside the repository, another machine's file of the same name is another file.
    had = known if notes.is_inside(file.name) else set(last["revisions"] if last else ())
    return {
        memory.id: memory
        for revision, memory in known.items()
        if revision in had and revision not in fresh and revision == memory.revision and memory.status in LIVE
    }


def _repeat(project: Project, memory: Memory) -> Memory | None:
    """A memory that says the same. Under another heading, or with another reach, a note may say something else."""
    other = find_repeat(project, memory, STATUSES)
    ours, theirs = origin_of(memory), other and origin_of(other)
    if not (other and ours and theirs):
        return other
    has_moved = theirs.get("left") or has_left_its_file(project, other)
    is_retitled = other.title != memory.title and (has_moved or ours["file"] == theirs["file"])
    return None if is_retitled or (ours["reach"] != theirs["reach"] and not has_moved) else other


def _take(
    change: Change, new: Memory, known: Memory | None, gone: dict[str, Memory], approve: bool
) -> Outcome:
    project = change.project
    old = queries.by_id(change.db, known.id if known else new.id) or _repeat(project, new)
    if not old:
        if was_purged(project, new):
            return "skipped"
        new.supersedes = _predecessor(new, gone)
        change.insert(new)
        if new.supersedes:
            _retire(change, gone[new.supersedes], successor=new)
        return "added"
    origin = origin_of(old)
    has_left = bool(origin and origin.get("left") and old.status in ("superseded", "archived"))
    returns = has_left or was_taken_back(project, old)
    # Ember 0.1 kept no origin, and only the innermost heading.
    is_early = old.source == "import" and (new.title or "").endswith(old.title or "")
    is_unclaimed = has_left_its_file(project, old) if origin else is_early
    if origin_of(new) and (known or returns or is_unclaimed):
        change.update(old, details={**old.details, "note": new.details["note"]})
        if not known and old.content == new.content:
            change.update(old, title=new.title)
    if returns:
        change.update(old, status="active" if has_left and not old.unreviewed else new.status)
    if approve and (old.status == "pending" or (returns and old.unreviewed)):
        activate(change, old)
        return "added" if returns else "updated"
    new.status = old.status
    return "added" if returns else "skipped"


def _predecessor(new: Memory, gone: dict[str, Memory]) -> str | None:
    """The note that a new one is a rewording of: the only one under its heading, or one with most of its terms."""
    left = [memory for memory in islice(gone.values(), BATCH) if memory.status in LIVE]
    scored = [(overlap(_terms(new.content), _terms(memory.content)), memory.id) for memory in left]
    if scored and max(scored)[0] >= REWORDED:
        return max(scored)[1]
    return left[0].id if len(gone) == len(left) == 1 and left[0].title == new.title else None


@lru_cache(maxsize=2 * BATCH)
def _terms(text: str) -> set[str]:
    return set(query_terms(text))


def _retire(change: Change, memory: Memory, successor: Memory | None = None) -> None:
    if memory.status in LIVE:
        details = {**memory.details, "note": {**memory.details["note"], "left": True}}
        change.update(memory, status="superseded" if successor else "archived", details=details)
        if successor:
            change.link(successor.id, memory.id, "supersedes")
