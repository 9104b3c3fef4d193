"""Everyday prompts, which say nothing about any one project: their words count less, and they calibrate the gate."""

import os

from ember_core.settings.paths import read_text

_PROBES = read_text(os.path.join(os.path.dirname(__file__), "probes.txt")) or ""
_PROBE_WORDS = _PROBES.lower().replace("\\n", " ").translate(dict.fromkeys(map(ord, "\n.,?!:`'()-_"), " "))


def probes() -> list[str]:
    """Prompts that anyone might give a coding agent, written for Ember."""
    return [line.replace("\\n", "\n") for line in _PROBES.splitlines()]


def commonness(term: str) -> int:
    """How often the probes use a word."""
    return _PROBE_WORDS.count(f" {term} ")
