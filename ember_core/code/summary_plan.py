"""What is worth summarising, in which order, what the agent reads for each node, and what that costs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ember_core.code.definitions import VALUE_KINDS
from ember_core.code.index import CodeIndex
from ember_core.code.source import read_file
from ember_core.code.tree import Node, Tree
from ember_core.code.usage import usage
from ember_core.syntax.roles import ROLES, is_product, role_of
from ember_core.text.clean import clip
from ember_core.text.limits import BYTES_PER_TOKEN

MAP_FILES = 24  # about as many as a map of the usual size shows
MAP_FOLDERS = 24
MAX_CHILDREN = 40
FUNCTION_BYTES = 2_000
OUTLINE_BYTES = 1_200
SHORTEST_DEFINITION = 400  # bytes; a shorter one is read as soon as its summary would be
_FRAME_BYTES = 330  # the fields around a node's text, and the sentence that the agent writes
_CHILD_BYTES = 100
_OPENING_BYTES = 300  # of an outline, for the comment at its top


def plan(index: CodeIndex, tree: Tree, top: Node) -> tuple[list[Node], list[Node]]:
    """What the map shows, then the rest: other source files and folders, definitions, and all other files."""
    if top.kind not in ("directory", "file"):
        return [top], list(_definitions(tree, top))
    used = {path: each.referenced_by for path, each in usage(index).items()}

    def urgency(file: Node) -> tuple[bool, int, int, int]:
        return not is_product(file.path), ROLES.index(role_of(file.path)), -used.get(file.path, 0), -file.size

    files = sorted(top.files, key=urgency)
    sources = [file for file in files if is_product(file.path)]
    folders = sorted(_folders(top), key=lambda folder: -len(folder.files))
    with_source = [folder for folder in folders if any(is_product(file.path) for file in folder.files)]
    for_map = sources[:MAP_FILES] + with_source[:MAP_FOLDERS][::-1]  # a folder follows those inside it
    rest = sources[MAP_FILES:] + with_source[MAP_FOLDERS:][::-1]
    rest += [node for file in sources for node in _definitions(tree, file)]
    planned = {node.path for node in with_source}
    return for_map, rest + files[len(sources) :] + [
        each for each in folders[::-1] if each.path not in planned
    ]


def _folders(node: Node) -> Iterator[Node]:
    if node.kind == "directory":
        yield node
        for member in node.members:
            yield from _folders(member)


def _definitions(tree: Tree, node: Node) -> Iterator[Node]:
    """A function is summarised with whatever is nested in it."""
    for child in _members(tree, node):
        if child.size >= SHORTEST_DEFINITION:
            yield child
            yield from _definitions(tree, child)


def _members(tree: Tree, node: Node) -> list[Node]:
    inside = [] if node.kind in ("function", "method") else tree.children(node)
    return [child for child in inside if child.kind not in VALUE_KINDS]


def tokens_for(tree: Tree, node: Node) -> int:
    """About what it costs to read a node as it is handed out, and to write its summary."""
    if node.kind == "directory":
        read = _CHILD_BYTES * min(len(node.members), MAX_CHILDREN)
    else:
        read = min(node.size, FUNCTION_BYTES if node.kind in ("function", "method") else OUTLINE_BYTES)
    return (read + 4 * len(node.address) + _FRAME_BYTES) // BYTES_PER_TOKEN


def source_for(index: CodeIndex, tree: Tree, node: Node) -> str:
    """A function's source. Of a long file or class, its opening and the names of what it defines."""
    source = read_file(index.checkout, node.path)
    if not source or not node.start_line or not node.end_line:
        return ""
    text, members = source.shown(node.start_line, node.end_line), _members(tree, node)
    if node.kind in ("function", "method"):
        return clip(text, FUNCTION_BYTES)
    if node.size <= OUTLINE_BYTES or not members:
        return clip(text, OUTLINE_BYTES)
    largest = sorted(members, key=lambda member: -member.size)
    names = ", ".join(each.name + _inner_names(tree, each) for each in largest)
    if node.kind == "file" and not _opens_with_its_purpose(text):
        text = source.shown(*_first_chunk(index, node, largest[0]))
    return clip(f"{clip(text, _OPENING_BYTES)}\n\nDefines: {names}", OUTLINE_BYTES)


def _opens_with_its_purpose(text: str) -> bool:
    """Most files open with a licence or imports instead, and then their largest definition says more."""
    opening = text[:_OPENING_BYTES].lstrip().lower()
    return opening.startswith(('"""', "//", "/*", "# ")) and not re.search(
        "copyright|licen[sc]e|frozen_", opening
    )


def _inner_names(tree: Tree, node: Node) -> str:
    public = [member for member in _members(tree, node) if not member.name.startswith("_")]
    names = [member.name for member in sorted(public, key=lambda member: -member.size)[:4]]
    return f" ({', '.join(names)})" if names else ""


def _first_chunk(index: CodeIndex, file: Node, member: Node) -> tuple[int, int]:
    """The lines at which a definition begins, with the comment above it."""
    start = index.db.execute(
        "SELECT max(start_line) FROM files JOIN chunks USING (version)"
        " WHERE checkout = ? AND path = ? AND start_line <= ? AND summarises IS NULL",
        (index.id, file.path, member.start_line),
    ).get
    return start or 1, member.end_line or 1
