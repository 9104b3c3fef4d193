"""Writing memories into the repository, and keeping those files in step with their author's changes."""

from collections.abc import Iterable

from ember_core.errors import EmberError
from ember_core.memory import queries, shared_file
from ember_core.memory.project import Project
from ember_core.memory.record import Author, Memory
from ember_core.memory.shared_folder import last_read, listing, note_read
from ember_core.memory.verdicts import get_judged, home_project


def shared_path(project: Project, *memory_ids: str | None) -> str | None:
    """The file of the first of these memories that was ever shared."""
    sql = "SELECT path FROM shared WHERE memory = ?"
    return next((str(path) for each in memory_ids if (path := project.db.execute(sql, (each,)).get)), None)


def note_shared(project: Project, memory: Memory, path: str, state: str = "present") -> None:
    project.db.execute("INSERT OR REPLACE INTO shared VALUES (?, ?, ?)", (memory.id, path, state))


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
    _write(project, memory, path, shared_file.render(memory))
    return memory, path


def unshare(project: Project, author: Author, memory_id: str) -> tuple[Memory, str]:
    """Delete a memory's file. The memory itself stays."""
    memory = get_judged(project, memory_id)
    path = shared_path(project, memory.id)
    if not path or not author.is_person or not shared_file.place(project.checkout, path).exists():
        raise EmberError(f"{memory.short_id} has no shared file in this checkout.")
    _write(project, memory, path, None)
    project.db.execute("DELETE FROM shared WHERE path = ?", (path,))
    return memory, path


def follow(project: Project, author: Author, memories: Iterable[Memory]) -> None:
    """Rewrite or delete the files of memories that this person shared and has just changed.

    A teammate's memory, or a file that was changed from outside, is left for an explicit `ember share`.
    """
    if not author.is_person or not project.db.execute("SELECT 1 FROM shared LIMIT 1").get:
        return
    changed = {
        path: memory for memory in memories if (path := shared_path(project, memory.id, memory.supersedes))
    }
    for path, memory in changed.items():
        there = home_project(project, memory)
        if not shared_path(project, memory.id):  # the successor of a shared memory
            note_shared(project, memory, path)
        versions = [each for each in versions_of(there, path) if each.status == "active"]
        _follow(there, versions[0] if versions else memory, path)


def _follow(project: Project, memory: Memory, path: str) -> None:
    on_disk, is_live = listing(project.checkout).get(path), memory.status == "active"
    if memory.source == "team" or on_disk != last_read(project)["files"].get(path):
        if on_disk and is_live:
            project.remarks.append(
                f"{path} is as it was. `ember share {memory.short_id}` rewrites it for the team."
            )
        return
    was_deleted = project.db.execute(
        "SELECT state = 'removed' FROM shared WHERE memory = ?", (memory.id,)
    ).get
    if on_disk or (is_live and was_deleted):
        _write(project, memory, path, shared_file.render(memory) if is_live else None)
        project.remarks.append(
            f"{'Rewrote' if is_live else 'Deleted'} {path}. Commit that for your teammates."
        )


def versions_of(project: Project, path: str) -> list[Memory]:
    """The memories that have been this file, the latest first."""
    clause = (
        "id IN (SELECT memory FROM shared WHERE path = ?) AND (+workspace = ? OR +scope = 'global')"
        " ORDER BY key DESC"
    )
    return list(queries.select(project.db, clause, [path, project.workspace.id]))


def _write(project: Project, memory: Memory, path: str, text: str | None) -> None:
    file = shared_file.place(project.checkout, path)
    if text is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")
    with project.db:
        note_shared(project, memory, path, "removed" if text is None else "present")
        known = {**last_read(project)["files"], path: listing(project.checkout).get(path)}
        note_read(project, {name: value for name, value in known.items() if value})
