"""What git and the design documents say: what changed lately, and why things are as they are."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ember_core.code.index import CodeIndex
from ember_core.code.prose import is_sentence, paragraphs
from ember_core.code.ranking import root
from ember_core.code.scan import list_files
from ember_core.code.source import Source, read_file
from ember_core.code.tree import inside
from ember_core.code.views import CommitDecision, Decision, DocumentDecision, ListedCommit, RecentChanges
from ember_core.errors import EmberError
from ember_core.git.changes import dirty_paths
from ember_core.git.history import Commit, History
from ember_core.syntax.roles import role_of
from ember_core.text.clean import clean, clip, one_line
from ember_core.text.front_matter import split_front_matter
from ember_core.text.limits import check_limit, searchable
from ember_core.text.markdown import prose_lines
from ember_core.text.secrets import redact
from ember_core.text.terms import index_text, query_terms
from ember_core.text.times import iso

MAX_ITEMS = 500
SEARCHED_COMMITS = 2_000
_BUSY_COMMITS = 100
_EXCERPT_BYTES = 600
_LISTED_FILES = 50

_RECORD_FOLDER = re.compile(
    r"(?:^|/)(?:adrs?|decisions?|decision-records|rfcs?|design|architecture|proposals)/", re.IGNORECASE
)
_RECORD_WORDS = frozenset("adr rfc decision decisions design architecture rationale motivation why".split())  # noqa: SIM905
_REASON = re.compile(
    r"(?<![\w/-])(?:because|since (?:it|we|they|this|that|there|these)|so that|in order to|in favou?r of|otherwise"
    r"|due to|decid\w+|decision|chose|trade-?offs?|rationale|reasons?|(?:is|that's) why|therefore|on purpose"
    r"|deliberately|intentionally|to (?:avoid|prevent|keep|ensure)|the problem (?:is|was)|breaking change)(?![\w/-])",
    re.IGNORECASE,
)
# These name a choice. They give a reason only where the message goes on.
_CHOICE = re.compile(
    r"\b(?:instead of|rather than|switch(?:ed)? (?:to|from)|migrated? (?:to|from)|replaced? \S+ with|revert\w*)\b",
    re.IGNORECASE,
)
_TRAILER = re.compile(
    r"^(?:[\w-]+-(?:by|id): .*|(?:closes|fixes|refs|resolves|see):? \S*\d+\W*|This reverts commit \w+\.|-{3,})$",
    re.IGNORECASE | re.MULTILINE,
)
_DECISION_HEADING = re.compile(r"^#* *decision(?: outcome)?:? *\n(?:[=~-]+\n)?", re.IGNORECASE | re.MULTILINE)
_EXPLAINING_WORDS = 12  # in a body that says more than its subject
_MOST_TERMS = 12


class _Found(NamedTuple):
    """A decision, the text in which a query is looked for, and how well it explains, from 0 to 1."""

    report: Decision
    text: str
    explains: float


def decisions(index: CodeIndex, query: str = "", *, limit: int = 10) -> list[Decision]:
    """Decision records and commits that give a reason, newest first.

    With a query: those about it, best first. Then a commit counts even if it only states its choice.
    """
    check_limit("The request", limit, MAX_ITEMS, "decisions")
    patterns = [_pattern(term) for term in query_terms(searchable(query), _MOST_TERMS)]
    matchers, history = [re.compile(rf"\b(?:{each})") for each in patterns], History(index.checkout)
    log = history.log(limit=SEARCHED_COMMITS)
    if patterns and len(log) == SEARCHED_COMMITS:
        log += history.log(limit=SEARCHED_COMMITS, saying="|".join(patterns))
    records, commits, limit = list(_records(index, matchers)), list(_commits(log)), max(limit, 0)
    if patterns:
        return _nearest(records + commits, matchers)[:limit]
    commits = [each for each in commits if each.explains == 1]
    most_records = max(limit - len(commits), (limit + 1) // 2)
    return [each.report for each in [*records[:most_records], *commits][:limit]]


def _pattern(term: str) -> str:
    """Matches the term's other forms, and two words that it shortens: `envvar` is in "environment variable"."""
    start = term if not term.isascii() else root(term).removesuffix("i") or term
    cuts = range(3, len(term) - 2) if term.isascii() and len(term) <= 12 else ()
    whole = start if len(start) > 3 or not term.isascii() else f"({term}|{start})(e?s|e?d|ing)?([^a-z]|$)"
    return "|".join([whole, *(f"{term[:at]}[a-z]*[ _-]{term[at:]}" for at in cuts)])


def _matched(text: str, matchers: list[re.Pattern[str]]) -> set[int]:
    terms = index_text(text)
    return {at for at, matcher in enumerate(matchers) if matcher.search(terms)}


def _nearest(found: list[_Found], matchers: list[re.Pattern[str]]) -> list[Decision]:
    """Rare words count most, then a word in the title, then a reason. Ties stay newest first."""
    matched = [(each, words) for each in found if (words := _matched(each.text, matchers))]
    counts = Counter(word for _, words in matched for word in words)

    def score(each: _Found, words: set[int]) -> float:
        in_title = _matched(each.report["title"], matchers)
        weights = (
            math.log(1 + len(found) / counts[word]) * (1.5 if word in in_title else 1) for word in words
        )
        return sum(weights) * (1 + each.explains)

    return [each.report for each, _ in sorted(matched, key=lambda pair: -score(*pair))]


def changes(index: CodeIndex, *, limit: int = 10, path: str | None = None) -> RecentChanges:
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


def _commit(commit: Commit) -> ListedCommit:
    return {
        "commit": commit.sha,
        "date": iso(commit.time),
        "author": clean(commit.author),
        "title": one_line(redact(clean(commit.subject)), 200),
        "files": list(commit.files[:_LISTED_FILES]),
        "file_count": len(commit.files),
    }


def _commits(log: list[Commit]) -> Iterator[_Found]:
    """Each change once, though it was picked onto several branches. A bot decides nothing."""
    seen = set()
    for commit in log:
        body = _TRAILER.sub("", commit.body).strip()
        if commit.author.endswith("[bot]") or (commit.subject, body) in seen:
            continue
        seen.add((commit.subject, body))
        prose = " ".join(line for line in prose_lines(body) if not line.startswith("* "))  # squashed subjects
        is_long, message = len(prose.split()) >= _EXPLAINING_WORDS, f"{commit.subject}\n{prose}"
        explains = 0.7 if is_long else 0.3
        if _REASON.search(message) or (is_long and _CHOICE.search(message)):
            explains = 1
        if commit.files and all(role_of(file) in ("doc", "test") for file in commit.files):
            explains -= 0.3  # it changed nothing that runs
        text = clip(redact(clean(body)), _EXCERPT_BYTES)
        report: CommitDecision = {"source": "commit", **_commit(commit), "text": text}
        yield _Found(report, " ".join([message, *(report["files"] if explains == 1 else ())]), explains)


def _records(index: CodeIndex, matchers: list[re.Pattern[str]]) -> Iterator[_Found]:
    """Numbered records come newest first."""
    for path in sorted(filter(_is_record, list_files(index.checkout).kept), reverse=True):
        source = read_file(index.checkout, path)
        if source and not source.skip_reason:
            yield _Found(_record(source, matchers), f"{path} {source.text}", 1)


def _is_record(path: str) -> bool:
    named = _RECORD_WORDS.intersection(index_text(path.rpartition("/")[2]).split())
    return (
        role_of(path) == "doc"
        and "template" not in path.lower()
        and bool(named or _RECORD_FOLDER.search(path))
    )


def _record(source: Source, matchers: list[re.Pattern[str]]) -> DocumentDecision:
    """Its excerpt is its decision, else the paragraph with most of the query, else its opening."""
    text = redact(clean(source.text))
    with suppress(EmberError):
        _, text = split_front_matter(text)
    blocks = paragraphs(text) or [""]
    title = blocks[0].strip("=\n ").partition("\n")[0]
    heading, date = _DECISION_HEADING.search(text), re.search(r"\b20\d\d-\d\d-\d\d\b", source.text[:600])
    prose = [block for block in blocks[1:] if is_sentence(block)] or [text.strip().partition("\n")[2]]
    if heading:
        excerpt = text[heading.end() :].partition("\n#")[0]
    else:
        excerpt = max(prose + blocks[1:], key=lambda block: len(_matched(block, matchers)))
    return {
        "source": "document",
        "path": source.path,
        "date": date[0] if date else None,
        "title": one_line(title.lstrip("# "), 200),
        "text": clip(excerpt.strip(), _EXCERPT_BYTES),
    }
