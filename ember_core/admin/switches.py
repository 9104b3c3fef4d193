"""Carrying the user's pauses and trust over to a restored store. They stay as they are now, not as they were."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import apsw

from ember_core.project.workspaces import TRUST_OF, Workspace, add_workspace, workspace_by_id, write_trust
from ember_core.store.connection import read_meta
from ember_core.store.safeguards import copy_rows


@dataclass(frozen=True)
class _Present:
    """A workspace as it is before the restore."""

    workspace: Workspace
    ids: list[str]  # its own, and those merged into it
    clones: list[dict[str, Any]]  # its rows of `repositories`
    trusted: bool | None  # None if the user has never said
    was_resumed: bool


def carry_pause_times(kept: apsw.Connection, archive: apsw.Connection) -> None:
    """Add the pauses since the backup to its archive, and the ends of those that were open then."""
    if kept.table_exists(None, "pauses"):
        with archive:
            known = kept.execute("SELECT workspace, started_at FROM pauses").fetchall()
            archive.executemany("DELETE FROM pauses WHERE workspace = ? AND started_at = ?", known)
            copy_rows(kept, archive, "pauses")


def carry_switches(kept: apsw.Connection, store: apsw.Connection) -> None:
    """Set the switches of the backup's `store` from the safeguards. It keeps its own for what is unknown here."""
    with store:
        members: dict[str, list[_Present]] = defaultdict(list)
        for present in _read(kept):
            for key in _restored_as(store, present):
                members[key].append(present)
        for key, group in members.items():
            _set(store, key, _without_dissenters(store, key, group))


def _read(kept: apsw.Connection) -> list[_Present]:
    def rows(table: str) -> list[dict[str, Any]]:
        if not kept.table_exists(None, table):
            return []
        names = [name for (name,) in kept.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        return [dict(zip(names, row, strict=True)) for row in kept.execute(f"SELECT * FROM {table}")]

    workspaces, clones, pauses = rows("workspaces"), rows("repositories"), rows("pauses")
    trust = {row["name"]: bool(row["value"]) for row in rows("meta")}
    # If the store could never be read, the archive still knows what is paused.
    workspaces = workspaces or [
        {"id": key, "name": key, "paused": True, "merged_into": None}
        for key in {row["workspace"] for row in pauses if row["workspace"] and not row["ended_at"]}
    ]
    found = []
    for row in filter(lambda each: not each["merged_into"], workspaces):
        ids = [row["id"], *(each["id"] for each in workspaces if each["merged_into"] == row["id"])]
        found.append(
            _Present(
                Workspace(row["id"], row["name"], row["paused"]),
                ids,
                [each for each in clones if each["workspace"] == row["id"]],
                trust.get(TRUST_OF + row["id"], False)
                if trust.keys() & {TRUST_OF + key for key in ids}
                else None,
                any(each["workspace"] in ids and each["ended_at"] for each in pauses),
            )
        )
    return found


def _restored_as(store: apsw.Connection, present: _Present) -> set[str]:
    """The backup's workspaces that this one's folders will belong to. One that it lacks is added with its switches."""
    found = {each.id for key in present.ids if (each := workspace_by_id(store, key))}
    unknown = []
    for clone in present.clones:
        keys = _workspaces_of(store, clone)
        found.update(keys)
        unknown += [] if keys else [clone]
    is_switched = present.workspace.paused or present.was_resumed or present.trusted is not None
    if is_switched and (unknown or not found):
        own = workspace_by_id(store, present.workspace.id)
        if not own:
            add_workspace(store, present.workspace)
        found.add(key := own.id if own else present.workspace.id)
        _file_under(store, key, unknown)
    return found


def _workspaces_of(store: apsw.Connection, clone: dict[str, Any]) -> list[str]:
    """By the repository itself, or else by its remote, as it will be recognised once it is opened."""
    for condition in (
        "birthmark = :birthmark AND (birthmark != '' OR location = :location)",
        "remote = :remote",
    ):
        if keys := [
            key for (key,) in store.execute(f"SELECT workspace FROM repositories WHERE {condition}", clone)
        ]:
            return keys
    return []


def _file_under(store: apsw.Connection, key: str, clones: list[dict[str, Any]]) -> None:
    for clone in clones:
        store.execute(
            "UPDATE OR REPLACE repositories SET location = 'gone:' || workspace, root = NULL"
            " WHERE location = :location AND birthmark != :birthmark",
            clone,
        )
        store.execute("DELETE FROM repositories WHERE birthmark = :birthmark AND birthmark != ''", clone)
        sql = f"INSERT OR REPLACE INTO repositories ({', '.join(clone)}) VALUES (:{', :'.join(clone)})"
        store.execute(sql, {**clone, "workspace": key})


def _without_dissenters(store: apsw.Connection, key: str, group: list[_Present]) -> list[_Present]:
    """Workspaces that were one in the backup stay apart if only some are paused now. Returns those that are one."""
    owner = next((each for each in group if key in each.ids), group[0])
    for other in group:
        if other.workspace.paused != owner.workspace.paused:
            own = other.workspace
            store.execute("INSERT OR REPLACE INTO workspaces (id, name) VALUES (?, ?)", (own.id, own.name))
            store.executemany(
                "UPDATE workspaces SET merged_into = ? WHERE id = ? AND merged_into = ?",
                [(own.id, alias, key) for alias in other.ids],
            )
            _file_under(store, own.id, other.clones)
            _set(store, own.id, [other])
    return [each for each in group if each.workspace.paused == owner.workspace.paused]


def _set(store: apsw.Connection, key: str, group: list[_Present]) -> None:
    is_paused = any(each.workspace.paused for each in group)
    if is_paused or any(each.was_resumed for each in group):
        store.execute("UPDATE workspaces SET paused = ? WHERE id = ?", (is_paused, key))
    if any(each.trusted is not None for each in group):
        write_trust(store, key, all(each.trusted for each in group) and _is_covered(store, key, group))


def _is_covered(store: apsw.Connection, key: str, group: list[_Present]) -> bool:
    """Whether the trust given here was for all that the backup has merged into a workspace."""
    known = {each for present in group for each in present.ids}
    merged = {each for (each,) in store.execute("SELECT id FROM workspaces WHERE merged_into = ?", (key,))}
    return not merged or known >= {key, *merged} or bool(read_meta(store, TRUST_OF + key))
