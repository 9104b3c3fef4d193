"""Importing and exporting files, in whichever format they have."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal

from ember_core.code.summaries import ROW_TYPE, export_summaries, import_summary
from ember_core.errors import EmberError
from ember_core.exchange import document
from ember_core.exchange.jsonl import Imported, export_rows, import_rows, read_rows
from ember_core.exchange.markdown import read_markdown
from ember_core.exchange.notes import NotesFile, import_notes, notes_file, notes_in
from ember_core.memory import queries
from ember_core.memory.vectors import LIVE, embed_missing
from ember_core.memory.verdicts import Checker
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import all_workspaces, portable_name
from ember_core.settings.instruction_files import in_project, is_instruction_file

Format = Literal["jsonl", "markdown"]
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc")


def export_all(
    project: Project, *, everywhere: bool = False, summaries: bool = True
) -> Iterator[dict[str, Any]]:
    """This workspace's rows; or every workspace's, each row saying which repository it is from."""
    for workspace in all_workspaces(project.db) if everywhere else [project.workspace]:
        there = project.elsewhere(workspace, project.checkout.root)
        origin = {"exported_from": portable_name(project.db, workspace)} if everywhere else {}
        for rows in (
            export_rows(there, with_global=workspace.id == project.workspace.id),
            export_summaries(there) if summaries else (),
        ):
            yield from ({**row, **(origin if row.get("scope") != "global" else {})} for row in rows)


def files_in(path: str) -> list[str]:
    """The file itself; of a folder, its instruction files, or else the Markdown files that it holds."""
    if path == "-" or not os.path.isdir(path):
        return [path]
    inside = sorted(each for each in Path(path).iterdir() if each.suffix.lower() in MARKDOWN_SUFFIXES)
    found = {os.path.realpath(each): str(each) for each in in_project(path) or filter(os.path.isfile, inside)}
    if not found:
        raise EmberError(f"{path} holds no instruction files and no Markdown. Name the file to import.")
    return list(found.values())


def import_stream(
    project: Project,
    author: Author,
    stream: BinaryIO,
    path: str,
    *,
    approve: bool,
    format: Format | None = None,
    resumes: int | None = None,
) -> Imported:
    """Import an export, JSON Lines or notes, without vectors. `path` is "-" for piped text."""
    file = io.BufferedReader(stream)  # type: ignore[type-var]
    try:
        start = file.peek(len(document.OPENING))[:200].decode("utf-8-sig", "replace").lstrip()
        if start.startswith(document.OPENING):
            return import_rows(
                project, author, document.read_document(file), approve=approve, resumes=resumes
            )
        if (format or _format_of(path, start)) == "jsonl":
            return import_rows(
                project, author, read_rows(file), approve=approve, other_rows=_summary, resumes=resumes
            )
        source = notes_file(project, path) if path != "-" and os.path.isfile(path) else NotesFile("")
        return import_notes(
            project, author, source, notes_in(source, read_markdown(file)), approve=approve, resumes=resumes
        )
    finally:
        file.detach()


def _format_of(path: str, start: str) -> Format:
    name = Path(path).absolute()
    is_notes = name.suffix.lower() in (*MARKDOWN_SUFFIXES, ".txt") or is_instruction_file(name.as_posix())
    return "markdown" if is_notes and not start.startswith('{"') else "jsonl"


def finish_import(project: Project, progress: Callable[[int, int], None] | None = None) -> None:
    """Embed what has arrived and find what it refers to, so that a hook can recall and judge it at once."""
    where, bindings = queries.belonging(project, None)
    with Checker(project) as checker:
        checker.record(list(queries.select(project.db, f"{where} AND status IN (?, ?)", [*bindings, *LIVE])))
    embed_missing(project, progress=progress)
    if project.embedder:
        from ember_core.recall.calibration import calibrate  # numpy

        calibrate(project)


def _summary(project: Project, row: dict[str, Any], result: Imported) -> bool:
    if row.get("type") != ROW_TYPE:
        return False
    is_new = import_summary(project, {name: value for name, value in row.items() if name != "exported_from"})
    result.summaries += is_new
    result.skipped += not is_new
    return True
