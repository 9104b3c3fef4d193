"""The few words of a chunk that are embedded.

Embedding costs by the token, and a sentence model spends most of raw code's tokens on punctuation.
"""

from functools import lru_cache
from itertools import chain

from ember_core.text.terms import STOP_WORDS, parts, words

GIST_WORDS = {"source": 56, "doc": 48, "config": 24, "example": 32, "test": 20}
_READ_CHARACTERS = 2_500
_SYNTAX = """def self cls return import from as if else elif for while in is not none true false null nil
    undefined const let var fn func function pub use mod impl mut public private protected static final void
    new end export require package include int str string bool boolean param params returns try except
    catch pass src lib main index init py js ts com org"""
_NOISE = STOP_WORDS | frozenset(_SYNTAX.split())


def gist(path: str, symbol: str, text: str, role: str) -> str:
    """The file's and the symbol's names, then the text's first distinct words, with identifiers split."""
    place = path.rpartition(".")[0].split("/")[-2:]
    title = list(dict.fromkeys(chain(_plain(" ".join(place)), _plain(symbol))))
    kept = dict.fromkeys(title)
    most = GIST_WORDS[role]
    for found in map(_meaningful, dict.fromkeys(words(text[:_READ_CHARACTERS]))):
        if len(kept) >= most:
            break
        kept |= found
    return f"{' '.join(title)}: {' '.join(list(kept)[len(title) :])}"


def _plain(text: str) -> list[str]:
    return [part for word in words(text) for part in _meaningful(word)]


@lru_cache(maxsize=50_000)
def _meaningful(word: str) -> dict[str, None]:
    return {
        part[:24]: None
        for part in parts(word)
        if len(part) > 1 and part not in _NOISE and (part.isalpha() or len(part) <= 6)
    }
