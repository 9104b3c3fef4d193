"""The shape of each view of the code. It is the JSON that commands and routes give, and `render` makes it text."""

from typing import Any, Literal, TypedDict


class Passage(TypedDict):
    """`text` is exactly `start_line` to `end_line` of a file."""

    path: str
    language: str
    start_line: int
    end_line: int
    text: str


class FilePart(Passage):
    total_lines: int


class Found(Passage):
    """A `search.Hit`."""

    line: int
    full_start: int
    full_end: int
    symbol: str | None
    kind: str
    summary: str | None
    score: float
    memories: list[dict[str, Any]]


class NumberedSource(Found):
    number: int
    cited: bool
    cited_lines: list[int]


class Answered(TypedDict):
    question: str
    mode: Literal["abstained", "retrieval", "answer"]
    answer: str | None
    sources: list[NumberedSource]
    notice: str  # tells the reader the mode, and what went wrong


class Addressed(TypedDict):
    """A `tree.Node`. A directory has no lines."""

    id: str
    address: str
    kind: str
    path: str
    start_line: int | None
    end_line: int | None


class Branch(Addressed):
    name: str
    hash: str
    summary: str | None
    description: str | None
    child_count: int
    children: list["Branch"]  # empty below the depth that was asked for


class BranchWithText(Branch):
    text: str


class Member(TypedDict):
    name: str
    kind: str
    summary: str | None


class Assignment(Addressed):
    """A node that lacks a summary, with what is needed to write one."""

    text: str
    children: list[Member]


class Refusal(TypedDict):
    id: str
    reason: str


class Described(TypedDict):
    saved: int
    refused: list[Refusal]
    remaining: int
    remaining_tokens: int


class Language(TypedDict):
    language: str
    files: int
    lines: int


class EntryPoint(TypedDict):
    path: str
    why: str


class Directory(TypedDict):
    path: str
    files: int
    summary: str | None


class KeySymbol(TypedDict):
    name: str
    kind: str
    line: int


class KeyFile(TypedDict):
    path: str
    referenced_by: int
    summary: str | None
    symbols: list[KeySymbol]


class CodeMap(TypedDict):
    root: str
    path: str
    files: int
    lines: int
    summary: str | None
    about: str | None
    languages: list[Language]
    entry_points: list[EntryPoint]
    directories: list[Directory]
    key_files: list[KeyFile]


class ListedCommit(TypedDict):
    commit: str
    date: str
    author: str
    title: str
    files: list[str]  # the first few
    file_count: int


class CommitDecision(ListedCommit):
    source: Literal["commit"]
    text: str


class DocumentDecision(TypedDict):
    source: Literal["document"]
    path: str
    date: str | None
    title: str
    text: str


Decision = CommitDecision | DocumentDecision


class BusyFile(TypedDict):
    path: str
    commits: int


class RecentChanges(TypedDict):
    branch: str | None
    uncommitted: list[str]
    commits: list[ListedCommit]
    busiest: list[BusyFile]


class LeftOut(TypedDict):
    reason: str
    why: str  # the reason in words
    count: int
    paths: list[str]  # the first few


class PathStatus(TypedDict):
    path: str
    indexed: bool
    reason: str | None
    why: str  # a sentence, whether it is indexed or not


class Totals(TypedDict):
    root: str
    files: int
    chunks: int


class IndexStatus(Totals):
    state: Literal[
        "missing", "indexing", "behind", "current"
    ]  # behind: files changed, or vectors are lacking
    indexed_at: str | None
    commit: str | None
    left_out: list[LeftOut]
    path: PathStatus | None  # of the one that was asked about
    embedder: str | None
    skipped: int  # the total of `left_out`, without what git ignores
    changed_files: int
    definitions: int
    embedded: int
    summaries: int
    bytes: int


class Built(Totals):
    changed: int
    removed: int
    embedded: int
    seconds: float


class Repository(TypedDict):
    """One that was loaded from GitHub."""

    name: str
    url: str
    commit: str | None


class WrittenSite(TypedDict):
    folder: str
    commit: str
    files: int
    bytes: int
