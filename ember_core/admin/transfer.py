"""Moving memories and code summaries between machines."""

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from ember_core.code.pool import ROW_TYPE, export_summaries, import_summary
from ember_core.exchange import markdown
from ember_core.exchange.jsonl import Imported, export_rows, import_file
from ember_core.memory.vectors import embed_missing
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import all_workspaces, portable_name
from ember_core.recall.upkeep import calibrate


def export_all(project: Project, *, everywhere: bool = False) -> Iterator[dict[str, Any]]:
    """This workspace's rows; or every workspace's, each row saying which repository it is from."""
    for workspace in all_workspaces(project.db) if everywhere else [project.workspace]:
        there = project.elsewhere(workspace, project.checkout.root)
        origin = {"exported_from": portable_name(project.db, workspace)} if everywhere else {}
        for rows in (
            export_rows(there, with_global=workspace.id == project.workspace.id),
            export_summaries(there),
        ):
            yield from ({**row, **(origin if row.get("scope") != "global" else {})} for row in rows)


def import_all(
    project: Project,
    author: Author,
    file: BinaryIO,
    suffix: str,
    *,
    approve: bool,
    progress: Callable[[int, int], None] | None = None,
) -> Imported:
    """Import JSON Lines or, by the file's suffix, Markdown notes. All is embedded when this returns."""
    if suffix.lower() in markdown.SUFFIXES:
        result = markdown.import_markdown(project, author, file, approve=approve)
    else:
        result = import_file(project, author, file, approve=approve, other_rows=_summary)
    embed_missing(project, progress=progress)
    calibrate(project)
    return result


def _summary(project: Project, row: dict[str, Any], result: Imported) -> bool:
    if row.get("type") != ROW_TYPE:
        return False
    is_new = import_summary(project, {name: value for name, value in row.items() if name != "exported_from"})
    result.summaries += is_new
    result.skipped += not is_new
    return True
