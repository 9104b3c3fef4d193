"""Checking a quotation, and keeping it as evidence."""

from typing import TYPE_CHECKING

from ember_core.memory.record import Memory
from ember_core.text.clean import one_line, size
from ember_core.text.markdown import list_item
from ember_core.text.sentences import sentences
from ember_core.text.terms import words

if TYPE_CHECKING:
    from ember_core.archive.record import Turn

MAX_READ = 20_000  # characters of one message
MAX_QUOTE_BYTES = 500
MIN_QUOTE_LETTERS = 10

Evidence = dict[str, object]


def plain(text: str) -> str:
    """Just the words, in lower case: what a faithful quotation keeps."""
    return " ".join(words(text.lower()))


def is_quoted(quote: str, source: str) -> bool:
    """Whether `quote` is a passage of `source`, and long enough to mean something."""
    passage = plain(quote)
    return len(passage.encode()) >= MIN_QUOTE_LETTERS and passage in plain(source)


def whole_sentence(quote: str, source: str) -> str:
    """The sentence that a quotation was cut from, since the cut may have dropped a "not"."""
    every = (each for line in source[:MAX_READ].splitlines() for each in sentences(list_item(line) or line))
    short = (sentence for sentence in every if size(sentence) <= MAX_QUOTE_BYTES)
    return next((sentence for sentence in short if is_quoted(quote, sentence)), quote)


def from_turn(turn: "Turn", quote: str) -> Evidence:
    return {"quote": one_line(quote, MAX_QUOTE_BYTES), "session": turn.session, "turn": turn.turn}


def from_memory(memory: Memory, quote: str) -> Evidence:
    return {"quote": one_line(quote, MAX_QUOTE_BYTES), "memory": memory.id}
