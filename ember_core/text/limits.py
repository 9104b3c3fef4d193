"""Limits on what goes into a memory or a query. docs/limits.md lists them."""

from ember_core.errors import EmberError

MAX_CONTENT = 100_000  # characters
LONG_NOTE = 1000  # characters; a longer memory is matched, and given, by its best part
MAX_TITLE = 200
MAX_NAME = 200  # a tag, agent, branch, session or workspace
MAX_TAGS = 50
MAX_FILES = 200
MAX_QUERY = 20_000  # characters; the middle of a longer query or prompt is not searched
MAX_IMPORT_LINE = 4 * 2**20  # bytes
MAX_HOOK_INPUT = 64 * 2**20
BYTES_PER_TOKEN = 4  # for estimates


def check_limit(what: str, amount: int, limit: int, unit: str = "characters") -> None:
    """Raise if `amount` is past `limit`."""
    if amount > limit:
        raise EmberError(f"{what} has {amount:,} {unit}; the limit is {limit:,}. Shorten or split it.")


def searchable(query: str) -> str:
    """The ends of an overlong query, where the request around a paste usually is."""
    half = MAX_QUERY // 2
    return query if len(query) <= MAX_QUERY else f"{query[:half]}\n{query[-half:]}"
