"""The memory record, and how it maps to a row and to JSON."""

from __future__ import annotations

from ember_core import quickjson
from ember_core.search.corpus import Corpus
from ember_core.text.digest import digest
from ember_core.text.times import iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal, TypedDict

    from ember_core.freshness.anchors import Anchor, Freshness
    from ember_core.freshness.judge import Verdict
    from ember_core.project.author import Source

    Kind = Literal["fact", "decision", "preference", "learning", "context", "question", "handoff"]
    Status = Literal["pending", "active", "rejected", "superseded", "archived", "forgotten"]
    Scope = Literal["workspace", "branch", "global"]

    class Shared(TypedDict):
        path: str
        author: str | None  # of the commit that last changed the file; None until it is committed
        commit: str | None
        differs: bool  # the file has another text


KINDS: tuple[Kind, ...] = ("fact", "decision", "preference", "learning", "context", "question", "handoff")
STATUSES: tuple[Status, ...] = ("pending", "active", "rejected", "superseded", "archived", "forgotten")
SOURCES: tuple[Source, ...] = ("user", "agent", "hook", "dream", "import", "team")
SCOPES: tuple[Scope, ...] = ("workspace", "branch", "global")
FRESHNESS: tuple[Freshness, ...] = ("unanchored", "fresh", "drifted", "stale", "unchecked")
MAX_LINEAGE = 50
MAX_PARTS = 64  # of a long memory that get vectors; the key of each is `key * MAX_PARTS + position`

MEMORIES = Corpus("memories", embedded="coalesce(title || '. ', '') || content", weights={"text": 1.0})
FIELDS = (
    "id", "workspace", "scope", "kind", "status", "importance", "confidence", "pinned", "created_at",
    "updated_at", "expires_at", "reviewed_at", "source", "agent", "session", "branch", "commit_sha",
    "supersedes", "content_hash", "title", "tags", "anchors", "details", "content",
)  # fmt: skip
_SHARED = (
    "(SELECT json_array(path, author, shared.commit_sha, state, stated ->> 'revision') FROM shared"
    " WHERE shared.memory = memories.id AND state != 'removed')"
)
COLUMNS = ", ".join(("key", *FIELDS, _SHARED))
_JSON_FIELDS = ("tags", "anchors", "details")
TIME_FIELDS = ("created_at", "updated_at", "expires_at", "reviewed_at")


class Memory:
    """A row of `memories`. Change it through `journal.Change`. Not a dataclass, which hooks cannot afford."""

    key: int
    id: str
    workspace: str
    scope: Scope
    kind: Kind
    status: Status
    importance: float
    confidence: float
    pinned: bool
    created_at: float
    updated_at: float
    expires_at: float | None
    reviewed_at: float | None
    source: Source
    agent: str | None
    session: str | None
    branch: str | None
    commit_sha: str | None
    supersedes: str | None
    content_hash: str
    title: str | None
    tags: list[str]
    anchors: list[Anchor]
    details: dict[str, Any]
    content: str
    verdict: Verdict | None = None  # set by `verdicts.judged`; it belongs to a checkout, not to the row
    _shared: str | None = None

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Memory:
        """From the values of `COLUMNS`."""
        fields = dict(zip(("key", *FIELDS, "_shared"), row, strict=True))
        for name in _JSON_FIELDS:
            fields[name] = quickjson.loads(fields[name])
        fields["pinned"] = bool(fields["pinned"])
        return cls(**fields)

    def stored(self, names: Sequence[str] = FIELDS) -> list[Any]:
        """The named fields as SQLite keeps them."""
        return [quickjson.dumps(getattr(self, n)) if n in _JSON_FIELDS else getattr(self, n) for n in names]

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(anchor["path"] for anchor in self.anchors))

    @property
    def text(self) -> str:
        return f"{self.title}: {self.content}" if self.title else self.content

    @property
    def revision(self) -> str:
        """Names the text as it is now. An approval carries the revision that was shown."""
        return digest(f"{self.title or ''}\n{self.content}")[:12]

    @property
    def lineage(self) -> list[str]:
        """Its latest revisions, this one last. By these an import tells a missed edit from a conflicting one."""
        return [*self.details.get("earlier", ()), self.revision][-MAX_LINEAGE:]

    @property
    def freshness(self) -> Freshness:
        return self.verdict.state if self.verdict else "unchecked"

    @property
    def servable(self) -> bool:
        """Whether the verdict lets this memory be recalled."""
        return self.freshness in ("unanchored", "fresh", "drifted")

    @property
    def is_unfinished_work(self) -> bool:
        """Whether this is a handoff whose work is still open. No later change to its files hides it."""
        return self.kind == "handoff" and "open" in self.details

    @property
    def unreviewed(self) -> bool:
        return self.reviewed_at is None

    @property
    def shared(self) -> Shared | None:
        """Its file in the repository, as that was last read."""
        if not self._shared:
            return None
        path, author, commit, state, revision = quickjson.loads(self._shared)
        differs = state != "present" or revision not in (None, self.revision)
        return {"path": path, "author": author, "commit": commit, "differs": differs}

    def portable(self) -> dict[str, Any]:
        """What is stored, as JSON."""
        fields = {name: getattr(self, name) for name in ("id", "content", *FIELDS) if name != "content_hash"}
        fields.update({name: iso(fields[name]) for name in TIME_FIELDS if fields[name] is not None})
        fields["commit"] = fields.pop("commit_sha")
        return {**fields, "files": self.files}

    def report(self) -> dict[str, Any]:
        """What commands report, as JSON: anchors by name, and the verdict."""
        from ember_core.freshness.anchors import spec_of

        return {
            **self.portable(),
            "anchors": [spec_of(anchor) for anchor in self.anchors],
            "revision": self.revision,
            "shared": self.shared,
            "freshness": self.freshness,
            "freshness_reason": self.verdict.reason or None if self.verdict else None,
        }
