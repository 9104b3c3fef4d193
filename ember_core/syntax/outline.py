"""A source file's definitions, nested as in the file."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from tree_sitter import Language, Node, Parser

from ember_core.syntax.definitions import CALLABLE_KINDS, KINDS, VALUE_KINDS, classify
from ember_core.syntax.languages import language_of
from ember_core.syntax.tokens import Token, serialize, tokenize
from ember_core.text.digest import digest

MAX_SOURCE_BYTES = 2_000_000
_MAX_NESTING = 40
_MOST_PREFIXES = 100  # attributes, and comments between them

# Nodes that belong to the one definition inside them: its decorators, modifiers, type or `export`.
_WRAPPERS = frozenset(
    {"decorated_definition", "template_declaration", "export_statement", "ambient_declaration"}
    | {"expression_statement", "lexical_declaration", "variable_declaration", "declaration"}
    | {"field_declaration", "constant_declaration", "const_declaration", "var_declaration"}
    | {"type_declaration"}
)
_PREFIXES = frozenset({"attribute_item", "decorator"})
_LOCAL_SCOPES = frozenset(
    {"arrow_function", "function_expression", "func_literal", "lambda_expression", "do_block"}
    | {"for_statement", "static_initializer"}
)


class Definition:
    """A named piece of code. Lines count from 1 and include both ends; `end_byte` is exclusive.

    `kind` is function, method, property, class, struct, interface, enum, impl, type, module, constant
    or variable. `qualified_name` joins the enclosing definitions' names with dots, in every language.
    """

    def __init__(self, name: str, qualified_name: str, kind: str, nodes: list[Node], source: bytes) -> None:
        self.name = name
        self.qualified_name = qualified_name
        self.kind = kind
        self.start_byte: int = nodes[0].start_byte
        self.end_byte: int = nodes[-1].end_byte
        self.start_line: int = nodes[0].start_point[0] + 1
        row, column = nodes[-1].end_point
        self.end_line: int = row + 1 if column else max(row, self.start_line)
        self.children: list[Definition] = []
        self._nodes = nodes
        self._source = source

    def __repr__(self) -> str:
        return f"<{self.kind} {self.qualified_name} {self.start_line}-{self.end_line}>"

    @property
    def is_signature(self) -> bool:
        """Whether it declares a function without a body, as an overload in TypeScript does."""
        node = self._nodes[-1]
        return any(each.type.endswith("_signature") for each in (node, *node.children))

    def tokens(self) -> list[Token]:
        """Its code, without comments or layout."""
        return tokenize(self._unexported(), self._source)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that ignores comments, formatting, line ends, position and the order of members."""
        return _fingerprint(self._unexported(), self._members, self._source)

    @property
    def _members(self) -> list[Definition]:
        # Inside a function, the order of definitions matters as that of any statement does.
        return [] if self.kind in CALLABLE_KINDS | VALUE_KINDS else self.children

    def _unexported(self) -> list[Node]:
        # A definition that moves to a file of its own gains an `export` and is otherwise the same.
        *prefixes, node = self._nodes
        if node.type != "export_statement":
            return self._nodes
        return [*prefixes, *(child for child in node.children if child.is_named)]


class Outline:
    """A parsed file: its top-level `definitions`, and whether it `has_errors` of syntax."""

    def __init__(self, language: str, root: Node, source: bytes) -> None:
        self.language = language
        self.has_errors: bool = root.has_error
        self.definitions = _collect(root, KINDS[language], source)
        self._root = root
        self._source = source

    def walk(self) -> Iterator[Definition]:
        """Every definition in file order, each before those inside it."""
        stack = self.definitions[::-1]
        while stack:
            definition = stack.pop()
            yield definition
            stack += reversed(definition.children)

    def tokens(self) -> list[Token]:
        """The whole file's code, without comments or layout."""
        return tokenize([self._root], self._source)

    @cached_property
    def fingerprint(self) -> str:
        """The whole file's fingerprint, by the same rules as a definition's."""
        return _fingerprint([self._root], self.definitions, self._source)


def parse(path: str, source: bytes) -> Outline | None:
    """Outline `source`; None if there is no grammar for `path` or the file is over MAX_SOURCE_BYTES."""
    language = language_of(path)
    if language is None or len(source) > MAX_SOURCE_BYTES:
        return None
    return Outline(language, Parser(_grammar(language)).parse(source).root_node, source)


@cache
def _grammar(language: str) -> Language:
    if language in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())


def _collect(root: Node, kinds: dict[str, str], source: bytes) -> list[Definition]:
    top: list[Definition] = []
    stack: list[tuple[Node, Definition | None, bool]] = [(root, None, False)]
    while stack:
        node, owner, local = stack.pop()
        node_type = node.type
        found = classify(node, kinds[node_type]) if node_type in kinds else None
        if found and not (local and found[0] in VALUE_KINDS):
            definition = _define(node, *found, owner, source)
            (owner.children if owner else top).append(definition)
            if definition.qualified_name.count(".") > _MAX_NESTING:
                continue
            owner, local = definition, definition.kind in CALLABLE_KINDS | VALUE_KINDS
        local = local or node_type in _LOCAL_SCOPES
        whole = not local or (owner is not None and owner.kind in VALUE_KINDS)
        for child in reversed(node.named_children):
            # Most of a tree is one-line statements inside functions, which define nothing worth naming.
            if whole or child.type in kinds or source.find(b"\n", child.start_byte, child.end_byte) >= 0:
                stack.append((child, owner, local))
    return top


def _define(node: Node, kind: str, parts: list[str], owner: Definition | None, source: bytes) -> Definition:
    in_type = owner is not None and owner.kind not in CALLABLE_KINDS and owner.kind != "module"
    if kind == "function" and (in_type or len(parts) > 1):
        kind = "method"
    # In `typedef struct Cart {...} Cart`, the struct is not a member of the typedef.
    prefix = [owner.qualified_name] if owner and owner.kind != "type" else []
    return Definition(parts[-1], ".".join([*prefix, *parts]), kind, _extent(node), source)


def _extent(node: Node) -> list[Node]:
    """The definition's node widened to its whole statement, after any attributes that precede it."""
    while (parent := node.parent) is not None and parent.type in _WRAPPERS:
        if sum(sibling.type == node.type for sibling in parent.named_children[:8]) > 1:
            break
        node = parent
    nodes, before = [node], node.prev_named_sibling
    for _ in range(_MOST_PREFIXES):
        if before is None or not (before.is_extra or before.type in _PREFIXES):
            break
        nodes += [before] if before.type in _PREFIXES else []
        before = before.prev_named_sibling
    return nodes[::-1]


def _fingerprint(nodes: Sequence[Node], children: Sequence[Definition], source: bytes) -> str:
    members = sorted((c for c in children if _can_move(c, nodes[-1])), key=lambda c: c.qualified_name)
    skip = {node.id for member in members for node in member._nodes}
    parts = [_fingerprint(member._nodes, member._members, source) for member in members]
    return digest(serialize(tokenize(nodes, source, skip)) + "".join(parts))


def _can_move(member: Definition, container: Node) -> bool:
    """Whether it is a function or type directly in the container's body, where order means nothing."""
    parent = member._nodes[-1].parent
    if member.kind in VALUE_KINDS or parent is None:
        return False
    while parent is not None and parent.id != container.id:
        if not parent.type.endswith(
            ("body", "block", "_list", "_definition", "_declaration", "body_statement")
        ):
            return False
        parent = parent.parent
    return True
