"""The kinds to which a search can be narrowed."""

import json

from ember_core.errors import EmberError

_ROLES = ("source", "test", "doc", "config", "example")
_DEFINITIONS = {
    "function": ("function", "method"),
    "method": ("method", "property"),
    "class": ("class", "struct", "interface", "enum", "impl"),
    "type": ("type", "class", "struct", "interface", "enum"),
    "interface": ("interface",),
    "struct": ("struct",),
    "enum": ("enum",),
    "module": ("module",),
    "constant": ("constant",),
    "variable": ("variable", "constant"),
}
KINDS = (*_DEFINITIONS, *_ROLES)


def kind_filter(kind: str | None) -> tuple[str, list[str]]:
    """An SQL condition on chunks, with its bindings. Short constants are found in the chunk around them."""
    kind = (kind or "").strip().lower()
    if not kind:
        return "1", []
    if kind in _ROLES:
        return "(SELECT role FROM versions WHERE id = version) = ?", [kind]
    if kind not in _DEFINITIONS:
        raise EmberError(f"There is no kind {kind[:40]!r}. Choose from {', '.join(KINDS)}.")
    listed = json.dumps(_DEFINITIONS[kind])
    own = "chunks.kind IN (SELECT value FROM json_each(?))"
    if kind not in ("constant", "variable"):
        return own, [listed]
    defined_inside = (
        "EXISTS (SELECT 1 FROM nodes n WHERE n.version = chunks.version"
        " AND n.start_line BETWEEN chunks.start_line AND chunks.end_line"
        " AND n.kind IN (SELECT value FROM json_each(?)))"
    )
    return f"({own} OR {defined_inside})", [listed, listed]
