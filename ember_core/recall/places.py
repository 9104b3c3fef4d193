"""The memories about a folder, a file, a command or a tool, whether or not they are attached to it.

A short memory is about a place that it names in its opening prose. Further down, or in a code block, the place
is an example; and a long memory is about several things, so the scorer decides.
"""

from __future__ import annotations

from ember_core.memory import queries
from ember_core.text.terms import index_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.project.project import Project

FEW = 3  # a place that more memories are about singles out none of them, and is left to the scorer
OPENING, SHORT = 200, 360  # characters
MAX_READ, MAX_PLACES = 200, 4
_AROUND = dict.fromkeys(map(ord, "\"'`()[],;=*?!|"), " ")  # `topic/<id>` stays whole: it is no folder


def about_paths(project: Project, paths: Sequence[str]) -> list[int]:
    """The keys of the memories about one of these files, or a folder that holds it."""
    found = []
    for path in paths[:MAX_PLACES]:
        names = path.split("/")
        about: dict[str, list[int]] = {}
        for key, words in _openings(project, names, "/", names[-1]):
            for place in {place for word in words if (place := _place(word, names))}:
                about.setdefault(place, []).append(key)
        found += [key for keys in about.values() if len(keys) <= FEW for key in keys]
    return found


def _place(word: str, names: list[str]) -> str:
    """The file or folder on a path that a word names. A folder needs a slash, to tell it from a plain word."""
    wanted = word.removeprefix("./").strip("/").split("/")
    if "/" in word or "." in word:
        for end in range(len(wanted), len(names) + 1):
            if names[end - len(wanted) : end] == wanted:
                return "/".join(names[:end])
    return ""


def about_command(project: Project, command: str) -> list[int]:
    """The same for what a command line runs, such as `terraform apply`."""
    from ember_core.text.shell import steps

    run = {" ".join(step.head): step.words for step in steps(command) if not step.only_looks}
    return [key for name, given in list(run.items())[:MAX_PLACES] for key in about_name(project, name, given)]


def about_name(project: Project, name: str, given: Sequence[str] = ()) -> list[int]:
    """The same for a program or tool. A memory about one of its options needs that option to be `given`."""
    found = []
    for key, words in _openings(project, [name], name, name):
        follows = [rest.partition(" ")[0] for rest in f" {' '.join(words)} ".split(f" {name} ")[1:]]
        found += [key] * any(not word.startswith("-") or word in given for word in follows[:1])
    return found if len(found) <= FEW else []


def _openings(project: Project, phrases: Sequence[str], *held: str) -> list[tuple[int, list[str]]]:
    """The opening words of the recallable memories that have one of the phrases, and hold one of two strings."""
    if not (query := " OR ".join(f'"{terms}"' for each in phrases if (terms := index_text(each)))):
        return []
    where, bindings = queries.recallable(project)
    rows = project.db.execute(
        "SELECT key, text FROM (SELECT key, substr(coalesce(title || ': ', '') || content, 1, ?) AS text FROM"
        " (SELECT rowid AS found FROM memories_fts WHERE memories_fts MATCH ? ORDER BY rowid DESC LIMIT ?)"
        f" CROSS JOIN memories NOT INDEXED ON key = found WHERE kind != 'handoff'"
        f" AND length(content) <= {SHORT} AND {where})"
        " WHERE instr(text, ?) OR instr(text, ?)",
        (OPENING, query, MAX_READ, *bindings, *held),
    )
    return [(key, _prose_words(text)) for key, text in rows]


def _prose_words(text: str) -> list[str]:
    from ember_core.text.markdown import prose_lines

    whole = text if len(text) < OPENING else text.rpartition(" ")[0]  # the last word may be cut
    return [word.rstrip(".:") for word in " ".join(prose_lines(whole)).translate(_AROUND).split()]
