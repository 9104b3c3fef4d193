import pytest

from ember_core.code.build import build
from ember_core.code.index import open_index

FILES = {
    "shop/cart.py": '''\
"""The shopping cart."""

from shop.tax import add_vat

MAX_ITEMS = 50


class Cart:
    """What a customer is about to buy."""

    def add(self, item):
        if len(self.items) >= MAX_ITEMS:
            raise ValueError("the cart is full")
        self.items.append(item)

    def total(self):
        """The price of every item, with tax."""
        return add_vat(sum(item.price for item in self.items))
''',
    "shop/tax.py": """\
# Rounds half up, as the tax office requires.
def add_vat(net):
    return round(net * 1.2 + 0.001, 2)
""",
    "shop/login.py": '''\
def check_password(user, typed):
    """Verify the credentials of someone who signs in."""
    return bcrypt.checkpw(typed, user.password_hash)
''',
    "shop/cli.py": "from shop.cart import Cart\nfrom shop.tax import add_vat\n\n\ndef main():\n    Cart()\n",
    "web/retry.ts": """\
/** Call again with exponential backoff. */
export function retryRequest(send: () => Promise<void>, attempts = 3) {
  return send().catch(() => retryRequest(send, attempts - 1))
}
""",
    "tests/test_cart.py": "def test_total():\n    assert Cart().total() == add_vat(0)\n",
    "docs/shipping.md": "# Shipping\n\nParcels leave the warehouse on weekdays.\n",
    "pyproject.toml": '[project.scripts]\nshop = "shop.cli:main"\n',
}


@pytest.fixture
def shop(repo):
    """The repository, with a little code in it."""
    for path, text in FILES.items():
        repo.write(path, text)
    repo.commit("Add the shop")
    return repo


@pytest.fixture
def index(shop, project):
    """The shop's index, built without vectors."""
    with open_index(project) as opened:
        build(opened)
        yield opened


@pytest.fixture
def embedded_index(shop, embedded_project):
    with open_index(embedded_project) as opened:
        build(opened)
        yield opened
