"""Search terms. FTS5 stems words; identifier parts and CJK bigrams are added here."""

MAX_QUERY_TERMS = 48
MAX_TERM_LENGTH = 80
_REMEMBERED_WORDS = 50_000
STOP_WORDS = frozenset(
    """a about above after again all also am an and any are aren as at be because been before being below
    between both but by can could couldn d did didn do does doesn doing don during each for from had has
    hasn have haven having he her here hers him his how i if in into is isn it its itself just let ll m me
    more most my no nor not now of on once only or other our ours over own please re s same she should
    shouldn so some such t than that the their theirs them then there these they this those through to too
    under until us ve very was wasn we were weren what when where which while who whom why will with won
    would wouldn you your yours""".split()  # noqa: SIM905
)
# Scripts written without spaces: Thai and Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip


class _Separators(dict[int, int]):
    """A translation table that turns everything but letters, digits and `_` into a space."""

    def __missing__(self, code: int) -> int:
        self[code] = code if chr(code).isalnum() or code == ord("_") else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def is_unspaced(character: str) -> bool:
    """Whether a character is of a script, such as Chinese, that has no spaces between words."""
    return character >= "\u0e00" and any(low <= ord(character) <= high for low, high in _UNSPACED)


def words(text: str) -> list[str]:
    """Words and identifiers in their own case. A run of CJK characters is one word."""
    if text.isascii():
        return text.translate(_SEPARATORS).split()
    from itertools import groupby
    from unicodedata import normalize

    spaced = normalize("NFKC", text).translate(_SEPARATORS).split()
    return ["".join(run) for word in spaced for _, run in groupby(word, is_unspaced)]


def parts(identifier: str) -> list[str]:
    """The lower-case parts of a name: `parseHTTP_config` gives parse, http, config."""
    found = []
    for piece in filter(None, identifier.split("_")):
        start = 0
        if piece[1:] != piece[1:].lower() and not piece.isupper():
            for at in range(1, len(piece)):
                ends_acronym = piece[at + 1 : at + 2].islower() and piece[at + 1 :] != "s"
                if piece[at].isupper() and (not piece[at - 1].isupper() or ends_acronym):
                    found.append(piece[start:at].lower())
                    start = at
        found.append(piece[start:].lower())
    return found


def _terms_of(word: str) -> list[str]:
    if is_unspaced(word[0]):
        return [word[at : at + 2] for at in range(max(len(word) - 1, 1))]
    if len(word) > MAX_TERM_LENGTH:
        return []
    pieces = parts(word)
    return ["".join(pieces), *pieces] if len(pieces) > 1 else pieces


class _Indexed(dict[str, str]):
    """Each word's terms. Words recur, and splitting them again would be a third of all indexing."""

    def __missing__(self, word: str) -> str:
        terms = _terms_of(word)
        if len(word) > 1 and is_unspaced(word[0]):
            terms += word  # a single character is a word too
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        joined = " ".join(terms)
        if len(word) <= MAX_TERM_LENGTH:
            self[word] = joined
        return joined


_INDEXED = _Indexed()


def index_text(text: str) -> str:
    """What to put in an FTS5 column so that `query_terms` finds it."""
    return " ".join(filter(None, map(_INDEXED.__getitem__, words(text))))


def query_terms(text: str, limit: int = MAX_QUERY_TERMS) -> list[str]:
    """The first `limit` distinct terms that are not stop words. None holds FTS5 syntax."""
    found: dict[str, None] = {}
    for word in words(text):
        found.update(dict.fromkeys(term for term in _terms_of(word) if term not in STOP_WORDS))
        if len(found) >= limit:
            break
    return list(found)[:limit]


def overlap(first: set[str], second: set[str]) -> float:
    """The share of their terms that two texts have in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)
