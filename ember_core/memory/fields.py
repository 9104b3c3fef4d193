"""What a memory's fields may hold, and a new memory's defaults."""

from __future__ import annotations

import os

from ember_core.errors import EmberError
from ember_core.memory.record import KINDS, SCOPES, Memory
from ember_core.memory.trust import starting_status
from ember_core.text import limits
from ember_core.text.clean import clean
from ember_core.text.digest import digest
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now, parse_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ember_core.project.author import Author
    from ember_core.project.project import Project

DEFAULT_IMPORTANCE = 0.5
DEFAULT_CONFIDENCE = 1.0


def checked(**fields: Any) -> dict[str, Any]:
    """The given fields, tidied; or an error naming the one that cannot be stored."""
    return {name: _CHECKS[name](value) if name in _CHECKS else value for name, value in fields.items()}


def checked_text(what: str, text: str, limit: int) -> str:
    """Text that is within a limit, clean, and free of secrets."""
    limits.check_limit(what, len(text), limit)
    tidy = clean(text).strip()
    refuse_secrets(tidy)
    return tidy


def _content(text: str) -> str:
    if content := checked_text("The memory", text, limits.MAX_CONTENT):
        return content
    raise EmberError("The memory has no text.")


def _line(what: str, text: str | None, limit: int) -> str | None:
    return " ".join(checked_text(what, text or "", limit).split()) or None


def _tags(tags: Sequence[str]) -> list[str]:
    if isinstance(tags, str):
        raise EmberError("Tags must be a list of words, not one string.")
    limits.check_limit("The memory", len(tags), limits.MAX_TAGS, "tags")
    return sorted({tidy.lower() for tag in tags if (tidy := _line("A tag", tag, limits.MAX_NAME))})


def one_of(what: str, value: str, allowed: Sequence[str]) -> str:
    """`value` in lower case, if it is allowed."""
    if (word := value.strip().lower()) in allowed:
        return word
    raise EmberError(f"Unknown {what} {value[:40]!r}. Use one of: {', '.join(allowed)}.")


def _share(what: str, value: float) -> float:
    if 0 <= value <= 1:
        return float(value)
    raise EmberError(f"{what} must be between 0 and 1.")


_CHECKS: dict[str, Any] = {
    "content": _content,
    "title": lambda title: _line("The title", title, limits.MAX_TITLE),
    "agent": lambda name: _line("The agent's name", name, limits.MAX_NAME),
    "session": lambda name: _line("The session's id", name, limits.MAX_NAME),
    "branch": lambda name: _line("The branch's name", name, limits.MAX_NAME),
    "tags": _tags,
    "kind": lambda kind: one_of("kind", kind, KINDS),
    "scope": lambda scope: one_of("scope", scope, SCOPES),
    "importance": lambda value: _share("Importance", value),
    "confidence": lambda value: _share("Confidence", value),
    "pinned": bool,
    "expires_at": lambda value: None if str(value).lower() in ("none", "", "never") else parse_time(value),
}


def new_id() -> str:
    """A random UUID. The uuid module would cost the Stop hook an interpreter start."""
    raw = os.urandom(16).hex()
    return f"{raw[:8]}-{raw[8:12]}-4{raw[13:16]}-{'89ab'[int(raw[16], 16) % 4]}{raw[17:20]}-{raw[20:]}"


def new_memory(project: Project, author: Author, content: str, **fields: Any) -> Memory:
    """An unsaved memory from fields that are already checked, with its provenance and starting status."""
    moment = now()
    memory = Memory(
        id=new_id(), workspace=project.workspace.id, scope="workspace", kind="fact", content=content,
        content_hash=digest(content), title=None, tags=[], anchors=[], details={}, pinned=False,
        importance=DEFAULT_IMPORTANCE, confidence=DEFAULT_CONFIDENCE, supersedes=None,
        created_at=moment, updated_at=moment, expires_at=None, reviewed_at=moment if author.is_person else None,
        source=author.source, agent=author.agent, session=author.session,
    )  # fmt: skip
    if not fields.keys() >= {"branch", "commit_sha"}:
        memory.branch, memory.commit_sha = project.checkout.branch, project.checkout.commit
    vars(memory).update(fields)
    memory.status = fields.get("status") or starting_status(project, author, memory)
    if memory.scope == "branch" and not memory.branch:
        raise EmberError("No branch is checked out here, so the memory cannot be limited to one.")
    return memory
