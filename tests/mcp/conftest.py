from contextlib import closing

import pytest

from ember_core.store.connection import open_store, write_meta
from ember_core.text.times import now
from support.mcp import connected, in_process

CART = '''\
def total(items, tax_rate=0.2):
    """The price of a cart, with tax."""
    return round_half_even(sum(item.price for item in items) * (1 + tax_rate))


def round_half_even(amount):
    return round(amount, 2)
'''


@pytest.fixture(autouse=True)
def worker_has_run(home):
    """Keeps the server from starting the worker."""
    with closing(open_store(str(home / "ember"))) as db:
        write_meta(db, "worker_called_at", now())


@pytest.fixture
def shop(repo):
    """The repository, with a little code."""
    repo.write("cart.py", CART)
    repo.commit("Round totals half to even because the bank does")
    return repo


@pytest.fixture
def agent(shop, project):
    """Claude Code's connection to a server in this process, which searches by keyword."""
    with connected(in_process("claude")) as connection:
        yield connection
