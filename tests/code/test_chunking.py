import random
import re
from itertools import pairwise

import pytest

from ember_core.code.chunking import WINDOW_LINES, split
from ember_core.code.parsing import GIST_WORDS, gist
from ember_core.code.source import Source
from ember_core.syntax.roles import is_skipped, role_of

PYTHON = """\
import os
LIMIT = 3

# Explains Box.
class Box:
    size = 1

    @property
    def area(self):
        def square(x):
            return x * x
        return square(self.size)
"""


def cut(path, text):
    return split(Source(path, text.encode()))


def test_chunks_follow_definitions_and_take_their_comments():
    _, chunks = cut("box.py", PYTHON)
    assert [(c.start_line, c.end_line, c.kind, c.symbol, c.names) for c in chunks] == [
        (1, 2, "code", "", ["LIMIT"]),
        (4, 6, "class", "Box", ["Box", "size"]),
        (8, 12, "method", "Box.area", ["area", "square"]),
    ]


def test_nodes_nest_under_the_file():
    nodes, _ = cut("a/box.py", PYTHON)
    parents = {node.qualified: nodes[node.parent].qualified for node in nodes[1:]}
    assert parents["Box"] == "a/box.py"
    assert parents["Box.area.square"] == "Box.area"


@pytest.mark.parametrize("markup", ["<h2>Shipping & returns</h2>", '<a href="/o?sort=date&page=2">Older</a>'])
def test_markup_that_the_grammar_rejects_costs_no_definition(markup):
    text = f"export function Page() {{\n  return {markup};\n}}\n\nexport const freight = (kg: number) => 9;\n"
    assert [node.name for node in cut("page.tsx", text)[0][1:]] == ["Page", "freight"]


@pytest.mark.parametrize(
    "fault", ["def broken(:", "def broken():\n    x = [1, (2", 'def broken():\n    """Never ends']
)
def test_a_syntax_error_costs_no_other_definition(fault):
    member = fault.replace("\n", "\n    ")
    methods = 'def {}(self):\n        """Doc."""\n        return 1'
    body = "\n\n    ".join([methods.format("before"), member, methods.format("after")])
    nodes, _ = cut("a.py", f'class Box:\n    {body}\n\n\ndef last():\n    """Doc."""\n    return 2\n')
    lines = {node.qualified: node.start_line for node in nodes}
    assert lines.keys() >= {"Box", "Box.before", "Box.after", "last"}
    assert lines["last"] == 13 + fault.count("\n")


def test_a_language_without_a_grammar_gets_windows_with_the_names_they_declare():
    _, chunks = cut("Cart.kt", "data class Cart(val id: Int) {\n    private fun total() = 0\n}\n")
    assert chunks[0].names == ["Cart", "total"]


def test_documents_are_cut_at_headings_but_not_inside_code_blocks():
    filler = "words\n" * 6
    _, chunks = cut("a.md", f"# One\n{filler}```\n# comment\n```\n## Two\n{filler}Three\n-----\nend of it\n")
    assert [chunk.symbol for chunk in chunks] == ["One", "Two", "Three"]


def test_a_bom_and_crlf_change_nothing():
    assert cut("box.py", "\ufeff" + PYTHON.replace("\n", "\r\n")) == cut("box.py", PYTHON)


@pytest.mark.parametrize("suffix", ["py", "ts", "go", "rb", "c", "md", "kt"])
def test_chunks_of_any_text_are_short_ordered_and_miss_no_word(suffix):
    pieces = [*PYTHON.splitlines(), "", "}", "function f() {", "func g() {}", "int h() { word; }", "# Title"]
    pieces += ["const a = 1, b = () => { word }", "\x0c", "x\ry", "数据", "====", "def word", "end"]
    chance = random.Random(suffix)
    for _ in range(40):
        source = Source(
            f"x.{suffix}", "\n".join(chance.choices(pieces, k=chance.choice([3, 8, 150]))).encode()
        )
        _, chunks = split(source)
        assert all(0 <= chunk.end_line - chunk.start_line < WINDOW_LINES for chunk in chunks)
        assert all(a.end_line < b.start_line for a, b in pairwise(chunks))
        covered = {line for chunk in chunks for line in range(chunk.start_line, chunk.end_line + 1)}
        assert {n for n, line in enumerate(source.lines, 1) if re.search("word|size", line)} <= covered


def test_a_gist_splits_identifiers_drops_syntax_and_stays_short():
    text = "def parseHttpDate(self, raw_value):\n    return None"
    assert gist("src/web/dates.py", "parseHttpDate", text, "source") == "web dates parse http date: raw value"
    long = " ".join(f"w{number}" for number in range(500))
    assert len(gist("a.py", "", long, "test").split()) <= GIST_WORDS["test"] + 1


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/app.py", "source"),
        ("src/latest.py", "source"),
        ("src/main/java/com/example/demo/App.java", "source"),
        ("pkg/cart_test.go", "test"),
        ("src/cart.spec.ts", "test"),
        ("Shop.Tests/CartTests.cs", "test"),
        ("examples/basic/app.js", "example"),
        ("README.md", "doc"),
        ("requirements.txt", "config"),
    ],
)
def test_roles(path, role):
    assert role_of(path) == role


def test_code_about_secrets_is_not_mistaken_for_a_secret():
    assert not any(map(is_skipped, ["secrets.py", "credentials.go", "src/env.ts", "id_rsa_parser.py"]))
    assert all(map(is_skipped, [".ENV", "a/.env.local", "prod.env", "secrets.yml", "id_rsa", "tls.KEY"]))
