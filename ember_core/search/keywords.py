"""BM25 scores from FTS5."""

from __future__ import annotations

from ember_core import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    import apsw

    from ember_core.search.corpus import Corpus


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def rows_with(db: apsw.Connection, corpus: Corpus, term: str, most: int) -> int:
    """How many rows hold a term, counting no further than `most`."""
    fts = f"{corpus.table}_fts"
    sql = f"SELECT count(*) FROM (SELECT 1 FROM {fts} WHERE {fts} MATCH ? LIMIT ?)"
    return int(db.execute(sql, (_quoted(term), most)).get)


def rarest_terms(db: apsw.Connection, corpus: Corpus, terms: Sequence[str], budget: int) -> list[str]:
    """The rarest terms that together match about `budget` rows. Common ones cost most and say least.

    Terms that no row has cost nothing, and are kept.
    """
    counts = {term: rows_with(db, corpus, term, budget + 1) for term in terms}
    kept: list[str] = []
    for term in sorted(filter(counts.get, terms), key=counts.__getitem__):
        budget -= counts[term]
        if kept and budget < 0:
            break
        kept.append(term)
    return kept + [term for term in terms if not counts[term]]


def bm25(
    db: apsw.Connection, corpus: Corpus, terms: Sequence[str], among: Sequence[int] | None = None
) -> dict[int, float]:
    """The score, above zero, of every row that holds any of the terms."""
    if not terms:
        return {}
    fts = f"{corpus.table}_fts"
    sql = f"SELECT rowid, -bm25({fts}, {', '.join(map(str, corpus.weights.values()))}) FROM {fts} WHERE {fts} MATCH ?"
    bindings = [" OR ".join(map(_quoted, terms))]
    if among is not None:
        sql += (
            " AND +rowid IN (SELECT value FROM json_each(?))"  # `+` keeps this from running a match per key
        )
        bindings.append(quickjson.dumps(list(among)))
    return dict(db.execute(sql, bindings))


def keys_with(db: apsw.Connection, corpus: Corpus, term: str) -> list[int]:
    """The keys of the rows that hold a term. Several times quicker than scoring them with `bm25`."""
    fts = f"{corpus.table}_fts"
    sql = f"SELECT json_group_array(rowid) FROM {fts} WHERE {fts} MATCH ?"
    keys: list[int] = quickjson.loads(db.execute(sql, (_quoted(term),)).get)
    return keys
