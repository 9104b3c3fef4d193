"""The clients' own memory files, as proposals."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ember_core.archive.history import Folders, Gain, History, Past, known_folders
from ember_core.archive.places import Places
from ember_core.archive.readers.gemini import project_root
from ember_core.errors import EmberError
from ember_core.exchange.markdown import Note, count_new, import_notes, read_markdown, split_notes
from ember_core.git.checkout import find_checkout
from ember_core.project.author import Author

_CODEX_SECTIONS = {
    "user preferences": "preference",
    "reusable knowledge": "fact",
    "failures and how to do differently": "learning",
}
_CODEX_FOLDER = re.compile(r"^applies_to: *cwd=`?([^;`\n]+)", re.MULTILINE)
_CODEX_CITATIONS = re.compile(r" ?\[Task \d+\]")


@dataclass(frozen=True)
class Native:
    """Notes from one of a client's memory files. Without a folder they are global."""

    agent: str
    path: Path
    folder: str | None
    notes: list[Note]


def import_native(places: Places, folders: Folders, pasts: Sequence[Past], history: History) -> None:
    """Propose each native memory in its workspace. One that was proposed before is not proposed again."""
    known = known_folders(places.archive, folders, [past.folder for past in pasts])
    for agent, path, folder in _files(folders, pasts, known):
        try:
            with path.open("rb") as file:
                text = read_markdown(file)
            natives = (
                _codex(path, text) if agent == "codex" else [Native(agent, path, folder, split_notes(text))]
            )
        except (OSError, EmberError) as error:
            history.skipped.append((str(path), str(error)))
            continue
        for native in natives:
            if native.notes:
                _propose(places, native, history)


def _propose(places: Places, native: Native, history: History) -> None:
    if native.folder is None and not places.only_here:
        project, gain = places.archive.project, history.gains.setdefault("", Gain("(global)", ""))
    elif place := places.admit(native.folder or "", str(native.path), history.skipped):
        project, gain = places.project(place), history.gain(place)
    else:
        return
    scope = "global" if native.folder is None else "workspace"
    notes = [replace(n, fields={**n.fields, "agent": native.agent, "scope": scope}) for n in native.notes]
    if places.dry_run:
        gain.proposals += count_new(project, notes)
        return
    imported = import_notes(project, Author("import", native.agent), notes)
    gain.proposals += imported.added
    history.skipped += [(f"{native.path}:{line}", reason) for line, reason in imported.refused]


def _files(folders: Folders, pasts: Sequence[Past], known: set[str]) -> Iterator[tuple[str, Path, str]]:
    if claude := folders.get("claude"):
        roots = _claude_roots(pasts, known)
        for path in sorted(filter(os.path.isfile, claude.glob("projects/*/memory/*.md"))):
            candidates = roots[path.parent.parent.name]
            yield "claude", path, next(iter(candidates)) if len(candidates) == 1 else ""
    if (codex := folders.get("codex")) and (path := codex / "memories" / "MEMORY.md").is_file():
        yield "codex", path, ""
    if gemini := folders.get("gemini"):
        for path in sorted(filter(os.path.isfile, gemini.glob("tmp/*/memory/*.md"))):
            yield "gemini", path, project_root(path.parent.parent)


def _claude_roots(pasts: Sequence[Past], known: set[str]) -> dict[str, set[str]]:
    """The projects that each of Claude Code's folder names may stand for: it spells `a-b` and `a/b` alike."""
    roots: dict[str, set[str]] = defaultdict(set)
    for folder in known:
        checkout = find_checkout(folder)
        shared = Path(checkout.common_dir or checkout.root)
        main = str(shared.parent) if shared.name == ".git" else checkout.root
        for spelling in (folder, checkout.root, main):
            roots[re.sub(r"[^A-Za-z0-9]", "-", spelling)].add(main)
    spelled = set(roots)
    for past in pasts:  # a very long name is shortened, but transcripts in the same folder say whose it is
        if (name := Path(past.transcript.path).parent.name) not in spelled and past.folder in known:
            roots[name].add(find_checkout(past.folder).root)
    return roots


def _codex(path: Path, text: str) -> list[Native]:
    """Codex keeps one file of task groups, each of which names its folder. Its task lists are left out."""
    natives, line = [], 0
    for group in re.split(r"^(?=# Task Group:)", text, flags=re.MULTILINE):
        named = _CODEX_FOLDER.search(group)
        folder = os.path.expanduser(named[1].strip().replace("\0", "")) if named else ""
        notes = [
            Note(
                line + note.line, {"content": _CODEX_CITATIONS.sub("", note.fields["content"]), "kind": kind}
            )
            for note in split_notes(group)
            if (kind := _CODEX_SECTIONS.get(note.fields.get("title", "").lower()))
        ]
        natives.append(Native("codex", path, folder if os.path.isabs(folder) else None, notes))
        line += group.count("\n")
    return natives
