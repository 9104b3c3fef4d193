"""Ranking chunks: keywords and vectors first, then what names, paths and the rest of the file add."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ember_core.code.chunking import VALUE_KINDS
from ember_core.code.index import CHUNKS, CodeIndex
from ember_core.embedding.models import EmbeddingError
from ember_core.search.hybrid import Search
from ember_core.text.terms import parts, query_terms, words

DEPTH = 150  # candidates from each of keywords and vectors
KEYWORD_BUDGET = 20_000  # rows that BM25 may score; past it the commonest terms are dropped

VECTOR_WEIGHT = 0.6
PATH_WEIGHT = 0.3  # the query names the file
NAME_WEIGHT = 0.1  # the query has the words of the definition's name
DEFINITION_WEIGHT = 1.5  # the query is the definition's name
MENTION_WEIGHT = 0.3  # a sentence spells the definition's name
FILE_WEIGHT = 0.8  # the rest of the file matches too
REPEAT_FACTOR = 0.9  # for each better hit in the same file
ROLE_FACTORS = {"source": 1.0, "doc": 0.6, "config": 0.65, "example": 0.6, "test": 0.5}
_ROLE_WORDS = {"test": {"test", "spec"}, "doc": {"doc", "documentation", "readme"}, "example": {"example"}}

_IDENTIFIER = re.compile(r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ings?|ers?|ors?|ed|es|e|s|ies|y)$")
_GENERIC_STEMS = ("index", "__init__", "mod", "main", "lib", "base")
_MAX_DEFINITIONS = 200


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
    keyword: float = 0.0
    cosine: float | None = None
    definition: float = 0.0
    defined_at: int | None = None
    score: float = 0.0


def rank(
    index: CodeIndex, query: str, where: str = "1", bindings: Sequence[str] = (), depth: int = DEPTH
) -> list[Candidate]:
    """The chunks that pass the SQL filter and may answer the query, best first, one for each place."""
    return order(query, gather(index, query, where, bindings, depth))


def gather(index: CodeIndex, query: str, where: str, bindings: Sequence[str], depth: int) -> list[Candidate]:
    """Candidates by keyword, by vector and by the name of a definition."""
    embedder, vectors = index.project.embedder, []
    answer = embedder and embedder.request([_spelled_out(query)])
    terms = query_terms(query) or [word.lower() for word in words(query)[:8]]
    search = Search(
        index.db, CHUNKS, terms, f"{index.holds} AND {where}", bindings, keyword_budget=KEYWORD_BUDGET
    )
    defined = _definitions(index, query)
    try:
        vectors = answer() if answer else []
    except EmbeddingError as error:
        index.project.embedding_failed(error)
    hits = {hit.key: hit for hit in search.hits(embedder.tag if embedder else "", vectors, depth, defined)}
    rows = index.db.execute(
        "SELECT key, path, role, hash, version, start_line, end_line, kind, symbol"
        " FROM chunks JOIN versions ON id = version WHERE key IN (SELECT value FROM json_each(?))",
        (json.dumps(list(hits)),),
    )
    candidates = [Candidate(*row) for row in rows]
    for each in candidates:
        each.keyword, each.cosine = hits[each.key].keyword, next(iter(hits[each.key].cosines), None)
        each.definition, each.defined_at = defined.get(each.key, (0.0, None))
    return candidates


def order(query: str, candidates: list[Candidate]) -> list[Candidate]:
    """Score the candidates and sort them."""
    asked = stems(query)
    factors = ROLE_FACTORS | {role: 1.0 for role, cues in _ROLE_WORDS.items() if asked & set(map(stem, cues))}
    by_file: dict[str, dict[int, Candidate]] = defaultdict(dict)
    for each, relevance in zip(candidates, _relevance(candidates), strict=True):
        each.score = relevance + NAME_WEIGHT * _overlap(asked, each.symbol.rpartition(".")[2])
    for each in sorted(candidates, key=lambda each: -each.score - each.definition):
        by_file[each.path].setdefault(each.start_line, each)  # a summary stands at its code's place
    for path, chunks in by_file.items():
        support = sum(each.score / 2**place for place, each in enumerate(list(chunks.values())[1:5], 1))
        shared = PATH_WEIGHT * _overlap(asked, _file_name(path)) + FILE_WEIGHT * support
        for place, each in enumerate(chunks.values()):
            each.score = (each.score + shared + each.definition) * factors[each.role] * REPEAT_FACTOR**place
    kept = [each for chunks in by_file.values() for each in chunks.values()]
    return sorted(kept, key=lambda each: (-each.score, each.path, each.start_line))


def stem(word: str) -> str:
    """A rough root, the same for `handler`, `handles` and `handling`."""
    return _ENDING.sub("", word)[:6]


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The roots of a short text's words and of its identifiers' parts."""
    return frozenset(stem(term) for term in query_terms(" ".join(p for w in words(text) for p in parts(w))))


def _relevance(candidates: list[Candidate]) -> list[float]:
    """From 0 to 1. A chunk that has no vector yet is judged by its keywords alone."""
    top = max((each.keyword for each in candidates), default=0) or 1
    cosines = sorted(each.cosine for each in candidates if each.cosine is not None) or [0]
    floor = min(cosines[len(cosines) // 4], cosines[-1] - 0.2)
    scores = []
    for each in candidates:
        keyword = each.keyword / top
        vector = keyword if each.cosine is None else max(each.cosine - floor, 0) / (cosines[-1] - floor)
        scores.append((1 - VECTOR_WEIGHT) * keyword + VECTOR_WEIGHT * vector)
    return scores


def _overlap(asked: frozenset[str], name: str) -> float:
    """1 when the query and the name have the same words. Covering the name counts for more."""
    named = stems(name)
    shared = len(asked & named)
    return shared and float(shared / len(named) * (shared / len(asked)) ** 0.75)


def _file_name(path: str) -> str:
    *folders, name = path.split("/")
    name = name.lstrip(".").partition(".")[0]
    return folders[-1] if folders and name in _GENERIC_STEMS else name


def _spelled_out(query: str) -> str:
    """The query with its identifiers split, as they are in the embedded text."""
    return re.sub(r"\w+", lambda word: " ".join(parts(word[0])), query)


def _definitions(index: CodeIndex, query: str) -> dict[int, tuple[float, int]]:
    """For each chunk that defines a name in the query, the weight of that and the definition's line."""
    names = _IDENTIFIER.findall(query)
    is_lookup = len(names) == 1
    if not is_lookup:
        names = [name for name in names if len(parts(name)) > 1 or not name.isalnum()][:8]
    found: dict[int, tuple[float, int]] = {}
    for name in names:
        wanted = re.sub(r"::|#|->", ".", name)
        for key, qualified, kind, line in index.db.execute(
            "SELECT (SELECT key FROM chunks c WHERE c.version = n.version AND c.start_line <= n.start_line"
            "  AND summarises IS NULL ORDER BY c.start_line DESC LIMIT 1), qualified, kind, start_line"
            " FROM nodes n JOIN files f USING (version) WHERE checkout = ? AND name = ? AND number > 0"
            " ORDER BY qualified != ?, length(qualified) LIMIT ?",
            (index.id, wanted.rpartition(".")[2], wanted, _MAX_DEFINITIONS),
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
