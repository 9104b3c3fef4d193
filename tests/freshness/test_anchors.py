"""What `--file` takes, paths in a text, re-anchoring, and anchors from outside."""

import os

import pytest

from ember_core.errors import EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import spec_of
from ember_core.freshness.files import MAX_FILE_BYTES
from ember_core.freshness.judge import Judge
from ember_core.freshness.stored import validate
from ember_core.git.checkout import find_checkout
from ember_core.text.digest import digest

CART = """\
class Cart:
    def total(self):
        price = self.price()
        if self.member:
            price *= 0.9
        price += 5
        return price

    def close(self):
        pass


class Till:
    def close(self):
        pass
"""


@pytest.fixture(autouse=True)
def cart(repo):
    return repo.write("src/cart.py", CART)


@pytest.mark.parametrize(
    ("written", "spec"),
    [
        ("src/cart.py", "src/cart.py"),
        ("./src/../src/cart.py", "src/cart.py"),
        ("src\\cart.py", "src/cart.py"),
        ("{root}/src/cart.py::total", "src/cart.py::Cart.total"),
        ("src/cart.py::Cart::total()", "src/cart.py::Cart.total"),
        ("src/cart.py::Till#close", "src/cart.py::Till.close"),
        ("src/cart.py:4-5", "src/cart.py:4-5"),
        ("src/cart.py#L4-L5", "src/cart.py:4-5"),
        ("src/cart.py:5:13", "src/cart.py:5"),
        ("src/cart.py:2-8", "src/cart.py::Cart.total"),
        ("src/cart.py:9-99", "src/cart.py:9-15"),
    ],
)
def test_spellings_of_a_place(repo, claim, written, spec):
    assert list(map(spec_of, claim("Look here", written.format(root=repo.path)).anchors)) == [spec]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("cart.py", "Did you mean src/cart.py"),
        ("src", "is a folder"),
        ("", "not a path"),
        ("a\0b", "not a path"),
        ("../home/notes.txt", "outside"),
        (".git/config", "outside"),
        ("src/cart.py::Cart.totl", "Did you mean Cart.total"),
        ("src/cart.py::", "does not define"),
        ("src/cart.py::close", "Cart.close, Till.close"),
        ("src/cart.py:40-50", "within 1-15"),
        ("src/cart.py:5-4", "first line first"),
        ("src/cart.py:0", "no lines 0"),
    ],
)
def test_a_place_that_is_not_there_is_refused(claim, written, message):
    with pytest.raises(EmberError, match=message):
        claim("Look here", written)


def test_a_huge_file_is_refused(repo, claim):
    os.truncate(repo.write("dump.sql", ""), MAX_FILE_BYTES + 1)
    with pytest.raises(EmberError, match="too large"):
        claim("Look here", "dump.sql")


def test_lines_are_watched_wherever_they_go(claim, edit):
    memory = claim("Members get 0.9 of the price", "src/cart.py:4-5")
    edit("src/cart.py", "        price = self.price()", "        log()\n        price = self.price(2)")
    edit("src/cart.py", "+= 5", "+= 6")
    assert memory.state == "fresh"
    memory.confirm()
    assert spec_of(memory.anchors[0]) == "src/cart.py:5-6"
    edit("src/cart.py", "self.member", "self.is_member")
    assert memory.state == "drifted"
    edit("src/cart.py", "0.9", "0.8")
    assert memory.state == "stale"


def test_a_line_that_is_indented_into_a_block_has_changed(claim, edit):
    memory = claim("Everyone pays for shipping", "src/cart.py:6")
    edit("src/cart.py", "price += 5", "    price += 5")
    assert memory.state == "stale"


@pytest.mark.parametrize(
    ("text", "specs"),
    [
        ("Never hand-edit src/cart.py.", ["src/cart.py"]),
        ("Prices (see `./src/cart.py:4`) are net", ["src/cart.py"]),
        ("See [the cart](src/cart.py)", ["src/cart.py"]),
        ("cart.py is generated", ["src/cart.py"]),
        ("Cart.total in src/cart.py is slow", ["src/cart.py::Cart.total"]),
        ("src/cart.py::Till.close is slow", ["src/cart.py::Till.close"]),
        ("src/cart.py::missing is planned", ["src/cart.py"]),
        ("Add src/till.py, e.g. for Node.js and/or src/", []),
        ("Keys are in .env and ../home/notes.txt", []),
        ("https://example.com/src/cart.py is upstream's", []),
    ],
)
def test_paths_in_the_text_are_anchors_if_other_clones_have_them(repo, home, claim, text, specs):
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "A=1\n")
    (home / "notes.txt").write_text("outside")
    assert list(map(spec_of, claim(text).anchors)) == specs


def test_confirming_anchors_to_the_code_where_it_is_now(repo, cart, claim, edit):
    memory = claim("Discounts come before shipping", "src/cart.py::Cart.total")
    cart.rename(repo.path / "basket.py")
    edit("basket.py", "+= 5", "+= 6")
    assert memory.state == "stale"
    memory.confirm()
    assert (memory.state, spec_of(memory.anchors[0])) == ("fresh", "basket.py::Cart.total")
    edit("basket.py", "def total", "def amount")
    memory.confirm()
    assert (memory.state, spec_of(memory.anchors[0])) == ("fresh", "basket.py")
    (repo.path / "basket.py").unlink()
    memory.confirm()
    assert memory.state == "unanchored"


def test_confirming_finds_a_file_that_was_renamed_and_then_rewritten(repo, claim):
    repo.commit()
    memory = claim("Keep this simple", "src/cart.py")
    repo.git("mv", "src/cart.py", "basket.py")
    repo.commit()
    repo.write("basket.py", "NOTHING_ALIKE = 1\n")
    memory.confirm()
    assert list(map(spec_of, memory.anchors)) == ["basket.py"]


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"path": path}
            for path in ("../x", "/x", "a/../../x", "C:/x", "a\\..\\..\\x", ".GIT/config", "", "a\n", 3)
        ),
        {"hash": "abc"},
        {"hash": None},
        {"symbol": None},
        {"symbol": "a\x1b[2J"},
        {"commit": "--output=x"},
        {"evidence": [["name", "a"]]},
        {"evidence": [["regex", "a", ""]]},
        {"evidence": [["text", "", ""]]},
        {"evidence": [["name", "a", ""]] * 101},
        {"run": [1, 2, 1]},
        {"run": [0, 0, 1], "lines": [1, 2]},
        {"run": [1, 2, 0], "lines": [1, 2]},
        {"run": [1, 2, True], "lines": [1, 2]},
        {"origin": "elsewhere"},
        {"extra": 1},
    ],
)
def test_an_anchor_that_ember_would_not_write_is_refused(claim, change):
    [anchor] = claim("Look here", "src/cart.py::total").anchors
    with pytest.raises(EmberError, match="not as Ember writes it"):
        validate([anchor | change])


def test_nothing_outside_the_checkout_is_read(repo, home, db, claim):
    (outside := home / "notes.txt").write_text("outside")
    (repo.path / "link.txt").symlink_to(outside)
    (repo.path / "folder").symlink_to(home)
    os.mkfifo(repo.path / "pipe")
    checkout = find_checkout(repo.path)
    for path in ("link.txt", "folder/notes.txt", "../home/notes.txt", str(outside), "pipe"):
        verdict = Judge(db, checkout).verdict([{"path": path, "hash": digest("outside")}])
        assert verdict.reason == f"{path} is gone"
        with pytest.raises(EmberError):
            claim("Look here", path)
    assert Anchorer(checkout).whole_files(["link.txt", ".git/HEAD", str(outside)]) == []
