"""Writing memories into the repository, and keeping those files in step with their author's changes."""

from collections.abc import Iterable

from ember_core.errors import EmberError
from ember_core.memory import shared_file, shared_versions
from ember_core.memory.record import Memory
from ember_core.memory.shared_versions import Version, shared_path, versions_of
from ember_core.memory.verdicts import get_judged, home_project
from ember_core.project.author import Author
from ember_core.project.project import Project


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
    shared_versions.drop_versions(project, path)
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
            shared_versions.note_successor(project, memory)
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
        shared_versions.note_removed(project, path, by_me=True)
        return f"Deleted {path}. Commit that for your teammates."
    return (
        f"Rewrote {path}. Commit that for your teammates." if _write(project, active.memory, path) else None
    )


def _is_as_written(project: Project, path: str, versions: list[Version]) -> bool:
    stated = shared_file.statement(shared_file.read(project.checkout, path))
    return any(each.mine and each.stated == stated for each in versions)


def _write(project: Project, memory: Memory, path: str) -> bool:
    """False if the file had this text already."""
    file, text = shared_file.place(project.checkout, path), shared_file.render(memory)
    stated = shared_file.statement(shared_file.parse(text, path))
    if differs := not file.exists() or file.read_bytes() != text.encode():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    with project.db:
        shared_versions.note_present(project, memory, path, stated, mine=memory.source != "team")
    return differs
