"""Handing out code that lacks a summary to the user's agent, and taking the summaries that it writes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ember_core.code.build import catch_up
from ember_core.code.chunking import VALUE_KINDS
from ember_core.code.index import CodeIndex
from ember_core.code.pool import Key, checked_summary, find_summaries, save_summary, summarised_keys
from ember_core.code.source import read_file
from ember_core.code.tree import Node, Tree
from ember_core.errors import EmberError
from ember_core.syntax.roles import ROLES, role_of
from ember_core.text.clean import clean, clip
from ember_core.text.limits import check_limit
from ember_core.text.times import now

MAX_NODES = 200  # handed out at once
MAX_ENTRIES = 5_000  # taken at once
TEXT_BYTES = 4_000
_OUTLINE_BYTES = 1_500  # of the source of a node whose children's summaries say the rest
_MAX_CHILDREN = 100


INSTRUCTIONS = """\
## Code index (Ember)

To find code, run `ember code search "a question or an identifier"` before you grep or open files.
`ember code map` shows the layout, `ember code tree PATH` what is in a folder or file, and
`ember code cat PATH::NAME` one definition. `ember code decisions TOPIC` finds why something was done.

Summaries make these better. Write them when asked to, or for the code that you have just changed:

1. Run `ember code next --json` (add `--path PATH` for one folder or file). It lists nodes that lack one,
   with their source and their children's summaries. `[]` means that you are done.
2. For each node write a `summary`, one sentence on what it is for, in the words that someone would search
   with. Add a `description` if there is more to know: contracts, side effects, traps. Include no secrets.
3. Pipe them as a JSON array to `ember code describe --stdin`:
   `[{"id": "<the id as given>", "summary": "...", "description": "..."}]`
4. Go back to 1. An id whose code has changed is refused, and comes round again.

Over MCP, `code_search`, `code_map` and `code_describe` do the same.
"""


def next_nodes(index: CodeIndex, *, limit: int = 10, path: str | None = None) -> list[dict[str, Any]]:
    """Nodes that lack a summary while none inside them does, so that a parent can build on its children."""
    check_limit("The request", limit, MAX_NODES, "nodes")
    catch_up(index)
    nodes, done = Tree(index), summarised_keys(index.project)
    ready = (node for node, is_ready in _lacking(nodes, nodes.find(path), done) if is_ready)
    return [_assignment(index, nodes, node) for node in islice(ready, max(limit, 0))]


def describe(index: CodeIndex, entries: object, agent: str | None = None) -> dict[str, Any]:
    """Keep each entry's `summary` and `description` for its `id`. Bad entries are refused one by one."""
    if not isinstance(entries, list):
        raise EmberError('Give a JSON array of objects with "id", "summary" and optionally "description".')
    check_limit("The array", len(entries), MAX_ENTRIES, "entries")
    catch_up(index)
    nodes, project, refused = Tree(index), index.project, []
    with project.db:
        for entry in entries:
            given = entry.get("id") if isinstance(entry, dict) else None
            try:
                key = _node_of(nodes, given).key
                save_summary(project, key, checked_summary(entry), agent, now(), replace=True)
            except EmberError as error:
                refused.append({"id": clip(clean(str(given)), 300), "reason": str(error)})
    remaining = sum(1 for _ in _lacking(nodes, nodes.root, summarised_keys(project)))
    return {"saved": len(entries) - len(refused), "refused": refused, "remaining": remaining}


def _node_of(nodes: Tree, given: object) -> Node:
    if not isinstance(given, str) or "@" not in given:
        raise EmberError("An entry needs an `id` exactly as it was handed out.")
    present = nodes.at(given.strip().rpartition("@")[0])
    for node in present:
        if node.id == given.strip():
            return node
    change = "has changed since this id was handed out" if present else "is gone, or the id is mistyped"
    raise EmberError(f"The code {change}. Ask for the next nodes to get current ids.")


def _lacking(nodes: Tree, node: Node, done: set[Key]) -> Iterator[tuple[Node, bool]]:
    """Each node without a summary, children first, and whether all inside it have theirs."""
    is_ready = True
    for child in sorted(_parts(nodes, node), key=_urgency):
        for found in _lacking(nodes, child, done):
            is_ready = False
            yield found
    if node.key not in done:
        yield node, is_ready


def _parts(nodes: Tree, node: Node) -> list[Node]:
    """A test file or an example is summarised whole, and a function with whatever is nested in it."""
    is_whole = node.kind in ("function", "method") or (node.kind == "file" and role_of(node.path) != "source")
    return [] if is_whole else [child for child in nodes.children(node) if child.kind not in VALUE_KINDS]


def _urgency(node: Node) -> int:
    """Source comes first, and a folder with its most urgent file."""
    return min(map(_urgency, node.members)) if node.kind == "directory" else ROLES.index(role_of(node.path))


def _assignment(index: CodeIndex, nodes: Tree, node: Node) -> dict[str, Any]:
    children = nodes.children(node)[:_MAX_CHILDREN]
    known = find_summaries(index.project, [child.hash for child in children])
    source = read_file(index.checkout, node.path)
    text = (
        source.shown(node.start_line, node.end_line) if source and node.start_line and node.end_line else ""
    )
    return {
        **{name: getattr(node, name) for name in ("id", "address", "kind", "path", "start_line", "end_line")},
        "text": clip(text, _OUTLINE_BYTES if known else TEXT_BYTES),
        "children": [
            {"name": child.name, "kind": child.kind, "summary": next(iter(known.get(child.key, ())), None)}
            for child in children
        ],
    }
