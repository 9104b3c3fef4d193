"""The tools that save and retire memories. None of them approves anything."""

from typing import Annotated, Literal

from pydantic import Field

from ember_core.dream.prompt import propose_by_hand
from ember_core.errors import EmberError
from ember_core.freshness.anchors import spec_of
from ember_core.handoff.draft import save_handoff
from ember_core.learning.agent import lesson_of_agent
from ember_core.learning.lesson import admit, reword
from ember_core.mcp.reading import Id, why_withheld
from ember_core.mcp.tool import Call, Reply, about
from ember_core.memory.record import KINDS, SCOPES, Memory
from ember_core.memory.revise import forget
from ember_core.memory.save import Saved
from ember_core.memory.verdicts import home_project, is_recallable
from ember_core.project.project import Project
from ember_core.recall.render import entry
from ember_core.text.clean import listed

SIMILAR_BYTES = 500
SAVED_KINDS = tuple(kind for kind in KINDS if kind != "handoff")

Kind = Literal[SAVED_KINDS]  # type: ignore[valid-type]
Scope = Literal[SCOPES]  # type: ignore[valid-type]
Share = Annotated[float, Field(ge=0, le=1)]
Files = Annotated[list[str] | None, about("Code it rests on: path or path::symbol, from the repository root")]


def memory_remember(
    call: Call,
    content: Annotated[str, about("One self-contained point, with its reason and the names involved")],
    kind: Kind = "fact",
    files: Files = None,
    title: str | None = None,
    tags: list[str] | None = None,
    importance: Share = 0.5,
    confidence: Share = 1,
    scope: Scope = "workspace",
    pin: Annotated[bool, about("Give it to every session")] = False,
    expires: Annotated[str | None, about("A date, or a span such as 30d")] = None,
    quote: Annotated[str, about("Only if the dream prompt asks: a quote from the archive")] = "",
) -> Reply:
    """Save something that a later session will need and cannot read in the code: a decision and why,
    the user's preference or correction, a trap and its fix. No secrets or progress notes.
    Name `files`, so that it is withheld once that code disproves it. Reports possible conflicts.
    Pinned and global memories wait for the user's review."""
    if quote.strip():
        return _proposed(call, content, quote, kind)
    lesson = lesson_of_agent(
        call.project, call.author, content, kind, files or (), title=title, tags=tags or (),
        importance=importance, confidence=confidence, scope=scope, pinned=pin, expires_at=expires,
    )  # fmt: skip
    if (saved := admit(call.project, call.author, lesson)).is_new:
        return _saved(call.project, saved, "Saved")
    note = f"This text is stored already, as {saved.memory.short_id}; nothing was changed."
    if not is_recallable(call.project, saved.memory):
        note += f" It is withheld: {why_withheld(saved.memory)}."
    if saved.memory.content == content.strip() or not is_recallable(call.project, saved.memory):
        return Reply(note)
    note = "This is stored already, as follows. Only if that lacks something, use memory_supersede."
    return Reply(note, entry(saved.memory, SIMILAR_BYTES))


def memory_supersede(
    call: Call, id: Id, content: Annotated[str, about("The whole new text")], files: Files = None
) -> Reply:
    """Replace a memory that is wrong or out of date. The new one keeps its kind, tags and, unless you name
    others, its files. The old one stays in the history."""
    lesson = lesson_of_agent(call.project, call.author, content, files=files or ())
    saved = reword(call.project, call.author, id, lesson)
    verb = "Replaced" if saved.memory.status == "active" else "Proposed to replace"
    return _saved(call.project, saved, f"{verb} {str(saved.memory.supersedes)[:8]} with")


def memory_handoff(
    call: Call, content: Annotated[str, about("Goal, what is done, what failed and why, next steps")]
) -> Reply:
    """Leave a handoff for the next session on this branch, with any agent, when work stops unfinished.
    It replaces this session's automatic draft. Ember adds the branch, commits and changed files."""
    memory = save_handoff(call.project, call.author, content)
    return Reply(f"Saved {_outcome(call.project, memory)}")


def memory_forget(call: Call, id: Id) -> Reply:
    """Stop recalling a memory that is false or useless. The user can undo this.
    To correct one, use memory_supersede."""
    [memory] = forget(call.project, call.author, [id])
    return Reply(f"Forgot {memory.short_id}. `ember undo {memory.short_id}` brings it back.")


def _proposed(call: Call, content: str, quote: str, kind: str) -> Reply:
    try:
        proposal = propose_by_hand(call.project, call.author, content, quote, kind=kind)
    except EmberError as error:
        raise EmberError(f"{error} Outside the dream prompt, leave `quote` out.") from error
    verb = "Proposed" if proposal.status == "pending" else "Saved"
    return Reply(f"{verb} {_outcome(call.project, proposal)} Only its content and kind were taken.")


def _saved(project: Project, saved: Saved, verb: str) -> Reply:
    note = f"{verb} {_outcome(project, saved.memory)}"
    if verb == "Saved" and saved.memory.supersedes:
        note += f" It replaces {saved.memory.supersedes[:8]}."
    if saved.memory.anchors:
        note += f" It is checked against {listed([spec_of(anchor) for anchor in saved.memory.anchors], 5)}."
    similar = [entry(other, SIMILAR_BYTES) for other in saved.similar if is_recallable(project, other)]
    if similar:
        note += (
            " Possible conflicts follow. Forget one that this makes untrue, or this one if it adds nothing."
        )
    if stale := [other.short_id for other in saved.similar if other.freshness == "stale"]:
        note += f" Similar, but withheld as stale: {', '.join(stale)}."
    return Reply(note, "\n".join(similar))


def _outcome(project: Project, memory: Memory) -> str:
    where = "all projects" if memory.scope == "global" else home_project(project, memory).workspace.name
    waits = " Tell the user that it is not recalled until they approve it in `ember review`."
    return f"{memory.short_id} ({memory.kind}, for {where}).{waits * (memory.status == 'pending')}"
