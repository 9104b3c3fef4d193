"""Imports run downward, never along a row, and never in a circle inside a package."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ROWS = [
    "errors http process quickjson ember_installers",
    "settings text",
    "store embedding syntax llm git",
    "search freshness",
    "project",
    "memory",
    "handoff exchange",
    "recall archive code",
    "learning sync",
    "dream doctor admin reports",
    "mcp web",
    "cli api",
    "ember_hooks __main__ __init__",
]
HEIGHT = {part: height for height, row in enumerate(ROWS) for part in row.split()}
MODULES = {
    ".".join(path.relative_to(ROOT if top == "ember_core" else ROOT / top).with_suffix("").parts): path
    for top in ("ember_core", "hooks", "installers")
    for path in sorted((ROOT / top).rglob("*.py"))
}
SQL = re.compile(r"\b(SELECT\b.*\bFROM|INSERT (OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b", re.DOTALL)


def part_of(module):
    package, _, rest = module.partition(".")
    return rest.partition(".")[0] if package == "ember_core" else package


def nodes(module):
    return ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8")))


def imports(module):
    """Ember's modules that this one imports anywhere, in a function or for its types too."""
    names = set()
    for node in nodes(module):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names |= {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
        elif isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
    return names & MODULES.keys()


def test_imports_run_downward():
    wrong = [
        f"{module} imports {other}"
        for module in MODULES
        for other in imports(module)
        if part_of(other) != part_of(module) and HEIGHT[part_of(other)] >= HEIGHT[part_of(module)]
    ]
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports(module) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("door", ["cli", "mcp", "web", "api", "ember_hooks"])
def test_front_doors_hold_no_sql(door):
    wrong = [
        f"{module}:{node.lineno}"
        for module in MODULES
        if part_of(module) == door
        for node in nodes(module)
        if (isinstance(node, ast.Attribute) and node.attr in ("execute", "executemany", "cursor", "pragma"))
        or (isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value))
    ]
    assert wrong == []


def test_packages_import_nothing_eagerly():
    for path in (path for path in MODULES.values() if path.name == "__init__.py"):
        assert not any(
            isinstance(node, ast.Import | ast.ImportFrom) for node in ast.parse(path.read_text()).body
        ), path
