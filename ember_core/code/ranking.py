"""Ranking chunks: keywords and vectors first, then what names, paths and the rest of the file add.

site_files/search.js ranks in the same way without vectors.
Change both; tests/web/test_static_site.py compares them.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ember_core.code.definitions import VALUE_KINDS
from ember_core.code.index import CHUNKS, CodeIndex
from ember_core.code.vectors import chunk_embedder
from ember_core.embedding.embedder import ENCODER_BATCH, Embedder
from ember_core.embedding.models import EmbeddingError
from ember_core.embedding.static import StaticEmbedder
from ember_core.search.hybrid import Search, cosine
from ember_core.text.stems import stem
from ember_core.text.terms import parts, query_terms, words

DEPTH = 150  # candidates from each of keywords and vectors
KEYWORD_BUDGET = 20_000  # rows that BM25 may score; past it the commonest terms are dropped
REREAD = 24  # best hits, whose static vectors give way to the model's own

VECTOR_WEIGHT = 0.6
PATH_WEIGHT = 0.3  # the query names the file
NAME_WEIGHT = 0.1  # the query has the words of the definition's name
DEFINITION_WEIGHT = 1.5  # the query is the definition's name
MENTION_WEIGHT = 0.3  # a sentence spells the definition's name
FILE_WEIGHT = 0.8  # the rest of the file matches too
REPEAT_FACTOR = 0.9  # for each better hit in the same file
STUB_FACTOR = 0.5  # for an overload without a body, and for a file of declarations
STUB_FILES = (".pyi", ".d.ts", ".d.mts", ".d.cts")
ROLE_FACTORS = {"source": 1.0, "doc": 0.6, "config": 0.65, "example": 0.6, "test": 0.5}
ROLE_WORDS = {"test": {"test", "spec"}, "doc": {"doc", "documentation", "readme"}, "example": {"example"}}

_IDENTIFIER = re.compile(r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*")
ROOT_LETTERS = 6  # so that `register` and `registration` agree
GENERIC_STEMS = ("index", "__init__", "mod", "main", "lib", "base")
MAX_DEFINITIONS = 200
DEFINED_IN = (  # SQL for the chunk in which the node `n` begins
    "(SELECT key FROM chunks c WHERE c.version = n.version AND c.start_line <= n.start_line"
    " AND summarises IS NULL ORDER BY c.start_line DESC LIMIT 1)"
)


@dataclass
class Candidate:
    """A chunk with its evidence. `defined_at` is the line of the definition that the query names."""

    key: int
    path: str
    role: str
    hash: str
    version: int
    start_line: int
    end_line: int
    kind: str
    symbol: str
    implemented_at: int | None
    gist: str
    keyword: float = 0.0
    cosine: float | None = None
    definition: float = 0.0
    defined_at: int | None = None
    score: float = 0.0


def rank(
    index: CodeIndex, query: str, where: str = "1", bindings: Sequence[str] = (), depth: int = DEPTH
) -> list[Candidate]:
    """The chunks that pass the SQL filter and may answer the query, best first, one for each place."""
    exact, stored, vectors = index.project.embedder, chunk_embedder(index), []
    answer = exact and exact.request([_spelled_out(query)])
    terms = query_terms(query) or [word.lower() for word in words(query)[:8]]
    search = Search(
        index.db, CHUNKS, terms, f"{index.holds} AND {where}", bindings, keyword_budget=KEYWORD_BUDGET
    )
    defined = _definitions(index, query)
    try:
        vectors = answer() if answer else []
    except EmbeddingError as error:
        index.project.embedding_failed(error)
    hits = {hit.key: hit for hit in search.hits(stored.tag if stored else "", vectors, depth, defined)}
    candidates = _candidates(index, list(hits))
    for each in candidates:
        if hit := hits.get(each.key):
            each.keyword, each.cosine = hit.keyword, next(iter(hit.cosines), None)
            each.definition, each.defined_at = defined.get(each.key, (0.0, None))
    _credit_implementations(candidates)
    is_settled = any(each.definition >= DEFINITION_WEIGHT for each in candidates)  # by the name alone
    if exact and vectors and isinstance(stored, StaticEmbedder) and not is_settled:
        try:
            _reread(exact, vectors[0], order(query, candidates)[:REREAD], candidates)
        except EmbeddingError as error:
            index.project.embedding_failed(error)
    return order(query, candidates)


def _candidates(index: CodeIndex, keys: list[int]) -> list[Candidate]:
    """These chunks, and the implementations of those that are stubs."""
    rows = index.db.execute(
        "SELECT key, path, role, hash, version, start_line, end_line, kind, symbol, implemented_at, gist"
        " FROM chunks JOIN versions ON id = version WHERE key IN ("
        "  SELECT value FROM json_each(?1) UNION SELECT own.key FROM json_each(?1)"
        "  CROSS JOIN chunks stub ON stub.key = value CROSS JOIN chunks own ON own.version = stub.version"
        "  WHERE stub.implemented_at BETWEEN own.start_line AND own.end_line AND own.summarises IS NULL"
        "   AND stub.implemented_at IS NOT NULL) ORDER BY key",
        (json.dumps(keys),),
    )
    return [Candidate(*row) for row in rows]


def _credit_implementations(candidates: list[Candidate]) -> None:
    """What a stub matches, its implementation matches too: the comment often stands above the first stub."""
    for stub in candidates:
        for each in candidates if stub.implemented_at else ():
            if (
                each.version == stub.version
                and each.start_line <= (stub.implemented_at or 0) <= each.end_line
            ):
                each.keyword = max(each.keyword, stub.keyword)
                each.cosine = max((c for c in (each.cosine, stub.cosine) if c is not None), default=None)


def _reread(model: Embedder, query: bytes, best: list[Candidate], candidates: list[Candidate]) -> None:
    """Give the best hits their exact cosines, and move all others by as much as those moved on average."""
    rough = [(each, each.cosine) for each in best if each.cosine is not None]
    texts = [each.gist for each, _ in rough]
    answers = [model.request(texts[at : at + ENCODER_BATCH]) for at in range(0, len(texts), ENCODER_BATCH)]
    cosines = [cosine(query, vector) for answer in answers for vector in answer()]
    shift = (sum(cosines) - sum(before for _, before in rough)) / (len(rough) or 1)
    exact = {each.key: value for (each, _), value in zip(rough, cosines, strict=True)}
    for each in candidates:
        if each.cosine is not None:
            each.cosine = exact.get(each.key, each.cosine + shift)
    _credit_implementations(candidates)


def order(query: str, candidates: list[Candidate]) -> list[Candidate]:
    """Score the candidates and sort them."""
    asked = roots(query)
    factors = ROLE_FACTORS | {role: 1.0 for role, cues in ROLE_WORDS.items() if asked & set(map(root, cues))}
    by_file: dict[str, dict[int, Candidate]] = defaultdict(dict)
    for each, relevance in zip(candidates, _relevance(candidates), strict=True):
        each.score = relevance + NAME_WEIGHT * _overlap(asked, each.symbol.rpartition(".")[2])
        each.score *= STUB_FACTOR if each.implemented_at else 1
    for each in sorted(candidates, key=lambda each: -each.score - each.definition):
        by_file[each.path].setdefault(each.start_line, each)  # a summary stands at its code's place
    for path, chunks in by_file.items():
        support = sum(each.score / 2**place for place, each in enumerate(list(chunks.values())[1:5], 1))
        shared = PATH_WEIGHT * _overlap(asked, _file_name(path)) + FILE_WEIGHT * support
        factor = STUB_FACTOR if path.endswith(STUB_FILES) else 1
        for place, each in enumerate(chunks.values()):
            each.score = (
                (each.score + shared + each.definition) * factors[each.role] * factor * REPEAT_FACTOR**place
            )
    kept = [each for chunks in by_file.values() for each in chunks.values()]
    return sorted(kept, key=lambda each: (-each.score, each.path, each.start_line))


def root(word: str) -> str:
    """The start of a word's stem."""
    return stem(word)[:ROOT_LETTERS]


@lru_cache(maxsize=4096)
def roots(text: str) -> frozenset[str]:
    """The roots of a short text's words and of its identifiers' parts."""
    return frozenset(root(term) for term in query_terms(" ".join(p for w in words(text) for p in parts(w))))


def _relevance(candidates: list[Candidate]) -> list[float]:
    """From 0 to 1. A chunk that has no vector yet is judged by its keywords alone."""
    top = max((each.keyword for each in candidates), default=0) or 1
    cosines = sorted(each.cosine for each in candidates if each.cosine is not None) or [0]
    floor = min(cosines[len(cosines) // 4], cosines[-1] - 0.2)
    scores = []
    for each in candidates:
        keyword = each.keyword / top
        vector = keyword if each.cosine is None else max(each.cosine - floor, 0) / (cosines[-1] - floor)
        scores.append(keyword + VECTOR_WEIGHT * (vector - keyword))
    return scores


def _overlap(asked: frozenset[str], name: str) -> float:
    """1 when the query and the name have the same words. Covering the name counts for more."""
    named = roots(name)
    shared = len(asked & named)
    return shared and float(shared / len(named) * (shared / len(asked)) ** 0.75)


def _file_name(path: str) -> str:
    *folders, name = path.split("/")
    name = name.lstrip(".").partition(".")[0]
    return folders[-1] if folders and name in GENERIC_STEMS else name


def _spelled_out(query: str) -> str:
    """The query with its identifiers split, as they are in the embedded text."""
    return re.sub(r"\w+", lambda word: " ".join(parts(word[0])), query)


def identifier_in(query: str) -> str | None:
    """The dotted name, if the query is just one: `Cart::total()` gives `Cart.total`."""
    names = _IDENTIFIER.findall(query)
    return _dotted(names[0]) if len(names) == 1 else None


def _dotted(name: str) -> str:
    return re.sub(r"::|#|->", ".", name)


def _definitions(index: CodeIndex, query: str) -> dict[int, tuple[float, int]]:
    """For each chunk that defines a name in the query, the weight of that and the definition's line."""
    names = _IDENTIFIER.findall(query)
    is_lookup = len(names) == 1
    if not is_lookup:
        names = [name for name in names if len(parts(name)) > 1 or not name.isalnum()][:8]
    found: dict[int, tuple[float, int]] = {}
    for name in names:
        wanted = _dotted(name)
        for key, qualified, kind, line in index.db.execute(
            f"SELECT {DEFINED_IN}, qualified, kind, start_line"
            " FROM nodes n JOIN files f USING (version) WHERE checkout = ? AND name = ? AND number > 0"
            " ORDER BY qualified != ?, length(qualified), f.path, start_line LIMIT ?",
            (index.id, wanted.rpartition(".")[2], wanted, MAX_DEFINITIONS),
        ):
            weight = (DEFINITION_WEIGHT if is_lookup else MENTION_WEIGHT) * _fit(wanted, qualified, kind)
            if key and weight > found.get(key, (0, 0))[0]:
                found[key] = weight, line
    return found


def _fit(wanted: str, qualified: str, kind: str) -> float:
    """How surely a definition with the same last name is the one meant."""
    if "." in wanted and not f".{qualified}".lower().endswith(f".{wanted}".lower()):
        return 0.2  # the first part may be a module's or a variable's name
    fit = 1.0 if qualified.endswith(wanted) else 0.5
    is_member = qualified.count(".") > wanted.count(".") and kind in ("method", "property", *VALUE_KINDS)
    return fit * (0.5 if is_member else 1) * (0.6 if kind in ("impl", *VALUE_KINDS) else 1)
