"""The checkout as a tree of directories, files and definitions, each with a hash of its content."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from ember_core.code.index import CodeIndex
from ember_core.code.left_out import not_indexed
from ember_core.errors import NotFoundError
from ember_core.text.clean import clean
from ember_core.text.digest import digest

ROOT = "."
_ID_HASH = 10  # characters


@dataclass
class Node:
    """`qualified` is a definition's dotted name, or else the path. A directory hashes its children."""

    name: str
    qualified: str
    kind: str
    path: str
    hash: str = ""
    start_line: int | None = None
    end_line: int | None = None
    size: int = 0  # bytes
    version: int | None = None  # set on a file until its definitions are read
    members: list[Node] = field(default_factory=list)

    @property
    def address(self) -> str:
        """`src`, `src/cart.py` or `src/cart.py::Cart.total`."""
        return self.path if self.kind in ("directory", "file") else f"{self.path}::{self.qualified}"

    @property
    def id(self) -> str:
        """The address of this very content."""
        return f"{self.address}@{self.hash[:_ID_HASH]}"

    @property
    def key(self) -> tuple[str, str]:
        """Under what its summary is kept."""
        return self.hash, self.qualified

    @property
    def files(self) -> list[Node]:
        """The files in a folder, at any depth; for a file, itself."""
        return (
            [file for member in self.members for file in member.files] if self.kind == "directory" else [self]
        )


class Tree:
    """A snapshot of the index's files. A file's definitions are read when first asked for."""

    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self.root = Node(ROOT, ROOT, "directory", ROOT)
        self._by_path = {ROOT: self.root}
        for path, content, lines, size, version in index.db.execute(
            "SELECT path, hash, end_line, size, version FROM files JOIN nodes USING (version)"
            " WHERE checkout = ? AND number = 0",
            (index.id,),
        ):
            self._attach(Node(path.rpartition("/")[2], path, "file", path, content, 1, lines, size, version))
        for node in reversed(self._by_path.values()):  # each was added after its parent
            if node.kind == "directory":
                node.members.sort(key=lambda member: (member.kind != "directory", member.name))
                node.hash = digest("".join(f"{member.name}\0{member.hash}" for member in node.members))

    def _attach(self, node: Node) -> None:
        folder = node.path.rpartition("/")[0] or ROOT
        if folder not in self._by_path:
            self._attach(Node(folder.rpartition("/")[2], folder, "directory", folder))
        self._by_path[folder].members.append(node)
        self._by_path[node.path] = node

    def children(self, node: Node) -> list[Node]:
        """What is directly inside a node."""
        if node.version:
            nodes = [node]
            for parent, name, qualified, kind, *rest in self._index.db.execute(
                "SELECT parent, name, qualified, kind, hash, start_line, end_line, size FROM nodes"
                " WHERE version = ? AND number > 0 ORDER BY number",
                (node.version,),
            ):
                nodes.append(Node(name, qualified, kind, node.path, *rest))
                nodes[parent].members.append(nodes[-1])
            node.version = None
        return node.members

    def walk(self, node: Node) -> Iterator[Node]:
        """The node and all inside it, children first."""
        for child in self.children(node):
            yield from self.walk(child)
        yield node

    def at(self, address: str) -> list[Node]:
        """The nodes at an exact address. Overloads share one."""
        if address in self._by_path:
            return [self._by_path[address]]
        path, _, name = address.partition("::")
        file = self._by_path.get(path)
        nodes = list(self.walk(file))[:-1] if file and file.kind == "file" else []
        return [node for node in nodes if node.qualified == name] or [n for n in nodes if n.name == name]

    def find(self, address: str | None) -> Node:
        """The node that a person means by an address or an id. Raises NotFoundError."""
        path, colons, name = (address or "").strip().partition("::")
        typed = (inside(self._index, path) or ROOT) + colons + name.replace("::", ".")
        by_id = [node for node in self.at(typed.rpartition("@")[0]) if node.id == typed]
        if found := by_id or self.at(typed):
            return max(found, key=lambda node: (node.end_line or 0) - (node.start_line or 0))
        file = typed.partition("::")[0]
        if file in self._by_path:
            raise NotFoundError(
                f"{file} defines no {name[:200]}. `ember code tree {file}` lists what it does."
            )
        raise not_indexed(self._index, file)


def inside(index: CodeIndex, path: str | None) -> str:
    """A typed path as one from the root; empty for the root itself. Raises NotFoundError if it leads out."""
    typed = clean(path or "").strip().replace("\\", "/")
    if os.path.normpath(os.path.join(index.checkout.root, typed)) == index.checkout.root:
        return ""
    folder, name = os.path.split(os.path.normpath(os.path.join(index.checkout.root, typed)))
    above = "" if folder == index.checkout.root else index.checkout.relative(folder)
    if above is not None and os.path.islink(os.path.join(folder, name)):
        return f"{above}/{name}".lstrip("/")
    if relative := index.checkout.relative(typed):
        return relative
    raise NotFoundError(f"{typed[:200]} is outside the repository. Give a path from its root.")
