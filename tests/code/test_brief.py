import pytest

from ember_core.code.browse import cat
from ember_core.code.search import search

OVERLOADS = {
    "a.py": "import typing as t\n\n"
    + '@t.overload\ndef convert(value: int) -> int:\n    """Turns pennies into pounds."""\n\n' * 3
    + "def convert(value):\n    return value / 100\n",
    "a.ts": "\n\n/** Turns pennies into pounds. */\n"
    + "export function convert(\n  value: number\n): number\n\n" * 3
    + "export function convert(value: any) {\n  return value / 100\n}\n",
}


@pytest.fixture
def ask(index, ember):
    return lambda *arguments: ember("code", "search", *arguments).stdout


def test_an_identifier_gives_its_definition_and_a_line_for_each_use(ask):
    assert ask("add_vat").splitlines() == [
        "shop/tax.py:2  function add_vat (2-3)",
        "  2  def add_vat(net):",
        "  3      return round(net * 1.2 + 0.001, 2)",
        "Uses:",
        "shop/cart.py",
        "  3  from shop.tax import add_vat",
        "  18  return add_vat(sum(item.price for item in self.items))",
        "shop/cli.py",
        "  2  from shop.tax import add_vat",
        "tests/test_cart.py",
        "  2  assert Cart().total() == add_vat(0)",
    ]


def test_a_long_definition_gives_only_its_signature(ask, shop):
    shop.write("bill.py", "@cached\ndef bill(\n    order,\n    day=1,\n):\n" + "    order.pay(day)\n" * 30)
    assert ask("bill()") == "bill.py:2  function bill (1-35)\n  def bill(order, day=1):\n"


def test_a_member_s_uses_are_not_every_word_like_it(ask, shop):
    shop.write("sum.py", "total = 0\nsubtotal = cart.total()\n")
    assert "sum.py\n  2  subtotal = cart.total()\ntests" in ask("Cart.total")


def test_a_name_that_is_defined_nowhere_gives_its_uses(ask):
    assert ask("password_hash") == "shop/login.py\n  3  return bcrypt.checkpw(typed, user.password_hash)\n"


def test_uses_past_the_limit_are_announced_and_a_path_narrows_them(ask, shop):
    shop.write("many.py", "add_vat(1)\n" * 30)
    assert "There may be more" in ask("add_vat")
    assert "There may be more" not in ask("add_vat", "--limit", 40)
    assert "many.py" not in ask("add_vat", "--path", "shop")


def test_a_question_gives_source_for_its_best_hit_only_unless_asked(ask, ember):
    question = "the price of every item in the cart"
    brief, whole = ask(question), ask(question, "--lines", 12)
    assert "return add_vat(sum(" in brief
    assert ("self.items.append" in brief, "self.items.append" in whole) == (False, True)
    assert any("self.items.append" in hit["text"] for hit in ember.json("code", "search", question))


@pytest.mark.parametrize("path", OVERLOADS)
@pytest.mark.parametrize("query", ["convert", "pennies into pounds"])
def test_an_implementation_ranks_above_its_overloads(index, shop, path, query):
    shop.write(path, OVERLOADS[path])
    shop.write("a.pyi", 'def convert(value: int) -> int:\n    """Turns pennies into pounds."""\n')
    assert "/ 100" in search(index, query)[0].text
    assert "/ 100" in cat(index, f"{path}::convert")["text"]


def test_memories_come_once_with_the_file_or_definition_that_they_are_about(ask, ember, shop):
    ember("remember", "Guests never get a basket.", "--file", "shop/cart.py")
    ember("remember", "The sum is shown in euros.", "--file", "shop/cart.py::Cart.total")
    ember("remember", "Duplicates are merged later.", "--file", "shop/cart.py::Cart.add")
    answer = ask("Cart.total")
    assert [answer.count(word) for word in ("Guests", "euros", "Duplicates")] == [1, 1, 0]
    assert ask("cart items").count("Guests") == 1
    contents = [m["content"] for hit in ember.json("code", "search", "cart items") for m in hit["memories"]]
    assert len(contents) == len(set(contents)) == 3


def test_a_stale_memory_does_not_come_with_a_hit(ask, ember, shop):
    ember("remember", "`MAX_ITEMS` is 50.", "--file", "shop/cart.py")
    assert "is 50" in ask("MAX_ITEMS")
    shop.write("shop/cart.py", (shop.path / "shop/cart.py").read_text().replace("= 50", "= 70"))
    assert "is 50" not in ask("MAX_ITEMS")


def test_uses_in_code_are_preferred_to_mentions_in_comments(ask, shop):
    shop.write("shop/about.py", "# See add_vat.\n" * 30)
    answer = ask("add_vat")
    assert "tests/test_cart.py" in answer
    assert answer.count("# See add_vat.") == 16
