"""Hybrid search over the archive's turns."""

from ember_core.archive.excerpts import excerpt_for
from ember_core.archive.filters import WORKSPACE, Filter, turns_clause
from ember_core.archive.index import OWN_WORDS, TURNS
from ember_core.archive.read import checked_count, turns_by_key
from ember_core.archive.record import NO_MATCH, Found
from ember_core.archive.store import Archive
from ember_core.embedding.models import EmbeddingError
from ember_core.errors import EmberError
from ember_core.search.hybrid import KEYWORD_BUDGET, Hit, Search, bm25, fuse
from ember_core.text.clean import clean
from ember_core.text.limits import searchable
from ember_core.text.terms import MAX_QUERY_TERMS, index_text, query_terms, words

DEPTH = 200  # candidates from each of the two searches
KEYWORD_WEIGHT = 0.55
BORROWERS_SHARE = 0.8


def search(archive: Archive, query: str, within: Filter = WORKSPACE, limit: int = 10) -> list[Found]:
    """The turns that best match a query, first those that say it word for word.

    One that has no vector yet is found by keyword.
    """
    query, depth = clean(searchable(query)).strip(), max(checked_count(limit), DEPTH)
    if not query:
        raise EmberError("The query is empty. Say what to look for.")
    terms = query_terms(query) or words(query.lower())[:MAX_QUERY_TERMS]
    embedder = archive.project.embedder
    collect = embedder.request([query]) if embedder else list
    candidates = Search(archive.db, TURNS, terms, *turns_clause(archive, within))
    try:
        vectors = collect()
    except EmbeddingError as error:
        archive.project.embedding_failed(error)
        vectors = []
    exact = _with_phrase(archive, query)
    hits = candidates.hits(
        embedder.tag if embedder else "", vectors, depth, candidates.eligible(exact, depth)
    )
    _hold_back_borrowers(archive, terms, hits)
    hits = _exact_first(fuse(hits, KEYWORD_WEIGHT), set(exact))[:limit]
    turns = turns_by_key(archive, (hit.key for hit in hits))
    return [
        Found(t, excerpt_for(t.text, terms, query), hit.score, _match(hit, hit.key in exact))
        for hit in hits
        if (t := turns.get(hit.key))
    ]


def _match(hit: Hit, is_exact: bool) -> str:
    """A score only orders one search's hits, and is as high for the best of nothing."""
    if is_exact:
        return "exact phrase"
    ways = ["words"] * bool(hit.keyword) + ["meaning"] * hit.is_similar
    return f"matches by {' and '.join(ways)}" if ways else NO_MATCH


def _with_phrase(archive: Archive, query: str) -> list[int]:
    """The keys of the turns whose own text has all of the query's words in a row, newest first."""
    phrase = index_text(query)
    if not 1 < len(phrase.split()) <= MAX_QUERY_TERMS:
        return []
    sql = "SELECT rowid FROM turns_fts WHERE turns_fts MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [key for (key,) in archive.db.execute(sql, (f'text: "{phrase}"', KEYWORD_BUDGET))]


def _exact_first(hits: list[Hit], exact: set[int]) -> list[Hit]:
    """The scores are lifted too, so that they still fall from first to last."""
    spread = hits[0].score - hits[-1].score + 1 if hits else 0
    for hit in hits:
        hit.score += spread * (hit.key in exact)
    return sorted(hits, key=lambda hit: -hit.score)


def _hold_back_borrowers(archive: Archive, terms: list[str], hits: list[Hit]) -> None:
    """BM25 favours short rows, so a long turn would lose to the neighbours that only borrow its words."""
    own = bm25(archive.db, OWN_WORDS, terms, [hit.key for hit in hits if hit.keyword])
    if best := max((hit.keyword for hit in hits if own.get(hit.key)), default=0):
        for hit in hits:
            if not own.get(hit.key):
                hit.keyword = min(hit.keyword, BORROWERS_SHARE * best)
