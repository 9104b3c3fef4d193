"""The Python facade: `from ember_core import Ember`."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ParamSpec, Self, TypeVar

import apsw

from ember_core.errors import EmberError, NotFoundError
from ember_core.memory import record, review, revise, save
from ember_core.memory.fields import one_of
from ember_core.memory.refresh import refresh
from ember_core.memory.undo import undo
from ember_core.memory.verdicts import get_judged, judged, list_memories
from ember_core.project.author import Author, agent_name
from ember_core.project.project import open_project
from ember_core.recall import rank
from ember_core.store.connection import store_error

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Memory:
    """A memory as it was when it was read, with its freshness in that checkout."""

    id: str
    content: str
    title: str | None
    kind: str
    status: str
    scope: str
    freshness: str
    files: tuple[str, ...]
    tags: tuple[str, ...]
    importance: float
    confidence: float
    pinned: bool
    source: str
    agent: str | None
    branch: str | None
    revision: str
    created_at: datetime
    expires_at: datetime | None


def _public(memory: record.Memory) -> Memory:
    values = {name: getattr(memory, name) for name in Memory.__dataclass_fields__}
    values |= {name: tuple(values[name]) for name in ("files", "tags")}
    values |= {
        name: values[name] and datetime.fromtimestamp(values[name], UTC)
        for name in ("created_at", "expires_at")
    }
    return Memory(**values)


def _all(memories: Iterable[record.Memory]) -> list[Memory]:
    return [_public(memory) for memory in memories]


def _id(memory: Memory | str) -> str:
    return memory if isinstance(memory, str) else memory.id


def _worded(method: Callable[P, T]) -> Callable[P, T]:
    """Raise a locked, full or damaged store as `StoreError`."""

    @functools.wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except apsw.ConnectionClosedError:
            raise EmberError("This Ember is closed. Open another.") from None
        except apsw.Error as error:
            raise store_error(error) from error

    return call


class Ember:
    """The memory of the repository that holds `folder`, used as its owner would. For one thread at a time.

    Methods take a `Memory`, its id or a unique prefix of that, and raise `EmberError`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        home: str | os.PathLike[str] | None = None,
        workspace: str | None = None,
    ) -> None:
        if not os.path.isdir(folder):
            raise NotFoundError(f"There is no folder {os.fspath(folder)}.")
        self._project = open_project(home, folder, workspace)
        self._author = Author("user", agent_name("python"))
        self._project.prepare_embedder(download=True)

    @_worded
    def remember(
        self,
        content: str,
        *,
        kind: str = "fact",
        title: str | None = None,
        files: Sequence[str] = (),
        tags: Sequence[str] = (),
        importance: float = 0.5,
        confidence: float = 1.0,
        pinned: bool = False,
        scope: str = "workspace",
        expires_at: datetime | str | None = None,
    ) -> Memory:
        """Save a memory. `files` are from the repository's root: `path`, `path::Class.method` or `path:10-20`."""
        saved = save.remember(
            self._project, self._author, content, kind=kind, title=title, files=files, tags=tags,
            importance=importance, confidence=confidence, pinned=pinned, scope=scope,
            expires_at=expires_at.timestamp() if isinstance(expires_at, datetime) else expires_at,
        )  # fmt: skip
        return _public(saved.memory)

    @_worded
    def recall(
        self,
        query: str,
        *,
        limit: int = 5,
        kinds: Sequence[str] = (),
        tags: Sequence[str] = (),
        depth: int = 0,
    ) -> list[Memory]:
        """The best matches that are not stale, and those up to `depth` links away from them."""
        if isinstance(kinds, str) or isinstance(tags, str):
            raise EmberError("Kinds and tags must be lists of words, not one string.")
        kinds = [one_of("kind", kind, record.KINDS) for kind in kinds]
        found = rank.recall(self._project, query, limit=limit, kinds=kinds, tags=tags, depth=depth)
        return _all(result.memory for result in found)

    @_worded
    def get(self, memory: Memory | str) -> Memory:
        return _public(get_judged(self._project, _id(memory)))

    @_worded
    def memories(self, *, status: str | None = "active", limit: int | None = None) -> list[Memory]:
        """Memories of one status or any, newest first, quarantined ones included."""
        status = status and one_of("status", status, record.STATUSES)
        return _all(list_memories(self._project, status=status, limit=limit))

    def proposals(self) -> list[Memory]:
        """What waits for review."""
        return self.memories(status="pending")

    @_worded
    def approve(self, memory: Memory | str) -> Memory:
        """Make a proposal active. Given a `Memory` whose text has changed since, raises `ConflictError`."""
        revision = None if isinstance(memory, str) else memory.revision
        [approved] = review.approve(self._project, self._author, {_id(memory): revision})
        return _public(approved)

    @_worded
    def reject(self, memory: Memory | str) -> Memory:
        return _public(review.reject(self._project, self._author, [_id(memory)])[0])

    @_worded
    def edit(self, memory: Memory | str, content: str) -> Memory:
        """Change a memory's text in place."""
        return _public(revise.edit(self._project, self._author, _id(memory), content=content))

    @_worded
    def supersede(self, memory: Memory | str, content: str) -> Memory:
        """Replace a memory, and return the new one."""
        return _public(revise.supersede(self._project, self._author, _id(memory), content).memory)

    @_worded
    def confirm(self, memory: Memory | str) -> Memory:
        """Anchor a stale or drifted memory to the code as it is now."""
        return _public(revise.confirm(self._project, self._author, _id(memory)))

    @_worded
    def forget(self, memory: Memory | str) -> Memory:
        return _public(revise.forget(self._project, self._author, [_id(memory)])[0])

    @_worded
    def undo(self) -> list[Memory]:
        """Take back the last change in this workspace, and return the memories that it touched."""
        return _all(judged(self._project, undo(self._project, self._author).memories))

    @_worded
    def refresh(self) -> list[Memory]:
        """Check every memory against the code, and return the stale ones."""
        return _all(refresh(self._project).stale)

    def close(self) -> None:
        self._project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
