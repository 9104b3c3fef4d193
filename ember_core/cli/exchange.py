"""`ember import` and `ember export`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import click

from ember_core.cli.common import person, project_command
from ember_core.cli.options import choice
from ember_core.cli.output import as_json_text, print_json, progress, say, warn
from ember_core.errors import EmberError
from ember_core.project.project import Project
from ember_core.settings.paths import private_opener, remove
from ember_core.text.clean import clean, counted

if TYPE_CHECKING:
    from ember_core.admin.transfer import Format

LISTED_REFUSALS = 200
FORMATS = choice(("jsonl", "markdown"))
_OUTCOMES = {
    "updated": "updated",
    "conflicts": "conflicting",
    "retired": "no longer in the file",
    "summaries": "code summaries",
    "skipped": "here already or purged",
    "refused": "refused",
}


@project_command("import", embeds=True)
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--approve", is_flag=True, help="Make them active at once. Otherwise they wait for review.")
@click.option("--format", type=FORMATS, help="What FILE holds, if its name does not say.")
def import_command(project: Project, file: str, approve: bool, format: Format | None, as_json: bool) -> None:
    """Add memories from an export, JSON Lines, Markdown notes or a rules file.

    FILE may be a folder of notes, or a project with instruction files. Importing again adds only what is new.
    """
    from ember_core.admin.transfer import files_in, finish_import, import_stream

    counts, refused, change = Counter[str](), list[tuple[str, int, str]](), None
    for path in files_in(file):
        try:
            with click.open_file(path, "rb") as opened:
                stream = cast("BinaryIO", opened)
                result = import_stream(
                    project, person(), stream, path, approve=approve, format=format, resumes=change
                )
        except (EmberError, OSError) as error:
            if path == file:
                raise
            refused.append((path, 1, str(getattr(error, "strerror", error))))
            continue
        change = result.change
        counts.update(
            {name: getattr(result, name) for name in ("added", "pending", *_OUTCOMES) if name != "refused"}
        )
        refused += [(path, line, reason) for line, reason in result.refused]
    with progress("Embedding") as advance:
        finish_import(project, advance)
    _tell(counts, refused, as_json)
    if refused and not counts.total():
        raise EmberError("No row could be imported.")


def _tell(counts: Counter[str], refused: list[tuple[str, int, str]], as_json: bool) -> None:
    for path, line, reason in refused[:LISTED_REFUSALS]:
        warn(f"{path}:{line}: {reason}")
    if len(refused) > LISTED_REFUSALS:
        warn(f"… and {len(refused) - LISTED_REFUSALS:,} more rows were refused; --json lists them all.")
    if as_json:
        print_json({**counts, "refused": [{"file": f, "line": n, "reason": why} for f, n, why in refused]})
        return
    numbers = {**counts, "refused": len(refused)}
    more = "".join(f", {numbers[name]:,} {what}" for name, what in _OUTCOMES.items() if numbers.get(name))
    say(f"Imported {counted(counts['added'], 'memory', 'memories')}{more}.")
    if counts["pending"]:
        say(f"{counted(counts['pending'], 'waits', 'wait')} for `ember review`.")


@project_command("export")
@click.argument("file", type=click.Path(allow_dash=True, dir_okay=False), default="-")
@click.option(
    "--all", "everywhere", is_flag=True, help="Every workspace, not only this one and the global memories."
)
@click.option(
    "--format", type=FORMATS, help="jsonl, unless told. markdown is for reading, and has no code summaries."
)
def export(project: Project, file: str, everywhere: bool, format: Format | None, as_json: bool) -> None:
    """Write memories and code summaries to FILE or stdout.

    Ids, statuses, anchors and links are kept, so `ember import --approve` on another machine gives the same.
    """
    from ember_core.admin.transfer import MARKDOWN_SUFFIXES, export_all
    from ember_core.exchange.document import write_document
    from ember_core.store.backup import note_export

    is_markdown = format == "markdown"
    rows = export_all(project, everywhere=everywhere, summaries=not is_markdown)
    parts = map(clean, write_document(rows)) if is_markdown else map(as_json_text, rows)
    if file == "-":
        for part in parts:
            click.echo(part)
        return
    written = _replace(file, parts) - is_markdown
    note_export(project.home, Path(file))
    print_json({"path": file, "rows": written}) if as_json else say(
        f"Wrote {counted(written, 'row')} to {file}."
    )
    if not format and file.lower().endswith(MARKDOWN_SUFFIXES):
        warn(f"{file} holds JSON Lines, despite its name. For Markdown, add `--format markdown`.")


def _replace(path: str, parts: Iterable[str]) -> int:
    """Write the parts beside the file and then rename, so that a failure leaves the last export whole."""
    is_device = os.path.exists(path) and not os.path.isfile(path)  # such as a pipe, which cannot be replaced
    target = os.path.realpath(path)
    temporary = path if is_device else f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "w", encoding="utf-8", newline="\n", opener=private_opener) as stream:
            written = sum(bool(stream.write(part + "\n")) for part in parts)
            if is_device:
                return written
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise EmberError(f"{path} was not written: {error.strerror}.") from error
    finally:
        if not is_device:
            remove(temporary)
    return written
