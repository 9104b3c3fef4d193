"""What hooks note of a session. These are only types: import them under TYPE_CHECKING.

| kind    | data                                                                                      |
|---------|-------------------------------------------------------------------------------------------|
| start   | source, and the fields of a `Baseline`                                                    |
| prompt  | text                                                                                      |
| told    | text (what a person typed), asked (to save a lesson), memories (learned from it)          |
| program | nothing: that prompt was a program's or another agent's                                   |
| read    | paths                                                                                     |
| edit    | paths                                                                                     |
| search  | query                                                                                     |
| ran     | command, trouble (the line that says what went wrong), exit_code                          |
| outside | tool: it read the web, an issue tracker or another MCP server                             |
| served  | hook, trigger, text (as injected), bytes, memories, withheld, miss. Every prompt has one. |
| stop    | text (the final response), work                                                           |
| drafted | nothing: the draft reflects all that came before                                          |
| compact | checkpoint                                                                                |
| reset   | nothing: the context no longer holds what was served                                      |
| held    | texts, messages: what waits for an event that the client takes them from                  |
| unseen  | source: the client dropped or skipped the briefing, so the next prompt gives it           |
| entered | start: the parent folder in which the session began                                       |
| warned  | keys (of memories that an edit disproved, as the agent was told)                          |
| end     | nothing                                                                                   |
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypedDict

    from ember_core.git.changes import Baseline

    EventKind = Literal[
        "start", "prompt", "told", "program", "read", "edit", "search", "ran", "outside", "served",
        "stop", "drafted", "compact", "reset", "held", "unseen", "entered", "warned", "end",
    ]  # fmt: skip

    class Work(TypedDict):
        """What a session has done to the code."""

        branch: str | None
        files: list[str]
        uncommitted: int  # how many of the files
        commits: list[list[str]]  # each one's hash and subject
        mark: str  # changes when the files' contents do

    class Miss(TypedDict):
        """Why a prompt got nothing."""

        reason: str
        nearest: str | None  # a memory's id
        match: float  # how well it matches, from 0 to 1

    class EventData(Baseline, total=False):
        """Every field that an event can have. The table above says which kind has which."""

        source: str
        start: str
        text: str
        asked: bool
        paths: list[str]
        query: str
        command: str
        trouble: str
        exit_code: int | None
        tool: str
        hook: str
        trigger: str
        bytes: int
        memories: list[str]
        withheld: list[str]  # the ids of those that are stale
        miss: Miss | None
        work: Work
        checkpoint: str
        texts: list[str]
        messages: list[str]
        keys: list[int]
