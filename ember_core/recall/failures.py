"""Finding the memories that describe the very error that a command has printed."""

from __future__ import annotations

from ember_core.text.terms import STOP_WORDS, query_terms, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.project import Project

READ_CHARACTERS, CANDIDATES = 8000, 12
# Words that many unrelated errors share. They may be part of a match, but never make one.
_COMMON = frozenset(
    """error errors exception failed failure fail fails fatal panic cannot unable found file directory line
    module named test tests expected got code exit command output warning err npm type object attribute name
    defined invalid value assertion assert typeerror valueerror keyerror assertionerror attributeerror
    nameerror importerror modulenotfounderror runtimeerror syntaxerror oserror filenotfounderror indexerror
    referenceerror errno enoent passed py js ts src""".split()  # noqa: SIM905
)


def describing(project: Project, lines: list[str]) -> list[int]:
    """The keys of recallable memories that quote one of the lines, or hold most of what is particular to it."""
    terms = [term for term in query_terms(" ".join(lines)) if _is_telling(term)]
    if not terms:
        return []
    from ember_core.memory import queries
    from ember_core.memory.record import MEMORIES
    from ember_core.search.hybrid import Search

    where, bindings = queries.recallable(project)
    hits = Search(project.db, MEMORIES, terms, f"{where} AND kind != 'handoff'", bindings).hits(
        "", [], CANDIDATES
    )
    found = queries.by_keys(project.db, [hit.key for hit in hits])
    ranked = [found[hit.key] for hit in sorted(hits, key=lambda hit: -hit.keyword) if hit.key in found]
    return [memory.key for memory in ranked if any(_describes(memory.text, line) for line in lines)]


def _is_telling(word: str) -> bool:
    return len(word) > 1 and word not in _COMMON and word not in STOP_WORDS


def _describes(text: str, line: str) -> bool:
    remembered = words(text[:READ_CHARACTERS].lower())
    known, spaced = set(filter(_is_telling, remembered)), f" {' '.join(remembered)} "
    said = words(line.lower())
    telling = set(filter(_is_telling, said))
    if len(telling & known) >= min(2, len(telling)) and any(
        w.lower() in known for w in words(line) if _is_error_code(w)
    ):
        return True
    # A path's words match any memory that names the path, and say nothing of the error.
    line = " ".join(word.rpartition("/")[2] for word in line.lower().split())
    said = words(line)
    for clause in (said, *map(words, line.split(": "))):
        telling = set(filter(_is_telling, clause))
        is_quoted = len(clause) >= 3 and telling and f" {' '.join(clause)} " in spaced
        if is_quoted or len(telling & known) >= max(3, 0.6 * len(telling)):
            return True
    runs = (said[at : at + 4] for at in range(len(said) - 3))
    return any(len(known.intersection(run)) >= 2 and f" {' '.join(run)} " in spaced for run in runs)


def _is_error_code(word: str) -> bool:
    """ECONNREFUSED, ERR_OSSL_EVP_UNSUPPORTED, TS2345, E0502 or DeadlockDetectedError."""
    is_constant = word.isupper() and len(word) >= 5 and (word[0] == "E" or word[-3:].isdecimal())
    return is_constant or word.endswith(("Error", "Exception"))
