"""Waiting for a background process, without timing it."""

import time


def eventually(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def files_holding(folder, text):
    """The names of the files under a folder whose bytes hold a text, in any letter case."""
    return [
        p.name for p in folder.rglob("*") if p.is_file() and text.lower().encode() in p.read_bytes().lower()
    ]
