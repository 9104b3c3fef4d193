"""What a client has read in its own instruction files, and so need not hear from Ember."""

from __future__ import annotations

import os

from ember_core.settings.instruction_files import loaded_by, memory_files
from ember_core.settings.paths import read_text
from ember_core.text.clean import one_line
from ember_core.text.terms import STOP_WORDS, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project

READ_CHARACTERS = 100_000
MAX_OUTDATED = 6
_OUTDATED = "Outdated lines in your instruction files (`ember check` lists them all):"
_NEGATIONS = frozenset(["no", "not", "never", "t", "avoid"])  # "t" is the end of "don't"
_SKIPPED = (STOP_WORDS | {"always", "must"}) - _NEGATIONS - {"before", "after", "only"}


class Loaded:
    """The instruction files of one client in one checkout. They are read when first asked about."""

    def __init__(self, client: str, root: str) -> None:
        self._client, self._root = client, root
        self._paths: list[str] | None = None
        self._text: str | None = None

    @property
    def paths(self) -> list[str]:
        if self._paths is None:
            self._paths = loaded_by(self._client, self._root)
        return self._paths

    def outdated(self, project: Project) -> str:
        """Their outdated lines, as the worker last found them. It is called for if it has not seen this commit."""
        from ember_core.freshness.outdated import is_current, stored_lines

        if self.paths and project.checkout.is_git and not is_current(project.db, project.checkout):
            project.wants_worker = True
        if not (lines := stored_lines(project.db, project.checkout)):
            return ""
        read = {*self.paths, *memory_files(self._root, self._client)}
        places: dict[str, list[str]] = {}
        for line in (line for line in lines if line["path"] in read):
            places.setdefault(line["reason"], []).append(f"{line['file']}:{line['line']}")
        items = [one_line(f"{', '.join(at[:3])}: {reason}", 200) for reason, at in places.items()]
        return "\n  ".join([_OUTDATED, *items[:MAX_OUTDATED]]) if items else ""

    def says(self, memory: Memory) -> bool:
        """Whether a memory was imported from one of the files, or one of them has its words in its order."""
        if not self.paths:
            return False
        from ember_core.memory.notes import file_on_disk, origin_of

        origin = origin_of(memory)
        is_as_imported = origin and origin["revision"] == memory.revision
        if (
            origin
            and is_as_imported
            and os.path.realpath(file_on_disk(self._root, origin["file"])) in self.paths
        ):
            return True
        if self._text is None:
            self._text = "\n".join(_plain(_read(path)) for path in self.paths)
        wanted = _plain(memory.content)
        return wanted.count(" ") > 2 and self._text.count(wanted) > self._text.count(f" not{wanted}")


def _read(path: str) -> str:
    try:
        return (read_text(path) or "")[:READ_CHARACTERS]
    except OSError:
        return ""


def _plain(text: str) -> str:
    """The words that carry meaning, with one spelling for every negation."""
    kept = ["not" if word in _NEGATIONS else word for word in words(text.lower()) if word not in _SKIPPED]
    return f" {' '.join(kept)} "
