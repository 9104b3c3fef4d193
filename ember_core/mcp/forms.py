"""Deciding on memories through a form that the client shows its user. The model can neither see nor answer it."""

from collections.abc import Mapping
from typing import Annotated, Any

from mcp import types
from pydantic import Field

from ember_core.errors import EmberError
from ember_core.mcp.tool import Call, Reply, about
from ember_core.memory.decisions import Action, Decision, decide, state_of
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import get_judged, list_memories
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.clean import size

AT_ONCE, TEXT_BYTES = 4, 3000
ELSEWHERE = "The user can decide with `ember review` in a terminal."


def memory_ask_user(
    call: Call,
    ids: Annotated[list[str] | None, about("Default: those that wait"), Field(max_length=AT_ONCE)] = None,
) -> Reply:
    """Show the user a form in which to approve, reject or forget memories. Only when they ask for that."""
    project = call.project
    named = [get_judged(project, each) for each in ids or ()]
    memories = named or list_memories(project, status="pending", limit=AT_ONCE)
    if not memories:
        return Reply("Nothing waits for review.")
    # Nobody should approve a text of which the form could show only a part.
    fields = {_field(project, memory): memory for memory in memories if size(memory.text) <= TEXT_BYTES}
    if not fields:
        raise EmberError(f"That is too long for a form. {ELSEWHERE}")
    if call.answers is None:
        return Reply(
            f"This client cannot show a form, so nothing was changed. {ELSEWHERE}", form=_form(fields)
        )
    return _carry_out(call, fields, call.answers)


def _field(project: Project, memory: Memory) -> str:
    """The name holds what was shown, so an answer about a text that has changed since matches no field."""
    return f"m{memory.short_id}_{state_of(project, memory)}"


def _choices(memory: Memory) -> list[Action]:
    """The harmless one is first, since Enter takes that."""
    if memory.status == "pending":
        return ["leave", "approve", "reject"]
    if memory.status != "active":
        return ["leave", "approve"]
    return ["leave", "approve", "forget"] if memory.unreviewed else ["leave", "forget"]


def _form(fields: Mapping[str, Memory]) -> types.ElicitRequest:
    """Every field is required: with approvals off, Codex accepts a form without one and asks nobody."""
    properties: dict[str, Any] = {
        name: {"type": "string", "title": memory.short_id, "enum": _choices(memory)}
        for name, memory in fields.items()
    }
    params = types.ElicitRequestFormParams(
        message="\n\n".join(["What should Ember do with these?", *map(_shown, fields.values())]),
        requested_schema={"type": "object", "properties": properties, "required": list(fields)},
    )
    return types.ElicitRequest(params=params)


def _shown(memory: Memory) -> str:
    marks = [
        memory.short_id,
        memory.status,
        memory.scope == "global" and "for all projects",
        memory.pinned and "pinned",
        memory.supersedes and f"replaces {memory.supersedes[:8]}",
    ]
    return f"[{', '.join(mark for mark in marks if mark)}] {memory.text}"


def _carry_out(call: Call, fields: Mapping[str, Memory], answers: Mapping[str, object]) -> Reply:
    decisions = [
        Decision(choice, memory.id, name.partition("_")[2])
        for name, memory in fields.items()
        for choice in _choices(memory)[1:]
        if answers.get(name) == choice
    ]
    if not decisions:
        return Reply(f"Nothing was decided, and nothing was changed. Do not ask again. {ELSEWHERE}")
    decide(call.project, Author("user", call.author.agent), decisions)
    return Reply(
        "Done as the user chose: " + ", ".join(f"{each.action} {each.id[:8]}" for each in decisions) + "."
    )
