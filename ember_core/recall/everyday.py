"""Everyday prompts, which say nothing about any one project: their words count less, and they calibrate the gate."""

import os

with open(os.path.join(os.path.dirname(__file__), "probes.txt"), "rb") as _file:
    _PROBES = _file.read()  # as bytes, which translate twenty times as fast
_MARKS = b"\r\n.,?!:`'()-_"
_PROBE_WORDS = _PROBES.lower().replace(b"\\n", b" ").translate(bytes.maketrans(_MARKS, b" " * len(_MARKS)))


def probes() -> list[str]:
    """Prompts that anyone might give a coding agent, written for Ember."""
    return [line.replace("\\n", "\n") for line in _PROBES.decode().splitlines()]


def commonness(term: str) -> int:
    """How often the probes use a word."""
    return _PROBE_WORDS.count(f" {term} ".encode("utf-8", "replace"))
