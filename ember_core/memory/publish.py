"""Which memories have been which shared file, and keeping those files in step with their author's changes.

Each text that a file has had is a memory of its own.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ember_core.errors import EmberError
from ember_core.memory import queries, shared_file
from ember_core.memory.record import Memory
from ember_core.memory.shared_folder import note_written
from ember_core.memory.verdicts import get_judged, home_project
from ember_core.project.author import Author
from ember_core.project.project import Project

_HERE = "EXISTS (SELECT 1 FROM memories WHERE id = memory AND (workspace = :workspace OR scope = 'global'))"


@dataclass(frozen=True)
class Version:
    """A row of `shared`, whose migration explains the fields."""

    memory: Memory
    state: str
    stated: dict[str, str]
    mine: bool

    def has_text_of(self, stated: dict[str, str]) -> bool:
        """Whether a file has this version's text, as it is stored or as the file last had it, in any layout."""
        if stated["text"] == self.stated.get("text") or stated["form"] == self.stated.get("form"):
            return True
        return stated["form"] == shared_file.form_of(self.memory.title, self.memory.content)

    def changed_in(self, stated: dict[str, str]) -> set[str]:
        """The fields, apart from the text, that a file now gives otherwise."""
        return {name for name in shared_file.FIELDS if self.stated.get(name, stated[name]) != stated[name]}


def share(project: Project, author: Author, memory_id: str) -> tuple[Memory, str]:
    """Write a memory's file, and return the memory with the file's path from the root."""
    memory = get_judged(project, memory_id)
    refusals = {
        "Only a person can share a memory.": not author.is_person,
        f"It is {memory.status}; only active memories are shared.": memory.status != "active",
        "It belongs to another workspace; share it from there.": home_project(project, memory) is not project,
        f"It is stale here. If it still holds: `ember confirm {memory.short_id}`.": memory.freshness == "stale",
    }  # fmt: skip
    if reason := next((reason for reason, applies in refusals.items() if applies), None):
        raise EmberError(f"{memory.short_id} was not shared. {reason}")
    path = shared_path(project, memory.id, memory.supersedes) or shared_file.path_for(memory)
    _write(project, memory, path)
    return memory, path


def unshare(project: Project, author: Author, memory_id: str) -> tuple[Memory, str]:
    """Delete a memory's file. The memory itself stays."""
    memory = get_judged(project, memory_id)
    path = shared_path(project, memory.id)
    if not path or not author.is_person or not shared_file.place(project.checkout, path).exists():
        raise EmberError(f"{memory.short_id} has no shared file in this checkout.")
    shared_file.place(project.checkout, path).unlink()
    drop_versions(project, path)
    return memory, path


def follow(project: Project, author: Author, memories: Iterable[Memory]) -> None:
    """Rewrite or delete the files of memories that this person shared and has just changed.

    An agent's change, a teammate's memory, or a file changed from outside waits for an explicit `ember share`.
    """
    project.after_commit(lambda: _follow_all(project, author, memories))


def _follow_all(project: Project, author: Author, memories: Iterable[Memory]) -> None:
    files: dict[str, list[Memory]] = {}
    for memory in memories:
        if path := shared_path(project, memory.id, memory.supersedes):
            note_successor(project, memory)
            files.setdefault(path, []).append(memory)
    for path, changed in files.items() if author.is_person else ():
        there = home_project(project, changed[0])
        try:
            remark = _follow(there, path, {memory.id for memory in changed})
        except (EmberError, OSError) as error:  # the change itself is saved, and must not seem to have failed
            remark = f"{path} is as it was: {getattr(error, 'strerror', error)}"
        project.remarks += filter(None, [remark])


def _follow(project: Project, path: str, changed: set[str]) -> str | None:
    """Bring one file up to date if it is this person's to change. Returns what they should be told."""
    versions, file = versions_of(project, path), shared_file.place(project.checkout, path)
    active = next((each for each in versions if each.memory.status == "active"), None)
    if active and active.memory.id not in changed:
        return None
    if not file.exists():
        if not (active and active.mine and active.state == "removed"):
            return None
    elif not _is_as_written(project, path, versions) or (active and not active.mine):
        if active:
            return f"{path} is as it was. `ember share {active.memory.short_id}` rewrites it for the team."
        return f"{path} is still there, and your teammates keep it."
    if not active:
        file.unlink()
        note_removed(project, path, by_me=True)
        return f"Deleted {path}. Commit that for your teammates."
    return (
        f"Rewrote {path}. Commit that for your teammates." if _write(project, active.memory, path) else None
    )


def _is_as_written(project: Project, path: str, versions: list[Version]) -> bool:
    stated = shared_file.statement(shared_file.read(project.checkout, path))
    written = (each for each in versions if each.mine and each.stated and not each.changed_in(stated))
    return any(
        stated["text"] == each.stated["text"] or stated["form"] == each.stated.get("form") for each in written
    )


def _write(project: Project, memory: Memory, path: str) -> bool:
    """False if the file said this already, in whatever layout a formatter has given it."""
    file, text = shared_file.place(project.checkout, path), shared_file.render(memory)
    row = shared_file.parse(text)
    if differs := not shared_file.says(project.checkout, path, row):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    with project.db:
        note_written(project, path)
        note_present(
            project,
            memory,
            path,
            stated_for(memory, shared_file.statement(row)),
            mine=memory.source != "team",
        )
    return differs


def stated_for(memory: Memory, stated: dict[str, str]) -> dict[str, str]:
    """A file's statement, with the marks of the stored text if it is that. Any other stored text then differs."""
    is_same = stated["form"] == shared_file.form_of(memory.title, memory.content)
    return {**stated, "revision": memory.revision * is_same, "content": memory.content_hash * is_same}


def shared_path(project: Project, *memory_ids: str | None) -> str | None:
    """The file of the first of these memories that was ever shared."""
    sql = "SELECT path FROM shared WHERE memory = ?"
    return next((str(path) for each in memory_ids if (path := project.db.execute(sql, (each,)).get)), None)


def versions_of(project: Project, path: str) -> list[Version]:
    """The memories that have been this file, the latest first."""
    rows = _here(project, "SELECT memory, state, stated, mine FROM shared WHERE path = :path", path=path)
    versions = [
        Version(queries.get(project.db, memory_id), state, json.loads(stated), bool(mine))
        for memory_id, state, stated, mine in rows
    ]
    return sorted(versions, key=lambda version: -version.memory.key)


def present_paths(project: Project, *, of_teammates: bool = False) -> set[str]:
    """The files that are not known to be deleted."""
    sql = "SELECT path, source FROM shared JOIN memories ON id = memory WHERE workspace = ? AND state = 'present'"
    rows = project.db.execute(sql, (project.workspace.id,))
    return {path for path, source in rows if source == "team" or not of_teammates}


def note_present(project: Project, memory: Memory, path: str, stated: dict[str, str], *, mine: bool) -> None:
    """Note that the file now holds this version. Its author and commit stay for as long as its text does."""
    note_replaced(project, path)
    project.db.execute(
        "INSERT INTO shared (memory, path, state, stated, mine) VALUES (?1, ?2, 'present', ?3, ?4)"
        " ON CONFLICT DO UPDATE SET path = ?2, state = 'present', stated = ?3, mine = ?4,"
        " author = iif(stated ->> 'form' = ?5, author, NULL),"
        " commit_sha = iif(stated ->> 'form' = ?5, commit_sha, NULL)",
        (memory.id, path, json.dumps(stated), mine, stated["form"]),
    )


def note_replaced(project: Project, path: str) -> None:
    _here(project, "UPDATE shared SET state = 'replaced' WHERE path = :path AND state = 'present'", path=path)


def note_successor(project: Project, memory: Memory) -> None:
    """Count a memory among the versions of the file that its predecessor was, if any."""
    project.db.execute(
        "INSERT OR IGNORE INTO shared (memory, path, state, stated, mine)"
        " SELECT ?, path, 'unwritten', '{}', mine FROM shared WHERE memory = ?",
        (memory.id, memory.supersedes),
    )


def note_removed(project: Project, path: str, *, by_me: bool) -> None:
    """A file that someone else deleted is no longer this person's to write again unasked."""
    changes = "state = 'removed'" if by_me else "state = 'removed', mine = 0"
    _here(project, f"UPDATE shared SET {changes} WHERE path = :path AND state != 'unwritten'", path=path)


def note_moved(project: Project, old: str, new: str) -> None:
    _here(project, "UPDATE shared SET path = :new WHERE path = :old", old=old, new=new)


def drop_versions(project: Project, path: str) -> None:
    _here(project, "DELETE FROM shared WHERE path = :path", path=path)


def _here(project: Project, sql: str, **bindings: str) -> list[Any]:
    """Run a statement on this workspace's rows only: another repository may have a file of the same name."""
    return project.db.execute(
        f"{sql} AND {_HERE}", {"workspace": project.workspace.id, **bindings}
    ).fetchall()
