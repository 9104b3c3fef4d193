"""Putting right an outdated line of an instruction file, at a person's request. Every other byte stays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ember_core.errors import ConflictError, EmberError
from ember_core.freshness.instructions import SILENCER
from ember_core.freshness.outdated import stored_lines
from ember_core.memory.refresh import check_instruction_files
from ember_core.project.project import Project
from ember_core.text.markdown import roles
from ember_installers import files
from ember_installers.errors import InstallError

Remedy = Literal["keep", "reword", "drop"]


@dataclass(frozen=True)
class Line:
    file: str  # as it is shown
    path: str
    number: int
    text: str
    reasons: list[str]


@dataclass(frozen=True)
class Edit:
    """A file's whole text, before and after."""

    path: str
    before: str
    after: str


def outdated_lines(project: Project) -> list[Line]:
    """The lines that the last check found, each once."""
    stored = stored_lines(project.db, project.checkout)
    texts = {path: _lines(_read(path)) for path in {each["path"] for each in stored}}
    found: dict[tuple[str, int], Line] = {}
    for each in stored:
        path, number = each["path"], each["line"]
        if number <= len(texts[path]):
            text = _parts(texts[path][number - 1])[1]
            line = found.setdefault((path, number), Line(each["file"], path, number, text, []))
            line.reasons.append(each["reason"])
    return list(found.values())


def mend(project: Project, path: str, number: int, shown: str, remedy: Remedy, text: str = "") -> Edit:
    """Reword or drop an outdated line, or keep it by marking it as right. Refused unless it reads as `shown`."""
    if (path, number, shown) not in [(each.path, each.number, each.text) for each in outdated_lines(project)]:
        raise ConflictError("That file has changed since the line was shown, so it was left alone.")
    if remedy == "reword" and not text.strip():
        raise EmberError("The line is empty. To take it out, drop it.")
    before = _read(path)
    lines = _lines(before)
    start, old, end = _parts(lines[number - 1])
    if remedy == "keep":
        is_code = [role for _, role in roles(lines[:number])][-1] == "code"
        text = _silenced(old, is_code=is_code)
    lines[number - 1] = start if remedy == "drop" else start + (end or "\n").join(text.splitlines()) + end
    return _apply(project, Edit(path, before, "".join(lines)))


def undo_edit(project: Project, edit: Edit) -> None:
    _apply(project, Edit(edit.path, edit.after, edit.before))


def _silenced(line: str, *, is_code: bool) -> str:
    if is_code and line.endswith("\\"):
        raise EmberError(f"A comment would break this command. Put <!-- {SILENCER} --> above its code block.")
    return f"{line}  # {SILENCER}" if is_code else f"{line} <!-- {SILENCER} -->"


def _apply(project: Project, edit: Edit) -> Edit:
    if _read(edit.path) != edit.before:
        raise ConflictError(f"{edit.path} has changed since, so it was left alone.")
    try:
        files.write(Path(edit.path), edit.after)
    except (InstallError, OSError) as cause:
        raise EmberError(f"{edit.path} cannot be changed: {cause}.") from None
    check_instruction_files(project)
    return edit


def _read(path: str) -> str:
    try:
        return files.read(Path(path)) or ""
    except (InstallError, OSError) as cause:
        raise EmberError(f"{path} cannot be read: {cause}.") from None


def _lines(text: str) -> list[str]:
    """With their ends. Bytes are split, since `str` would also split at a form feed."""
    return [line.decode() for line in text.encode().splitlines(keepends=True)]


def _parts(line: str) -> tuple[str, str, str]:
    """Any byte-order mark, the text, and the line's end."""
    start = files.BOM if line.startswith(files.BOM) else ""
    text = line.removeprefix(start).rstrip("\r\n")
    return start, text, line[len(start) + len(text) :]
