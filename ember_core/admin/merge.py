"""Joining two workspaces, without lifting or spreading a pause or a repository's trust."""

from ember_core.archive.pauses import confine_pauses
from ember_core.archive.store import open_archive
from ember_core.errors import EmberError
from ember_core.project.project import Project
from ember_core.project.workspaces import Workspace, absorb, is_trusted, workspace_by_id
from ember_core.store.safeguards import keep_safeguards


def check_merge(source: Workspace, target: Workspace) -> None:
    """Refuse a merge that cannot be made. One workspace has one pause, so both must agree on it first."""
    if source.id == target.id:
        raise EmberError("Those are the same workspace. `ember workspaces` lists the others.")
    if source.paused != target.paused:
        paused, other = (source, target) if source.paused else (target, source)
        raise EmberError(
            f"{paused.name} is paused and {other.name} is not, so they were not merged. First run "
            f"`ember --workspace {other.id} pause` or `ember --workspace {paused.id} resume`."
        )


def merge_workspaces(project: Project, source: Workspace, target: Workspace) -> None:
    """Move one workspace's memories and checkouts into another."""
    db = project.db
    with open_archive(project) as archive, db:
        source, target = (workspace_by_id(db, each.id) or each for each in (source, target))
        check_merge(source, target)
        was_trusted = is_trusted(db, source.id) or is_trusted(db, target.id)
        confine_pauses(archive, source.id, target.id)
        absorb(db, source.id, target.id)
    keep_safeguards(project.home)
    if was_trusted and not is_trusted(db, target.id):
        project.remarks.append(
            "Only one of them was trusted, so shared memories now wait for review. "
            "`ember share --trust` trusts both."
        )
