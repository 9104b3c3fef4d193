"""The outdated lines that the worker last found in a checkout's instruction files. Hooks can afford to read them."""

from __future__ import annotations

from ember_core.freshness.cache import Cache
from ember_core.text.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypedDict

    import apsw

    from ember_core.git.checkout import Checkout

    class OutdatedLine(TypedDict):
        file: str  # from the root, or absolute if it lies outside
        path: str  # the real one
        line: int
        reference: str
        reason: str
        commit: str | None


def keep_lines(db: apsw.Connection, checkout: Checkout, lines: Sequence[OutdatedLine]) -> None:
    hashes = {path: _hash(path) for path in {line["path"] for line in lines}}
    cache = Cache(db)
    cache.put("outdated", checkout.root, value=[checkout.commit, checkout.branch, hashes, lines])
    cache.save()


def is_current(db: apsw.Connection, checkout: Checkout) -> bool:
    """Whether the worker has checked the commit that is now checked out."""
    kept = Cache(db).get("outdated", checkout.root)
    return bool(kept and kept[0] == checkout.commit)


def stored_lines(db: apsw.Connection, checkout: Checkout) -> list[OutdatedLine]:
    """Less those in a file that has been edited since, and those that another commit may have put right."""
    commit, branch, hashes, lines = Cache(db).get("outdated", checkout.root) or (None, None, {}, [])
    if lines and commit != checkout.commit:
        lines = [line for line in lines if line["commit"] and branch and branch == checkout.branch]
    unchanged = {path for path, hashed in hashes.items() if lines and _hash(path) == hashed}
    return [line for line in lines if line["path"] in unchanged]


def _hash(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return digest(file.read())
    except OSError:
        return None
