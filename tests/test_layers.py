"""Imports run downward, and not along a row."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ROWS = [
    "ember_hooks __main__ __init__",
    "cli api",
    "mcp web",
    "dream doctor custody",
    "recall capture archive code",
    "memory",
    "freshness search",
    "store embedding syntax workspace llm",
    "settings text",
    "errors process quickjson ember_installers",
]
DEPTH = {part: depth for depth, row in enumerate(ROWS) for part in row.split()}
SOURCES = sorted(path for top in ("ember_core", "hooks", "installers") for path in (ROOT / top).rglob("*.py"))


def part_of(module):
    package, _, rest = module.partition(".")
    return rest.partition(".")[0] if package == "ember_core" else package


def own_part(path):
    return path.relative_to(ROOT).with_suffix("").parts[1]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (
                part_of(f"{node.module}.{each.name}")
                for each in node.names
                if node.module.startswith("ember_")
            )
        elif isinstance(node, ast.Import):
            yield from (part_of(each.name) for each in node.names if each.name.startswith("ember_"))


def test_imports_run_downward():
    wrong = [
        f"{path.relative_to(ROOT)} imports {part}"
        for path in SOURCES
        for part in set(imported_parts(path)) - {own_part(path), "__version__"}
        if DEPTH[part] <= DEPTH[own_part(path)]
    ]
    assert wrong == []


@pytest.mark.parametrize("door", ["cli", "mcp", "web"])
def test_front_doors_hold_no_sql(door):
    assert [
        path.name
        for path in SOURCES
        if own_part(path) == door and ".execute(" in path.read_text(encoding="utf-8")
    ] == []


def test_packages_import_nothing_eagerly():
    for path in (path for path in SOURCES if path.name == "__init__.py"):
        assert not any(
            isinstance(node, ast.Import | ast.ImportFrom) for node in ast.parse(path.read_text()).body
        ), path
