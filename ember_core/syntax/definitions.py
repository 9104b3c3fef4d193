"""Which nodes of each grammar are definitions, and what they are called."""

from __future__ import annotations

from tree_sitter import Node


def _kinds(**types: str) -> dict[str, str]:
    return {node_type: kind for kind, listed in types.items() for node_type in listed.split()}


_SCRIPT = _kinds(
    function="function_declaration generator_function_declaration function_signature method_definition "
    "method_signature abstract_method_signature",
    interface="interface_declaration",
    enum="enum_declaration",
    type="type_alias_declaration",
    module="internal_module",
    variable="variable_declarator field_definition public_field_definition assignment_expression pair",
    **{"class": "class_declaration abstract_class_declaration"},
)
_C = _kinds(
    function="function_definition preproc_function_def",
    struct="struct_specifier union_specifier",
    enum="enum_specifier",
    type="type_definition alias_declaration",
    constant="preproc_def",
    variable="init_declarator field_declaration",
    **{"class": "class_specifier"},
)
KINDS = {
    "python": _kinds(
        function="function_definition",
        type="type_alias_statement",
        variable="assignment",
        **{"class": "class_definition"},
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": _kinds(
        function="function_declaration",
        method="method_declaration",
        type="type_spec type_alias",
        constant="const_spec",
        variable="var_spec",
    ),
    "rust": _kinds(
        function="function_item function_signature_item macro_definition",
        struct="struct_item union_item",
        enum="enum_item",
        interface="trait_item",
        impl="impl_item",
        type="type_item",
        module="mod_item",
        constant="const_item static_item",
    ),
    "java": _kinds(
        function="method_declaration constructor_declaration compact_constructor_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        variable="variable_declarator",
        **{"class": "class_declaration record_declaration"},
    ),
    "c": _C,
    "cpp": _C,
    "c_sharp": _kinds(
        function="method_declaration constructor_declaration local_function_statement",
        property="property_declaration",
        struct="struct_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        type="delegate_declaration",
        variable="variable_declarator",
        **{"class": "class_declaration record_declaration"},
    ),
    "ruby": _kinds(
        function="method singleton_method", module="module", variable="assignment", **{"class": "class"}
    ),
}
CALLABLE_KINDS = frozenset({"function", "method", "property"})
VALUE_KINDS = frozenset({"constant", "variable"})

_FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function"})
_NAME_FIELDS = ("name", "declarator", "left", "property", "key", "type")
_NEEDS_BODY = frozenset(
    {"struct_specifier", "union_specifier", "enum_specifier", "class_specifier", "mod_item"}
)
_NAME_LEAVES = ("identifier", "constant", "operator", "setter", "destructor_name", "operator_name", "_type")
_NAME_PATHS = frozenset({"qualified_identifier", "scope_resolution", "member_expression"})
_NAME_WRAPPERS = frozenset({"pointer_type", "generic_type", "reference_type", "template_type", "type"})
_NOT_OWNERS = frozenset({"module", "exports", "prototype", "this"})


def classify(node: Node, kind: str) -> tuple[str, list[str]] | None:
    """The kind and the name's parts of a node that KINDS lists, or None if it defines nothing after all."""
    node_type = node.type
    if node_type in _NEEDS_BODY and node.child_by_field_name("body") is None:
        return None
    if kind == "variable":
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if value is not None and value.type in _FUNCTION_VALUES:
            kind = "function"
        elif node_type in ("pair", "assignment_expression") or _is_bare_field(node) or _is_import(value):
            return None
    parts = _name_parts(_name_node(node))
    if not parts:
        return None
    if (receiver := node.child_by_field_name("receiver")) is not None and receiver.named_children:
        parts = _name_parts(receiver.named_children[0].child_by_field_name("type")) + parts
    return ("constant" if kind == "variable" and parts[-1].isupper() else kind), parts


def _is_bare_field(node: Node) -> bool:
    return node.type == "field_declaration" and node.child_by_field_name("default_value") is None


def _is_import(value: Node | None) -> bool:
    is_access = value is not None and value.type in ("call_expression", "member_expression")
    return bool(value and is_access and (value.text or b"").startswith(b"require("))


def _name_node(node: Node) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)


def _name_parts(node: Node | None) -> list[str]:
    """Unwrap pointers, generics and declarators down to the name: `*Cache<T>::get()` gives Cache, get."""
    while node is not None:
        node_type = node.type
        if node_type in _NAME_PATHS:
            parts = [part for child in node.named_children for part in _name_parts(child)]
            return [part for part in parts if node_type != "member_expression" or part not in _NOT_OWNERS]
        wraps = node_type in _NAME_WRAPPERS
        if not wraps and node_type.endswith(_NAME_LEAVES) and not node_type.startswith("scoped"):
            return ["".join((node.text or b"").decode(errors="replace").split())]
        inner = _name_node(node)
        if inner is None and (wraps or node_type.endswith("declarator")) and node.named_children:
            inner = node.named_children[0 if node_type == "generic_type" else -1]
        node = inner
    return []
