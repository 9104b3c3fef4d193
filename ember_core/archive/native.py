"""The memories that the clients wrote themselves, in files of their own."""

import json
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
from ember_core.exchange.markdown import Note, read_markdown, split_notes
from ember_core.exchange.notes import count_new, import_notes, notes_file
from ember_core.git.checkout import find_checkout
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.settings.instruction_files import claude_folder_name
from ember_core.settings.paths import read_text

_CODEX_SECTIONS = {
    "user preferences": "preference",
    "reusable knowledge": "fact",
    "failures and how to do differently": "learning",
}
_CODEX_FOLDER = re.compile(r"^applies_to: *cwd=`?([^;`\n]+)", re.MULTILINE)
_CODEX_CITATIONS = re.compile(r" ?\[Task \d+\]")

Notes = dict[str | None, list[Note]]  # by the folder of their project; under None, those for every project


@dataclass(frozen=True)
class Native:
    """One of a client's memory files."""

    agent: str
    path: Path
    folder: str | None  # of its project; empty if that is unknown, and None if it is for every project
    has_task_groups: bool = False  # one file for all projects, whose groups name their folders


def import_native(places: Places, folders: Folders, pasts: Sequence[Past], history: History) -> None:
    """Take each memory file's notes into their workspace. Those that have left the file since are retired."""
    known = known_folders(places.archive, folders, [past.folder for past in pasts])
    for native in _files(folders, pasts, known, history):
        try:
            with native.path.open("rb") as file:
                text = read_markdown(file)
            notes = _task_groups(text) if native.has_task_groups else {native.folder: _plain(native, text)}
        except (OSError, EmberError) as error:
            history.skipped.append((str(native.path), str(error)))
            continue
        _take(places, native, notes, history)


def _plain(native: Native, text: str) -> list[Note]:
    return split_notes(text, is_about_a_topic=native.path.name != "MEMORY.md")


def _take(places: Places, native: Native, notes: Notes, history: History) -> None:
    # Several folders may be one workspace, which must be given the file's notes all at once.
    parts: dict[str, tuple[Project, Gain, list[Note]]] = {}
    for folder, found in notes.items():
        if folder is None and not places.only_here:
            parts[""] = (places.archive.project, history.gains.setdefault("", Gain("(global)", "")), found)
        elif place := places.admit(folder or "", str(native.path), history.skipped if found else []):
            parts.setdefault(place.id, (places.project(place), history.gain(place), []))[2].extend(found)
    for workspace, (project, gain, found) in parts.items():
        file = replace(
            notes_file(project, native.path),
            scope="workspace" if workspace else "global",
            agent=native.agent,
            is_followed=not native.has_task_groups,
        )
        if places.dry_run:
            gain.proposals += count_new(project, file, found)
            continue
        imported = import_notes(project, Author("import", native.agent), file, found)
        gain.proposals += imported.added
        history.skipped += [(f"{native.path}:{line}", reason) for line, reason in imported.refused]


def _files(folders: Folders, pasts: Sequence[Past], known: set[str], history: History) -> Iterator[Native]:
    if claude := folders.get("claude"):
        roots = _claude_roots(pasts, known)
        for path in _found(claude, "projects/*/memory/*.md"):
            candidates = roots[path.parent.parent.name]
            yield Native("claude", path, next(iter(candidates)) if len(candidates) == 1 else "")
        yield from _moved_claude_files(claude, {root for each in roots.values() for root in each}, history)
    if codex := folders.get("codex"):
        for path in _found(codex, "memories/MEMORY.md"):
            yield Native("codex", path, "", has_task_groups=True)
    if gemini := folders.get("gemini"):
        for path in _found(gemini, "tmp/*/memory/*.md"):
            yield Native("gemini", path, project_root(path.parent.parent))


def _found(folder: Path, pattern: str) -> list[Path]:
    return sorted(filter(os.path.isfile, folder.glob(pattern)))


def _moved_claude_files(claude: Path, roots: set[str], history: History) -> Iterator[Native]:
    """The setting `autoMemoryDirectory` moves the memory folder of one project, or of all to one place."""
    own = {Path(root, ".claude", "settings.local.json"): root for root in sorted(roots)}
    for settings, root in {**own, claude / "settings.json": None}.items():
        if folder := _memory_folder(settings):
            yield from (Native("claude", path, root) for path in _found(folder, "*.md"))
    for settings in (path.with_name("settings.json") for path in own if path.parent != claude):
        if folder := _memory_folder(settings):  # anyone who can commit may point this at any folder
            history.skipped.append(
                (str(folder), f"{settings} names it. If it is yours, run `ember import` on it.")
            )


def _memory_folder(settings: Path) -> Path | None:
    try:
        folder = Path(json.loads(read_text(str(settings)) or "{}")["autoMemoryDirectory"]).expanduser()
        return folder if folder.is_absolute() and folder.is_dir() else None
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return None


def _claude_roots(pasts: Sequence[Past], known: set[str]) -> dict[str, set[str]]:
    """The projects that each of Claude Code's folder names may stand for: it spells `a-b` and `a/b` alike."""
    roots: dict[str, set[str]] = defaultdict(set)
    for folder in known:
        checkout = find_checkout(folder)
        shared = Path(checkout.common_dir or checkout.root)
        main = str(shared.parent) if shared.name == ".git" else checkout.root
        for spelling in (folder, checkout.root, main):
            roots[claude_folder_name(spelling)].add(main)
    spelled = set(roots)
    for past in pasts:  # a very long name is shortened, but transcripts in the same folder say whose it is
        if (name := Path(past.transcript.path).parent.name) not in spelled and past.folder in known:
            roots[name].add(find_checkout(past.folder).root)
    return roots


def _task_groups(text: str) -> Notes:
    """Codex keeps one file of task groups, each of which names its folder. Its task lists are left out."""
    notes: Notes = defaultdict(list)
    line = 0
    for group in re.split(r"^(?=# Task Group:)", text, flags=re.MULTILINE):
        named = _CODEX_FOLDER.search(group)
        folder = os.path.expanduser(named[1].strip().replace("\0", "")) if named else ""
        notes[folder if os.path.isabs(folder) else None] += [
            Note(line + note.line, _CODEX_CITATIONS.sub("", note.content), kind=kind)
            for note in split_notes(group)
            if (kind := _CODEX_SECTIONS.get(note.title.rpartition(" > ")[2].lower()))
        ]
        line += group.count("\n")
    return notes
