"""Memories as people and agents word them."""

import random

import pytest

from ember_core.freshness.anchors import spec_of

SHOP = """
import bcrypt
from limits import MAX_ITEMS

UPLOAD_TIMEOUT = 30
SESSION_TTL_MS = 900_000
MAX_BYTES = 5 * 1024 * 1024
CACHE_ENABLED = False
SAMPLE_RATE = 0.25


def retry_upload(send, backoff=2.0, verify=True):
    # Gives up after 9 tries; see LegacyUploader.
    for attempt in range(3):
        sleep(3)
        send(headers={"X-Request-ID": new_id()}, timeout=UPLOAD_TIMEOUT)
    raise UploadError("card was declined")


def hash_password(password):
    return bcrypt.hashpw(password, bcrypt.gensalt(rounds=12))


def compute_tax(total, offset=-1):
    return round(total * rate(), mode=ROUND_HALF_UP)


def checkout(order, currency="EUR", coupon=None):
    if len(order) > MAX_ITEMS or coupon is None:
        flush()
    total = order.total + compute_tax(order.total)
    return total


def run():
    return os.environ["DATABASE_URL"]


class UploadError(Exception):
    pass


class Cart:
    def __init__(self):
        self.max_lines = 50

    def add(self, line):
        return len(self.lines) < self.max_lines

    def close(self, force=False):
        super().close()


class Till:
    def close(self):
        self.drawer.lock_now()
"""


@pytest.fixture(autouse=True)
def shop(repo):
    repo.write("shop.py", SHOP)
    repo.write("limits.py", "MAX_ITEMS = 40\n")


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("retry_upload gives up after 3 tries", "range(3)", "range(5)"),
        ("retry_upload() tries three times before failing", "range(3)", "range(4)"),
        ("retry_upload最多重试3次", "range(3)", "range(4)"),
        ("Uploads are retried 3x", "range(3)", "range(4)"),
        ("retry_upload's backoff is 2", "backoff=2.0", "backoff=3"),
        ("We call retry_upload with `verify=True` on purpose", "verify=True", "verify=False"),
        ("retry_upload sends an X-Request-ID header", "X-Request-ID", "X-Trace-ID"),
        ('retry_upload fails with "card was declined"', "card was declined", "payment failed"),
        ("retry_upload has a 30-second timeout", "UPLOAD_TIMEOUT = 30", "UPLOAD_TIMEOUT = 45"),
        ("retry_upload times out after 30s", "timeout=UPLOAD_TIMEOUT", "timeout=5"),
        ("The upload timeout is 30 seconds", "UPLOAD_TIMEOUT = 30", "UPLOAD_TIMEOUT = 45"),
        ("Sessions expire after 15 minutes", "900_000", "600_000"),
        ("SESSION_TTL_MS is 900,000", "900_000", "600_000"),
        ("MAX_BYTES caps files at 5MB", "5 * 1024", "8 * 1024"),
        ("The cache is disabled for now", "CACHE_ENABLED = False", "CACHE_ENABLED = True"),
        ("We sample 25% of requests", "0.25", "0.5"),
        (
            "hash_password hashes with bcrypt",
            "bcrypt.hashpw(password, bcrypt.gensalt(rounds=12))",
            "argon(password)",
        ),
        ("Password hashing takes 12 rounds", "rounds=12", "rounds=10"),
        ("compute_tax has an offset of -1", "offset=-1", "offset=1"),
        ("checkout calls flush first", "flush()", "pass"),
        ("The default currency in checkout is EUR", '"EUR"', '"USD"'),
        ("The coupon argument of checkout defaults to None.", "coupon=None", "coupon=UNSET"),
        ("checkout calls compute_tax, which uses ROUND_HALF_UP", "ROUND_HALF_UP", "ROUND_DOWN"),
        ("Callers of run need DATABASE_URL set", "DATABASE_URL", "DB_URL"),
        ("Cart.add allows 50 lines", "max_lines = 50", "max_lines = 20"),
        ("Cart#close isn't forced (force: false)", "force=False", "force=True"),
        ("Cart.close also runs the base class's close()", "super().close()", "pass"),
        ("Closing a Till goes through lock_now in `close`", "lock_now", "shut"),
    ],
)
def test_what_a_memory_quotes_is_found_and_watched(claim, edit, text, old, new):
    memory = claim(text, "shop.py")
    edit("shop.py", "    pass\n", "    code = 3\n")
    assert memory.state == "fresh"
    edit("shop.py", old, new)
    assert memory.state == "stale"
    assert "changed" in memory.verdict().reason


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("checkout never charges twice", ["checkout"]),
        ("In checkout, the tax comes last", ["checkout"]),
        ("The checkout function is slow", ["checkout"]),
        ("`checkout` relies on `compute_tax`", ["checkout"]),
        ("compute_tax is called from checkout()", ["checkout"]),
        ("compute_tax is called from checkout", ["checkout"]),
        ("compute_tax() rounds early, which spoils the checkout", ["compute_tax"]),
        ("retry_upload can raise UploadError", ["retry_upload"]),
        ("compute_tax rounds badly, so `checkout` is a cent off", ["compute_tax", "checkout"]),
        ("`close` on a Cart is idempotent", ["Cart.close"]),
        ("shop.Till.close is not thread-safe", ["Till.close"]),
        ("Always run the tests after touching this", [None]),
        ("Run tests before you add anything", [None]),
        ("Regenerate this with `npm run build`", [None]),
    ],
)
def test_a_memory_is_anchored_to_what_it_is_about(claim, text, symbols):
    assert claim(text, "shop.py").symbols == symbols


@pytest.mark.parametrize(
    "text",
    [
        "checkout adds tax to the total of an order",
        "retry_upload gives up after 9 tries, like LegacyUploader",  # only a comment says so
        "retry_upload was fixed in step 3",
        "compute_tax and its test: keep the two in line",
    ],
)
def test_everyday_words_and_comments_are_not_evidence(claim, text):
    assert not any("evidence" in anchor for anchor in claim(text, "shop.py").anchors)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "for attempt in range(3):\n        sleep(3)",
            "for attempt in range(3):\n        sleep(3)\n        log()",
        ),
        ("for attempt in range(3):", "tries = 3\n    for attempt in range(tries):"),
        ("range(3):\n        sleep(3)", "range(TRIES):\n        sleep(TRIES)"),
    ],
)
def test_a_refactoring_that_keeps_the_value_only_drifts(claim, edit, old, new):
    memory = claim("retry_upload gives up after 3 tries", "shop.py")
    edit("shop.py", "SAMPLE_RATE", "TRIES = 3\nSAMPLE_RATE")
    edit("shop.py", old, new)
    assert memory.state == "drifted"


def test_a_constant_from_another_file_is_watched_too(claim, edit):
    memory = claim("checkout flushes orders of over 40 items", "shop.py")
    assert list(map(spec_of, memory.anchors)) == ["shop.py::checkout", "limits.py::MAX_ITEMS"]
    edit("limits.py", "40", "100")
    assert memory.verdict().reason == "MAX_ITEMS in limits.py changed: MAX_ITEMS is now 100, not 40"


def test_any_text_gives_valid_anchors_that_are_fresh(repo, claim):
    repo.write("config.yml", 'a:\n  "tab\there": 3\n  url: "x\u200by"\n')
    pieces = [
        *SHOP.split(),
        *"`'\"“”\n\t.:#=-/\\()%",
        "::",
        "\u200b",
        "重试",
        "1e999",
        "0x",
        "a:",
        "9" * 80,
        "²",
    ]
    chance = random.Random(4)
    for _ in range(150):
        text = "".join(
            chance.choice(pieces) + chance.choice(["", " "]) for _ in range(chance.randrange(1, 25))
        )
        assert claim(f"{text} 3", "shop.py", "config.yml").state == "fresh"
