"""Keeping the client's pipes for the protocol alone."""

import os
from typing import BinaryIO

STDIN, STDOUT, STDERR = 0, 1, 2


def claim_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of stdin and stdout. From now on, other readers get nothing and other writers stderr.

    The SDK does the like only while it serves, which lets out what is printed on import or flushed at exit.
    """
    incoming, outgoing = os.fdopen(os.dup(STDIN), "rb"), os.fdopen(os.dup(STDOUT), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), STDIN)
    os.dup2(STDERR, STDOUT)
    return incoming, outgoing
