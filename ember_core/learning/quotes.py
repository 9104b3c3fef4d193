"""Cutting a message into sentences that can be quoted, and checking a quotation."""

import re
from collections.abc import Iterator

from ember_core.archive.record import Turn
from ember_core.memory.record import Memory
from ember_core.text.clean import one_line, size
from ember_core.text.fence import without_blocks
from ember_core.text.terms import words

MAX_READ = 20_000  # characters of one message
MAX_QUOTE_BYTES = 500
MIN_QUOTE_LETTERS = 10
_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*•+]|\d{1,2}[.)])\s+")

Evidence = dict[str, object]


def sentences(text: str) -> Iterator[str]:
    """A message's own sentences, as written: none from code, tables, quotations or recalled memories."""
    in_code = False
    for raw in without_blocks(text[:MAX_READ]).split("\n"):
        line = raw.strip()
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif (
            not in_code and not raw.startswith(("    ", "\t")) and not line.startswith((">", "|", "#", "//"))
        ):
            bullet = _BULLET.match(line)
            yield from filter(None, _END.split(line[bullet.end() :] if bullet else line))


def plain(text: str) -> str:
    """Just the words, in lower case: what a faithful quotation keeps."""
    return " ".join(words(text.lower()))


def is_quoted(quote: str, source: str) -> bool:
    """Whether `quote` is a passage of `source`, and long enough to mean something."""
    passage = plain(quote)
    return len(passage.encode()) >= MIN_QUOTE_LETTERS and passage in plain(source)


def whole_sentence(quote: str, source: str) -> str:
    """The sentence that a quotation was cut from, since the cut may have dropped a "not"."""
    short = (sentence for sentence in sentences(source) if size(sentence) <= MAX_QUOTE_BYTES)
    return next((sentence for sentence in short if is_quoted(quote, sentence)), quote)


def from_turn(turn: Turn, quote: str) -> Evidence:
    return {"quote": one_line(quote, MAX_QUOTE_BYTES), "session": turn.session, "turn": turn.turn}


def from_memory(memory: Memory, quote: str) -> Evidence:
    return {"quote": one_line(quote, MAX_QUOTE_BYTES), "memory": memory.id}
