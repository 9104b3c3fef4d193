"""Memories as a person reads them in a terminal."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ember_core.cli.output import fields, print_json, say, table, warn
from ember_core.memory.notes import origin_of
from ember_core.memory.verdicts import explain_changes, home_project
from ember_core.text.clean import listed, one_line
from ember_core.text.times import age, iso, now

if TYPE_CHECKING:
    from ember_core.memory.record import Memory
    from ember_core.memory.save import Saved
    from ember_core.project.project import Project

DIFF_LINES = 60
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def memory_table(memories: Sequence[Memory], *, with_status: bool = False) -> None:
    headers = ["id", "kind", *["status"] * with_status, "freshness", "age", "memory"]
    table(
        headers,
        (
            [
                m.short_id,
                m.kind,
                *[m.status] * with_status,
                m.freshness,
                age(m.created_at).removesuffix(" ago"),
                summary(m),
            ]
            for m in memories
        ),
    )


def newest(found: list[Memory], limit: int) -> list[Memory]:
    """The first `limit` memories, with a word on stderr if there are more."""
    if len(found) > limit:
        warn(f"Only the newest {limit} are listed. `--limit` shows more.")
    return found[:limit]


def summary(memory: Memory, limit: int = 200) -> str:
    shared = memory.shared
    marks = ["pinned" * memory.pinned, shared and "shared" + ", but its file differs" * shared["differs"]]
    return "".join(f"({mark}) " for mark in marks if mark) + one_line(memory.text, limit)


def report(memories: Sequence[Memory], as_json: bool, done: str) -> None:
    """What a command did to each of some memories."""
    if as_json:
        print_json([memory.report() for memory in memories])
        return
    for memory in memories:
        say(f"{done} {memory.short_id}: {one_line(memory.text, 80)}")


def report_saved(saved: Saved, as_json: bool) -> None:
    from ember_core.freshness.anchors import spec_of

    if as_json:
        print_json(saved.report())
        return
    memory = saved.memory
    anchors = listed([spec_of(anchor) for anchor in memory.anchors], 5)
    say(
        f"{'Saved' if saved.is_new else 'Already saved as'} {memory.short_id}{anchors and f', anchored to {anchors}'}."
    )
    if memory.expires_at and memory.expires_at <= now():
        warn("Its expiry is in the past, so it will not be recalled.")
    for other in saved.similar:
        say(f"It may conflict with {other.short_id}: {one_line(other.text, 120)}", fg="yellow")
    if saved.similar:
        say(
            f"If it replaces that one: ember link {memory.short_id} {saved.similar[0].short_id} --kind supersedes"
        )


def card(project: Project, memory: Memory) -> None:
    """A memory's whole text, its fields, its evidence, and what has changed under it."""
    from ember_core.freshness.anchors import spec_of
    from ember_core.memory.review import contradicted

    say(
        f"{memory.short_id}  {memory.kind}, {memory.status}{(memory.title and f': {memory.title}') or ''}",
        bold=True,
    )
    say(f"\n{memory.content}\n")
    where = (
        memory.branch and f"on {memory.branch}{(memory.commit_sha and f' at {memory.commit_sha[:8]}') or ''}"
    )
    origin = [memory.source + (f" ({memory.agent})" if memory.agent else ""), age(memory.created_at), where]
    marks = {"pinned": memory.pinned, "unreviewed": memory.unreviewed and memory.status == "active"}
    fields(
        [
            (
                "From",
                ", ".join(filter(None, [*origin, *(mark for mark, applies in marks.items() if applies)])),
            ),
            ("Shared", _shared(memory)),
            ("Note", (note := origin_of(memory)) and f"{note['file']}:{note['line']}"),
            ("Reach", note and ", ".join(note["reach"])),
            ("Scope", memory.scope if memory.scope != "workspace" else None),
            ("Tags", ", ".join(memory.tags)),
            ("Expires", memory.expires_at and iso(memory.expires_at)),
            ("Replaces", _replaced(project, memory)),
            (
                "Contradicts",
                "\n".join(f"{m.short_id} {one_line(m.text, 200)}" for m in contradicted(project, memory)),
            ),
            ("Why", memory.details.get("why")),
            ("Evidence", "\n".join(_quotes(memory.details.get("evidence")))),
            ("Anchors", listed([spec_of(anchor) for anchor in memory.anchors], 12)),
            ("Freshness", memory.freshness if memory.freshness != "unanchored" else None),
        ]
    )
    if memory.anchors and not os.path.isdir(home_project(project, memory).checkout.root):
        say("\nIts repository has no checkout on this machine, so it cannot be checked.", fg="yellow")
        return
    for change in explain_changes(project, memory)[:8]:
        _change(change)


def _shared(memory: Memory) -> str | None:
    if not (shared := memory.shared):
        return None
    commit = (
        f"by {shared['author']} in {shared['commit'][:8]}" if shared["commit"] else "with no commit known"
    )
    differs = f"\nThe file has another text. `ember share {memory.short_id}` writes this one to it."
    return f"{shared['path']}, {commit}" + differs * (shared["differs"] and memory.status == "active")


def _replaced(project: Project, memory: Memory) -> str | None:
    from ember_core.memory.queries import by_id

    old = by_id(project.db, memory.supersedes) if memory.supersedes else None
    return f"{old.short_id}: {one_line(old.text, 300)}" if old else None


def _quotes(evidence: object) -> list[str]:
    items = [item for item in evidence if isinstance(item, dict)] if isinstance(evidence, list) else []
    sources = [str(item.get("session") or item.get("memory") or "")[:8] for item in items]
    return [
        f'"{one_line(str(item.get("quote")), 240)}" {source and f"({source})"}'
        for item, source in zip(items, sources, strict=True)
    ]


def _change(change: dict[str, Any]) -> None:
    say(f"\n{change['reason']}", bold=True)
    commit = change["commit"]
    behind = f"{commit['sha'][:8]} {commit['subject']} ({commit['author']})" if commit else None
    say(f"Changed by {behind}" if behind else "The change is not committed.", dim=True)
    lines = change["diff"].splitlines()
    for line in lines[:DIFF_LINES]:
        say(f"  {line}", fg=_DIFF_COLOURS.get(line[:1]))
    if len(lines) > DIFF_LINES:
        say(f"  … and {len(lines) - DIFF_LINES} more lines", dim=True)
