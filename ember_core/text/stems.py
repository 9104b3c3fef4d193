"""The one stemmer: Porter's, as SQLite has it, so that a stem here is a term of the keyword index."""

import apsw

_REMEMBERED = 50_000
_PORTER = apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii"])
_known: dict[str, str] = {}


def stem(word: str) -> str:
    """The lower-case root of an English word: "retries" and "retry" have the same. Other text is kept."""
    if not (word.isascii() and word.isalpha()):
        return word.lower()
    if (root := _known.get(word)) is None:
        if len(_known) >= _REMEMBERED:
            _known.clear()
        [token] = _PORTER(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
        root = _known[word] = str(token[-1])
    return root
