"""What a release offered to programs is still offered. Never take a line out of a release's list."""

import os
from pathlib import Path

from ember_core import __version__
from support.surface import surface

FIXTURES = Path(__file__).with_name("fixtures")


def test_nothing_that_was_released_is_gone(ember, repo, fire, web):
    now, record = surface(ember, repo, fire, web), FIXTURES / f"{__version__}-surface.txt"
    if os.environ.get("EMBER_TEST_RECORD") and not record.exists():
        record.write_text("".join(f"{line}\n" for line in sorted(now)), encoding="utf-8")
    assert record.exists(), "Record this release: run this test once with EMBER_TEST_RECORD=1."
    for path in FIXTURES.glob("*-surface.txt"):
        assert [line for line in path.read_text(encoding="utf-8").splitlines() if line not in now] == []
