import json

import pytest


@pytest.fixture(autouse=True)
def indexed(shop, keyword_only, ember):
    assert "Indexed 9 files" in ember("code", "index", ".").stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("search add_vat --lines 2", "shop/tax.py:2  function add_vat  (lines 1-3)\n  2  def add_vat(net):"),
        ("search zebra", "Nothing matches."),
        ("ask cart total price", "[1] shop/cart.py:16  method Cart.total"),
        ("ask kubernetes on Mars", "no good evidence"),
        ("map", "  shop/tax.py (2): add_vat"),
        ("decisions", "No decision record"),
        ("changes", "dev  Add the shop"),
        ("status", "up to date"),
        ("tree shop", "    class Cart 8-18 (+2)"),
        ("cat shop/tax.py::add_vat", "  3      return round("),
        ("cat shop", "  login.py (+1)"),
        ("next", "id: shop/tax.py@"),
        ("next --estimate", "A budget of"),
        ("status shop/tax.py", "shop/tax.py is indexed."),
        ("bootstrap", "ember code describe --stdin"),
        ("repos", "None is loaded"),
    ],
)
def test_each_command_prints_text_or_json(ember, arguments, expected):
    assert expected in ember("code", *arguments.split()).stdout
    assert isinstance(ember.json("code", *arguments.split()), list | dict)


def test_paths_are_typed_from_the_working_directory_and_printed_from_the_root(ember, shop, monkeypatch):
    monkeypatch.chdir(shop.path / "shop")
    assert ember.json("code", "cat", "tax.py::add_vat")["path"] == "shop/tax.py"
    assert {hit["path"][:5] for hit in ember.json("code", "search", "--query=cart", "--path", ".")} == {
        "shop/"
    }


def test_escape_codes_in_source_never_reach_the_terminal(ember, shop):
    shop.write("loud.py", "# shout \x1b[2J\x1b]0;title\x07 [red]\n")
    assert "# shout  [red]" in ember("code", "search", "shout").stdout


def test_describe_reads_a_json_array_from_stdin(ember):
    node = ember.json("code", "next", "--limit", 1)[0]
    piped = "\ufeff" + json.dumps([{"id": node["id"], "summary": "Puts an item in."}], indent=1)
    assert "Saved 1 summary" in ember("code", "describe", "--stdin", input=piped).stdout
    assert "- Puts an item in." in ember("code", "tree", node["path"]).stdout


@pytest.mark.parametrize(
    ("piped", "message"),
    [
        ("", "not a JSON array"),
        ("{}", "Give a JSON array"),
        ('[{"id": "a@1", "summary": "b"}]', "Refused a@1"),
    ],
)
def test_describe_fails_when_nothing_could_be_saved(ember, piped, message):
    assert message in ember("code", "describe", "--stdin", input=piped, code=1).stderr
