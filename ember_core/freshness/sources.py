"""Choosing how a file is taken apart."""

from ember_core.freshness.scope import Source
from ember_core.syntax.languages import language_of

MAX_PARSED_BYTES = 1_000_000


def is_opaque(content: bytes) -> bool:
    """Whether a file is compared only as a whole, byte for byte."""
    return len(content) > MAX_PARSED_BYTES or b"\0" in content


def open_source(path: str, content: bytes) -> Source:
    if is_opaque(content):
        return Source(path, content)
    if language_of(path):
        from ember_core.freshness.code import Code

        return Code(path, content)
    from ember_core.freshness.document import Document

    return Document(path, content)
