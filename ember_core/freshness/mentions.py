"""What a memory's text could be quoting from code, with or without backticks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ember_core.freshness.facts import MAX_QUOTE
from ember_core.freshness.quantities import STATES, is_vague, values_of
from ember_core.text.stems import stem
from ember_core.text.terms import STOP_WORDS, parts, words

MAX_TERMS = 2000

CODE = "code"  # in backticks, or shaped like no word: retry_upload, maxTries, close()
CUED = "cued"  # a word that its neighbours make a name: "the color argument", "calls flush"
PRODUCT = "product"  # a word where a library or tool could stand: "hashed with bcrypt"
PLAIN = "plain"
NUMBER = "number"
DOTTED = "dotted"  # Cart.total, Cart::total, Cart#total
PHRASE = "phrase"  # anything else that may stand in a string: X-Request-ID, "card declined"


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_DEFINITION_NOUNS = _set("function method class struct helper decorator interface trait enum macro constant")
_NAME_NOUNS = _DEFINITION_NOUNS | _set(
    "argument arg parameter param kwarg option flag field key attribute property prop variable setting "
    "header column table job target recipe script service section task command hook component"
)
_NAMING_VERBS = _set(
    "calls call invokes uses use using via raises raise throws throw imports wraps extends implements"
)
_ARTICLES = _set("the a an this each every its our their")
_PREPOSITIONS = _set("with on in is are by through")
_AUXILIARIES = _set(
    "can cannot could will won must should may might never always only now still also no did don"
)
_CLAUSE_ENDS = _set(". ; ! ? \n — so because but since while whereas unless although")

_LETTER = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]"  # not of unspaced scripts
_CHUNK = rf"(?:(?<!{_LETTER})[-/.@$~#]{{1,2}})?{_LETTER}++(?:(?:->|::|://|[./:@#+-]{{1,2}}){_LETTER}++)*+%?"
_PIECE = re.compile(
    rf"""`(?P<code>[^`\n]{{1,{MAX_QUOTE}}})`"""
    rf"""|(?<!\w)["“'‘](?P<quote>[^"“”'‘’`\n]{{1,{MAX_QUOTE}}})["”'’](?!\w)"""
    rf"|(?P<chunk>{_CHUNK})(?P<sign>\((?!s\))|=(?!=))?|(?P<end>[.;!?\n—。])"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_LIST_NUMBER = re.compile(r"^[\s#*]{0,12}\d+(?:[.)]|(?:\.\d+)+(?= [A-Z]))(?=\s)", re.MULTILINE)
_HEADING = re.compile(r"^#+ [^`\n]*$", re.MULTILINE)
_TITLE_WORD = re.compile(r"(?<= )[A-Z][a-z]+(?![\w.(])")
_LABEL_END = re.compile(r"(?: [-–]|:\*{0,2}) (?=[A-Z][a-z]+ )")
_SEPARATOR = re.compile(r"::|->|[.#]")
_COMMAND = re.compile(r"[a-z][\w-]*(?: [\w./:@-]+)+")
_SHAPED = re.compile(r"_|[^\W\d_]\d|\w[A-Z]")
_FILE_NAME = re.compile(r".*\.(?:py|[jt]sx?|go|rs|java|cpp|cs|rb|md|ya?ml|toml)(?::[\d-]+)?")


class Term(NamedTuple):
    text: str
    form: str
    clause: int = 0
    is_subject: bool = False  # it stands where the sentence's subject does
    values: tuple[str, ...] = ()  # what it could be as a value
    parts: tuple[Term, ...] = ()  # what to look for if it is not found whole
    has_article: bool = False  # "the fence" is less likely to be the function fence than a bare "fence"


class Mentions:
    """A text's `terms`, the names that it `marks` as code, and its other `words` and their `stems`."""

    def __init__(self, text: str, paths: Container[str] = ()) -> None:
        self._paths = paths
        read = list(self._read(_as_sentences(text)))
        self.terms = list(dict.fromkeys(read))
        every = list(flattened(read))
        self.counts = Counter(term.text for term in every)
        self.marks = {term.text for term in every if term.form in (CODE, CUED)}
        self.words = {term.text.lower() for term in every if term.form in (PLAIN, PRODUCT, CUED)}
        self.stems = {root for word in self.words for root in stems_of(word)}

    def has_name(self, name: str) -> bool:
        """Whether the text has a name, as code or as a word in any case."""
        return name in self.marks or name.lower() in self.words

    def _read(self, text: str, *, marked: bool = False, clause: int = 0) -> Iterator[Term]:
        pieces = list(islice(_PIECE.finditer(text), MAX_TERMS))
        around = [".", ".", *((piece["chunk"] or piece["end"] or "`").lower() for piece in pieces), "."]
        for at, piece in enumerate(pieces):
            if not marked and around[at + 2] in _CLAUSE_ENDS:
                clause += 1
            elif piece["chunk"]:
                is_code = marked or bool(piece["sign"]) or text[piece.start() - 1 : piece.start()] == "="
                yield from self._chunk(piece["chunk"], is_code, clause, around[at : at + 4])
            elif content := " ".join((piece["code"] or piece["quote"] or "").split()):
                yield self._quotation(content, bool(piece["code"]), clause, around[at + 3])

    def _quotation(self, content: str, is_code: bool, clause: int, following: str) -> Term:
        inside = list(self._read(content, marked=is_code or " " not in content, clause=clause))
        if len(inside) == 1 and inside[0].text == content.removesuffix("()").strip("\"'"):
            if inside[0].form == NUMBER:
                return inside[0]._replace(values=values_of(inside[0].text, following))
            return inside[0]._replace(is_subject=following == "which")
        if _COMMAND.fullmatch(content):  # `npm run build` does not name a function called run
            inside = [
                t._replace(form=CUED) if t.form == CODE and t.text.isalpha() and t.text.islower() else t
                for t in inside
            ]
        return Term(content, PHRASE, clause, parts=tuple(inside))

    def _chunk(self, text: str, is_code: bool, clause: int, around: list[str]) -> Iterator[Term]:
        if len(text) > MAX_QUOTE:
            return
        if values := values_of(text, around[3]):
            yield Term(text, PLAIN if is_vague(*around[1:]) else NUMBER, clause, values=values)
        elif (name := text.lstrip("@$")).isidentifier():
            if term := _word(name, is_code, clause, around):
                yield term
        elif text in self._paths or _FILE_NAME.fullmatch(text):
            yield Term(text, PHRASE, clause)
        elif all(name.isidentifier() for name in _SEPARATOR.split(text.lstrip(".#"))):
            names = _SEPARATOR.split(text.lstrip(".#"))
            if max(map(len, names)) > 1:  # not "e.g"
                yield Term(text, DOTTED, clause, parts=tuple(Term(name, CODE, clause) for name in names))
        else:
            yield Term(text, PHRASE, clause, parts=tuple(_pieces_of(text, is_code, clause)))


def _as_sentences(text: str) -> str:
    """Without the marks of Markdown that would pass for code: an item's number, and a capital after a label."""
    text = _HEADING.sub(lambda line: _TITLE_WORD.sub(lambda word: word[0].lower(), line[0]), text)
    return _LABEL_END.sub(". ", _LIST_NUMBER.sub("", _THOUSANDS.sub("", text)))


def _word(text: str, is_code: bool, clause: int, around: list[str]) -> Term | None:
    earlier, before, word, after = around
    values = STATES.get(word, ())
    starts = before in _CLAUSE_ENDS
    if is_code or _SHAPED.search(text) or (text[0].isupper() and len(text) > 1 and not starts):
        return Term(text, CODE, clause, after == "which", values)
    if after in _NAME_NOUNS and (word not in STOP_WORDS or before == "the"):
        return Term(text, CUED, clause, after in _DEFINITION_NOUNS, values)
    if word in STOP_WORDS and not values:
        return None
    if word in _NAME_NOUNS and before not in STOP_WORDS and not starts:
        return None  # it says what kind of thing the word before it is
    if before in _NAMING_VERBS or (before == "on" and earlier in ("relies", "depends")):
        return Term(text, CUED, clause, False, values)
    leads = starts or (before == "the" and earlier in _CLAUSE_ENDS)
    is_subject = (leads and (after.endswith("s") or after in _AUXILIARIES)) or before in _DEFINITION_NOUNS
    is_subject |= before in ("in", "inside", "within") and earlier in _CLAUSE_ENDS
    return Term(
        text,
        PRODUCT if before in _PREPOSITIONS else PLAIN,
        clause,
        is_subject,
        values,
        (),
        before in _ARTICLES,
    )


def _pieces_of(compound: str, is_code: bool, clause: int) -> Iterator[Term]:
    """What counts of `--dry-run`, `retry_upload/MAX_TRIES` or `localhost:8080` if it is not found whole."""
    if compound.startswith("--"):
        yield Term(compound[2:].replace("-", "_"), CODE, clause)
        return
    is_date = compound.count("-") > 1 or compound.count(".") > 1
    for piece in words(compound):
        if piece.isidentifier():
            yield Term(piece, CODE if _SHAPED.search(piece) else PLAIN, clause)
        elif (is_code or ":" in compound) and not is_date and (values := values_of(piece)):
            yield Term(piece, NUMBER, clause, values=values)


def flattened(terms: Iterable[Term], whole: str = "") -> Iterator[Term]:
    """The terms and their parts, except the parts of terms of the form `whole`."""
    for term in terms:
        yield term
        if term.parts and term.form != whole:
            yield from flattened(term.parts, whole)


@lru_cache(maxsize=50_000)
def stems_of(name: str) -> frozenset[str]:
    """A name's words in a form that they share with their inflections: MAX_RETRIES and "retried"."""
    found = (part for word in words(name) for part in parts(word) if part not in STOP_WORDS)
    return frozenset(part[:3] if part in ("maximum", "minimum") else stem(part) for part in found)
