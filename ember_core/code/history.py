"""What git and the design documents say: what changed lately, and why things are as they are."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ember_core.code.index import CodeIndex
from ember_core.code.ranking import root, roots
from ember_core.code.scan import list_files
from ember_core.code.source import Source, read_file
from ember_core.code.tree import inside
from ember_core.git.changes import dirty_paths
from ember_core.git.history import Commit, History
from ember_core.syntax.roles import role_of
from ember_core.text.clean import clean, clip, one_line
from ember_core.text.limits import check_limit, searchable
from ember_core.text.secrets import redact
from ember_core.text.terms import query_terms
from ember_core.text.times import iso

MAX_ITEMS = 500
SEARCHED_COMMITS = 2_000
_BUSY_COMMITS = 100
_EXCERPT_BYTES = 600
_LISTED_FILES = 50

_RECORD = re.compile(
    r"(?:^|/)(?:adrs?|decisions?|decision-records|rfcs?|design|architecture|proposals)/"
    r"|(?:^|/)(?:adr|rfc|decisions?|design|architecture|rationale)(?:[-_ .\d][^/]*)?$",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"\b(?:because|since|so that|in order to|instead of|rather than|in favou?r of|otherwise|due to|decid\w+"
    r"|decision|chose|trade-?offs?|rationale|reason|why|to (?:avoid|prevent|keep)|switch(?:ed)? (?:to|from)"
    r"|migrated? (?:to|from)|replaced? \S+ with|revert\w*|breaking change)\b",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"^[\w-]+-(?:by|id): .*$", re.IGNORECASE | re.MULTILINE)
_DECISION_HEADING = re.compile(r"^#* *decision(?: outcome)?:? *\n(?:[=~-]+\n)?", re.IGNORECASE | re.MULTILINE)

Found = tuple[dict[str, Any], str]  # a decision, and the text in which a query is looked for


def decisions(index: CodeIndex, query: str = "", *, limit: int = 10) -> list[dict[str, Any]]:
    """Decision records and commits that give a reason: the newest, or those nearest to the query."""
    check_limit("The request", limit, MAX_ITEMS, "decisions")
    records, commits = list(_records(index)), list(_explained_commits(index))
    asked = roots(searchable(query))
    if not asked:
        most_records = max(limit - len(commits), (limit + 1) // 2)
        return [decision for decision, _ in [*records[:most_records], *commits][: max(limit, 0)]]
    shared = [
        (asked & set(map(root, query_terms(text, len(text)))), found) for found, text in records + commits
    ]
    counts = Counter(word for words, _ in shared for word in words)
    shared.sort(key=lambda pair: -sum(1 + 1 / counts[word] for word in pair[0]))
    return [found for words, found in shared[: max(limit, 0)] if words]


def changes(index: CodeIndex, *, limit: int = 10, path: str | None = None) -> dict[str, Any]:
    """Uncommitted files, the latest commits, and the files that changed most often of late."""
    check_limit("The request", limit, MAX_ITEMS, "commits")
    folder = inside(index, path)
    log = History(index.checkout).log([folder] if folder else [], limit=max(limit, _BUSY_COMMITS))
    counts = Counter(file for commit in log for file in commit.files)
    dirty = dirty_paths(index.checkout) or []
    return {
        "branch": index.checkout.branch,
        "uncommitted": [file for file in dirty if not folder or f"{file}/".startswith(f"{folder}/")],
        "commits": [_commit(commit) for commit in log[: max(limit, 0)]],
        "busiest": [{"path": file, "commits": count} for file, count in counts.most_common(5) if count > 1],
    }


def _commit(commit: Commit) -> dict[str, Any]:
    return {
        "commit": commit.sha,
        "date": iso(commit.time),
        "author": clean(commit.author),
        "title": one_line(redact(clean(commit.subject)), 200),
        "files": list(commit.files[:_LISTED_FILES]),
        "file_count": len(commit.files),
    }


def _explained_commits(index: CodeIndex) -> Iterator[Found]:
    for commit in History(index.checkout).log(limit=SEARCHED_COMMITS):
        body = _TRAILER.sub("", commit.body).strip()
        if _REASON.search(f"{commit.subject}\n{body}"):
            found = {"source": "commit", **_commit(commit), "text": clip(redact(clean(body)), _EXCERPT_BYTES)}
            yield found, " ".join([commit.subject, body, *found["files"]])


def _records(index: CodeIndex) -> Iterator[Found]:
    """Numbered records come newest first."""
    paths = [
        path for path in list_files(index.checkout).kept if _RECORD.search(path) and role_of(path) == "doc"
    ]
    for path in sorted(paths, reverse=True):
        source = None if "template" in path.lower() else read_file(index.checkout, path)
        if source and not source.skip_reason:
            yield _record(source), f"{path} {source.text}"


def _record(source: Source) -> dict[str, Any]:
    text = re.sub(r"\A---\n.*?\n---\n", "", redact(clean(source.text)), flags=re.DOTALL).strip("=\n ")
    title, _, rest = text.partition("\n")
    heading, date = _DECISION_HEADING.search(rest), re.search(r"\b20\d\d-\d\d-\d\d\b", source.text[:600])
    excerpt = rest[heading.end() :].partition("\n#")[0] if heading else rest.lstrip("=\n")
    return {
        "source": "document",
        "path": source.path,
        "date": date and date[0],
        "title": one_line(title.lstrip("# "), 200),
        "text": clip(excerpt.strip(), _EXCERPT_BYTES),
    }
