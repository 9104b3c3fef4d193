"""Finding the outdated lines of instruction files. It needs git, and no store or model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ember_core.errors import EmberError
from ember_core.freshness.anchors import GONE, HOLDS
from ember_core.freshness.cache import Cache
from ember_core.freshness.files import Files
from ember_core.freshness.lookup import NOWHERE, WELL
from ember_core.freshness.proof import Outcome, Prover
from ember_core.freshness.references import Reference, folder_of, references_in
from ember_core.freshness.tree import Tree
from ember_core.git.checkout import Checkout
from ember_core.settings import instruction_files
from ember_core.settings.paths import read_text
from ember_core.text.markdown import roles
from ember_core.text.times import DAY

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Held
    from ember_core.freshness.outdated import OutdatedLine

SILENCER = "ember:ignore"
MAX_FILE_BYTES = 1_000_000
MAX_VERSIONS = 2000  # of all instruction files together, the newest
# Git does not know when the lines of an untracked file were written: at its last change, or this long before.
_DAYS_EARLIER = (0, 7, 30, 90)
_SKILL = re.compile(r"(?:^|/)\.\w+/(?:skills/.+/SKILL|(?:commands|agents|memories)/.+)\.md$")
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)


@dataclass
class Report:
    files: list[str] = field(default_factory=list)
    outdated: list[OutdatedLine] = field(default_factory=list)
    # Lines that name something which is not here, and are older than the history that this clone has.
    unchecked: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class _Doubt:
    """A reference in a line that the working tree does not plainly bear out."""

    file: str
    path: str
    written: str  # the whole line
    reference: Reference


class _Chronicle:
    """Every line that some files ever had, in the order in which the lines first appeared."""

    def __init__(self, versions: Iterable[tuple[str, bytes]]) -> None:
        self._first: dict[bytes, str] = {}
        for commit, content in versions:
            for line in content.split(b"\n"):
                self._first.setdefault(line.strip(), commit)
        self._text = b"\n".join([b"", *self._first, b""])

    def first_with(self, text: str) -> str | None:
        """The first commit that had this line, or else a line with this text in it."""
        if (wanted := text.encode()) in self._first:
            return self._first[wanted]
        if (at := self._text.find(wanted)) < 0:
            return None
        return self._first.get(self._text[self._text.rfind(b"\n", 0, at) + 1 : self._text.find(b"\n", at)])


def check_instructions(
    checkout: Checkout, paths: Sequence[str] = (), deadline: float | None = None
) -> Report:
    """Check the given files, or all that instruct agents in this checkout."""
    return _Check(Files(checkout, Cache(), deadline)).run(paths)


class _Check:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._root = files.checkout.root
        self._head = files.checkout.commit
        self._tree = Tree(files)
        self._chronicles: dict[str, _Chronicle] = {}
        self._prover = Prover(files, self._tree)
        self._outcomes: dict[tuple[str, ...], Outcome] = {}
        self._untracked: dict[str, list[str]] = {}
        self._report = Report()

    def run(self, given: Sequence[str]) -> Report:
        named: list[_Doubt] = []
        for path in dict.fromkeys(map(os.path.realpath, given or self._usual_files())):
            try:
                named += self._references(path, _read(path))
            except EmberError:
                if given:
                    raise
        now = self._prover.now
        now.prepare(each.reference for each in named)
        tiers = {each: now.tier(each.reference, folder_of(each.file)) for each in named}
        resolved = {
            (d.path, d.reference.text.rstrip("/"))
            for d in named
            if d.reference.kind == "path" and tiers[d] == WELL
        }
        doubts = [
            d for d in named if tiers[d] != WELL and (d.path, d.reference.text.rstrip("/")) not in resolved
        ]
        asked: dict[str, list[_Doubt]] = {}
        for doubt in doubts:
            for commit in self._written_in(doubt):
                asked.setdefault(commit, []).append(doubt)
        found: dict[_Doubt, OutdatedLine] = {}
        for commit, group in asked.items():
            found.update(self._outdated(commit, [doubt for doubt in group if doubt not in found]))
        # What reads both as a path and as a value is told once, and so are a link's text and its target.
        ordered = sorted(found, key=lambda each: (each.reference.kind == "path", len(each.reference.text)))
        lines = {
            (d.file, d.reference.line, os.path.basename(d.reference.text.rstrip("/"))): found[d]
            for d in ordered
        }
        self._report.outdated = sorted(lines.values(), key=lambda each: (each["file"], each["line"]))
        unknown = (d for d in doubts if d not in found and tiers[d] == NOWHERE and self._is_before_history(d))
        self._report.unchecked = sorted({(each.file, each.reference.line) for each in unknown})
        return self._report

    def _usual_files(self) -> list[str]:
        listed = (
            p for p in self._tree.paths() if instruction_files.is_instruction_file(p) or _SKILL.search(p)
        )
        paths = [os.path.join(self._root, path) for path in listed if _is_for_this_project(path)]
        paths += instruction_files.in_project(self._root)
        paths += [each for path in paths for each in instruction_files.included_by(path)]
        inside = [path for path in paths if self._files.checkout.relative(path)]
        return inside + instruction_files.memory_files(_main_root(self._files.checkout))

    def _references(self, path: str, text: str) -> Iterator[_Doubt]:
        file = self._files.checkout.relative(path) or path
        self._report.files.append(file)
        if front := _FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
        lines = text.split("\n")
        silenced = set(_silenced(lines))
        for each in references_in(text):
            if each.stance == "uses" and each.line not in silenced:
                yield _Doubt(file, path, lines[each.line - 1].strip(), each)

    def _outdated(self, commit: str, doubts: Sequence[_Doubt]) -> Iterator[tuple[_Doubt, OutdatedLine]]:
        self._prover.at(commit).prepare(each.reference for each in doubts)
        for doubt in doubts:
            held = self._prover.held_better(doubt.reference, commit, folder_of(doubt.file))
            if not held or held["can_return"]:  # a library's name can still be used
                continue
            outcome = self._outcome(held)
            # A bare name is still right after a move to another folder.
            is_misplaced = outcome.state == HOLDS and not _is_bare_name_of(held["text"], outcome.paths[0])
            if outcome.state == GONE or is_misplaced:
                yield (
                    doubt,
                    {
                        "file": doubt.file,
                        "path": doubt.path,
                        "line": doubt.reference.line,
                        "reference": held["text"],
                        "reason": outcome.reason,
                        "commit": outcome.commit,
                    },
                )

    def _outcome(self, held: Held) -> Outcome:
        key = (held["kind"], held["text"], held["paths"][0])
        if key not in self._outcomes:
            self._outcomes[key] = self._prover.check(held)
        return self._outcomes[key]

    # When a line was written

    def _written_in(self, doubt: _Doubt) -> list[str]:
        """The commits that first had the line, and the name in it: a line may be reworded without a look."""
        if not self._versions.get(doubt.file):
            return self._around(doubt.path) if self._head else []
        texts = (
            [doubt.written] if doubt.reference.kind == "dependency" else [doubt.written, doubt.reference.text]
        )
        commits = (self._chronicle(folder_of(doubt.file)).first_with(text) or self._head for text in texts)
        return [commit for commit in dict.fromkeys(commits) if commit]

    def _chronicle(self, folder: str) -> _Chronicle:
        """Text that came from another file of its folder, as from CLAUDE.md to AGENTS.md, is as old as it was there."""
        if folder not in self._chronicles:
            beside = (
                each for file in self._versions if folder_of(file) == folder for each in self._versions[file]
            )
            blob = self._prover.past.blob
            self._chronicles[folder] = _Chronicle((commit, blob(name)) for _, commit, name in sorted(beside))
        return self._chronicles[folder]

    @cached_property
    def _versions(self) -> dict[str, list[tuple[int, str, str]]]:
        """Of each file, oldest first: a place in history, the commit and the blob."""
        files = [file for file in self._report.files if not os.path.isabs(file)]
        options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--reverse", f"-{MAX_VERSIONS}")
        paths = [*files, "CLAUDE.md", "AGENTS.md"]
        printed = self._prover.past.git(
            "log", "--no-show-signature", "--format=%x01%H", *options, "--", *paths
        )
        versions: dict[str, list[tuple[int, str, str]]] = {}
        for place, record in enumerate(printed.split("\x01")[1:]):
            commit, *fields = record.split("\0")
            for change, file in zip(fields[::2], fields[1::2], strict=False):
                versions.setdefault(file, []).append((place, commit, change.split()[3]))
        return versions

    def _around(self, path: str) -> list[str]:
        if path not in self._untracked:
            moments = (f"--before=@{int(os.path.getmtime(path) - days * DAY)}" for days in _DAYS_EARLIER)
            found = (self._prover.past.git("rev-list", "-1", "--first-parent", at, "HEAD") for at in moments)
            self._untracked[path] = list(dict.fromkeys(" ".join(found).split()))
        return self._untracked[path]

    def _is_before_history(self, doubt: _Doubt) -> bool:
        if doubt.reference.kind == "dependency" or not self._oldest:
            return False
        commits = self._written_in(doubt)
        return not commits or not self._oldest.isdisjoint(commits)

    @cached_property
    def _oldest(self) -> set[str]:
        """The commits at which a shallow clone's history is cut off."""
        return set(
            (read_text(os.path.join(self._files.checkout.common_dir or self._root, "shallow")) or "").split()
        )


def _read(path: str) -> str:
    if not os.path.isfile(path):
        raise EmberError(f"There is no file {path}. Name a file such as CLAUDE.md.")
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise EmberError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB, too large for an instruction file.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise EmberError(f"{path} cannot be read as UTF-8 text: {error}") from None


def _silenced(lines: Sequence[str]) -> Iterator[int]:
    """The mark silences its own line. In a comment of its own, it silences the next line or code block."""
    is_waiting = in_block = False
    for number, (line, role) in enumerate(roles(lines), 1):
        if SILENCER in line or is_waiting or in_block:
            yield number
        if role == "fence":
            in_block = is_waiting and not in_block
        if line.strip():
            is_waiting = (
                SILENCER in line and line.lstrip().startswith("<!--") and line.rstrip().endswith("-->")
            )


def _is_bare_name_of(written: str, path: str) -> bool:
    return path.rpartition("/")[2] == written.rstrip("/")


def _is_for_this_project(path: str) -> bool:
    """One among fixtures, examples or templates instructs the agents of some other project."""
    folder = folder_of(path)
    return not re.search(
        r"(?:^|/)(?:fixtures?|testdata|examples?|templates?|assets|vendor|node_modules)/", f"{folder}/"
    )


def _main_root(checkout: Checkout) -> str:
    """Clients keep one memory for all worktrees of a repository."""
    shared = Path(checkout.common_dir or checkout.root)
    return str(shared.parent) if shared.name == ".git" else checkout.root
