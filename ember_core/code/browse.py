"""Looking through the indexed code: the tree with its summaries, and read-only source."""

from __future__ import annotations

from itertools import count

from ember_core.code import render
from ember_core.code.build import catch_up
from ember_core.code.index import CodeIndex
from ember_core.code.left_out import not_indexed
from ember_core.code.source import read_file
from ember_core.code.summaries import Summary, find_summaries
from ember_core.code.tree import Node, Tree, inside
from ember_core.code.views import Branch, BranchWithText, FilePart
from ember_core.syntax.roles import language_name
from ember_core.text.clean import size


def tree(index: CodeIndex, address: str | None = None, *, depth: int = 2) -> Branch:
    """A directory, file or definition, and what is inside it down to `depth` levels."""
    catch_up(index)
    nodes = Tree(index)
    return _report(index, nodes, [nodes.find(address)], depth)[0]


def fitted_tree(index: CodeIndex, address: str | None, budget: int) -> Branch:
    """The deepest `tree` whose text takes at most `budget` bytes, but at least one level."""
    catch_up(index)
    nodes = Tree(index)
    top = [nodes.find(address)]
    depths = (_report(index, nodes, top, depth)[0] for depth in count(1))
    fitting = next(depths)
    while (deeper := next(depths)) != fitting and size(render.tree(deeper)) <= budget:
        fitting = deeper
    return fitting


def cat(index: CodeIndex, address: str) -> BranchWithText:
    """A node with its children and, unless it is a directory, its source as `text`."""
    node = tree(index, address, depth=1)
    if node["kind"] == "directory":
        return {**node, "text": ""}
    source = read_source(index, node["path"], node["start_line"] or 1, node["end_line"])
    return {**node, "text": source["text"]}


def read_source(index: CodeIndex, path: str, start_line: int = 1, end_line: int | None = None) -> FilePart:
    """Lines of a file that the index holds. Any other path, such as an ignored file's, is not found."""
    catch_up(index)
    path = inside(index, path)
    held = index.db.execute("SELECT version FROM files WHERE checkout = ? AND path = ?", (index.id, path)).get
    source = read_file(index.checkout, path) if held else None
    if not source or source.skip_reason:
        raise not_indexed(index, path or ".")
    total = len(source.lines)
    start = min(max(start_line, 1), total)
    end = min(max(total if end_line is None else end_line, start), total)
    return {
        "path": path,
        "language": language_name(path),
        "start_line": start,
        "end_line": end,
        "total_lines": total,
        "text": source.shown(start, end),
    }


def lead_in(index: CodeIndex, path: str, line: int) -> str:
    """What stands before a line of an indexed file, from the last place that is inside no string or comment.

    That is the start of a definition, or else of the file. Source is coloured from there.
    """
    start = index.db.execute(
        "SELECT coalesce(max(start_line), 1) FROM files JOIN nodes USING (version)"
        " WHERE checkout = ? AND path = ? AND start_line <= ?",
        (index.id, path, line),
    ).get
    source = read_file(index.checkout, path) if start < line else None
    return source.shown(start, line - 1) + "\n" if source else ""


def _report(index: CodeIndex, nodes: Tree, siblings: list[Node], depth: int) -> list[Branch]:
    known = find_summaries(index.project, [node.hash for node in siblings]) if siblings else {}
    return [
        {
            "id": node.id,
            "address": node.address,
            "name": node.name,
            "kind": node.kind,
            "path": node.path,
            "hash": node.hash,
            "start_line": node.start_line,
            "end_line": node.end_line,
            "summary": said.summary or None,
            "description": said.description or None,
            "child_count": len(nodes.children(node)),
            "children": _report(index, nodes, nodes.children(node), depth - 1) if depth > 0 else [],
        }
        for node, said in ((each, known.get(each.key, Summary("", ""))) for each in siblings)
    ]
