import numpy as np
import pytest

from ember_core.search import hybrid
from ember_core.search.backfill import embed_rows, lacking_vectors
from ember_core.search.corpus import Corpus
from ember_core.search.hybrid import EXACT_ROWS, Search, fuse, keys_with, rarest_terms
from ember_core.store.connection import open_database
from ember_core.text.terms import query_terms

NOTES = Corpus("notes", embedded="text", weights={"title": 3.0, "text": 1.0})
SCHEMA = """
CREATE TABLE notes (key INTEGER PRIMARY KEY, shelf TEXT, text TEXT);
CREATE VIRTUAL TABLE notes_fts USING fts5 (title, text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE notes_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE notes_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));
"""


@pytest.fixture
def db(tmp_path):
    (tmp_path / "0001_notes.sql").write_text(SCHEMA)
    connection = open_database(str(tmp_path / "data"), "notes.db", str(tmp_path))
    yield connection
    connection.close()


def add(db, texts, shelf="here", title=""):
    keys = []
    with db:
        for text in texts:
            keys.append(db.execute("INSERT INTO notes VALUES (NULL, ?, ?) RETURNING key", (shelf, text)).get)
            NOTES.index(db, keys[-1], title, text)
    return keys


def units(rows):
    return [(row / np.linalg.norm(row)).astype(np.float32).tobytes() for row in rows]


def embed(db, keys, rows, model="m"):
    with db:
        NOTES.store_vectors(db, model, dict(zip(keys, units(rows), strict=True)))


def best(db, query="", vector=None, where="1", model="m"):
    hits = Search(db, NOTES, query_terms(query), where).hits(
        model, [] if vector is None else units([vector]), 5
    )
    return [hit.key for hit in fuse(hits)]


def test_keywords_are_stemmed_split_and_weighted_by_column(db):
    add(db, ["nothing"] * 5)
    [body], [titled] = add(db, ["call parseConfigFile at the café"]), add(db, ["other"], title="parsing")
    assert best(db, "parsed") == [titled, body]
    assert best(db, "parse_config_file")[0] == best(db, "cafe")[0] == body


@pytest.mark.parametrize("dimensions", [50, 384, 1536])
def test_sketches_find_the_true_neighbour_among_thousands(db, dimensions):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2 * EXACT_ROWS, dimensions))
    keys = add(db, ["x"] * len(rows))
    embed(db, keys, rows)
    for at in range(0, len(rows), 333):
        assert best(db, vector=rows[at] + 0.6 * rng.normal(size=dimensions))[0] == keys[at]


@pytest.mark.parametrize("neighbours", [0, 2 * EXACT_ROWS])
def test_the_filter_acts_before_the_limit(db, neighbours):
    rng = np.random.default_rng(0)
    query = rng.normal(size=64)
    embed(db, add(db, ["deploy deploy"] * 5000, "elsewhere"), [query] * 5000)
    embed(db, add(db, ["x"] * neighbours), rng.normal(size=(neighbours, 64)))
    [valid] = add(db, ["we deploy on most days of the week"])
    embed(db, [valid], [query + rng.normal(size=64)])
    assert best(db, "deploy", where="shelf = 'here'") == [valid]
    assert best(db, vector=query, where="shelf = 'here'")[0] == valid


def test_vectors_of_another_model_are_never_compared(db):
    first, second = add(db, ["alpha", "beta"])
    embed(db, [first, second], np.eye(2, 8), "old")
    assert best(db, vector=np.eye(8)[0], model="new") == []
    assert best(db, "beta", np.eye(8)[0], model="new") == [second]
    assert lacking_vectors(db, NOTES, "new") == [second, first]


def test_a_model_that_changes_its_length_under_one_name_starts_afresh(db):
    first, second = add(db, ["alpha", "beta"])
    embed(db, [first], [-np.ones(16)])
    embed(db, [second], [np.ones(32)])
    assert lacking_vectors(db, NOTES, "m") == [first]
    assert best(db, vector=np.ones(32)) == [second]


def test_unindexing_leaves_nothing_behind(db):
    keys = add(db, ["alpha", "beta"])
    embed(db, keys, np.random.default_rng(0).normal(size=(2, 64)))
    NOTES.unindex(db, keys)
    assert [db.execute(f"SELECT count(*) FROM notes_{t}").get for t in ("fts", "vectors", "sketches")] == [
        0
    ] * 3


def test_vectors_are_scored_the_same_without_the_extension(db, tmp_path, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(20, 32))
    keys = add(db, ["x"] * 20)
    embed(db, keys, rows)
    native = hybrid.cosines(db, "notes", "m", units(rows[:2]), keys)
    monkeypatch.setattr(hybrid, "EXTENSION", str(tmp_path / "missing"))
    other = open_database(str(tmp_path / "data"), "notes.db", str(tmp_path))
    plain = hybrid.cosines(other, "notes", "m", units(rows[:2]), keys)
    other.close()
    assert np.allclose([plain[key] for key in keys], [native[key] for key in keys], atol=1e-5)
    assert plain[keys[0]][0] == pytest.approx(1, abs=1e-5)


def test_the_commonest_terms_give_way_to_the_budget(db):
    keys = add(db, ["common rare", *["common"] * 20])
    assert rarest_terms(db, NOTES, ["common", "rare"], 10) == ["rare"]
    assert rarest_terms(db, NOTES, ["common", "absent"], 10) == ["common", "absent"]
    assert keys_with(db, NOTES, "common") == keys


def test_a_row_edited_while_it_is_embedded_keeps_no_outdated_vector(db):
    class Interrupted:
        tag = "m"

        def embed(self, texts):
            db.execute("UPDATE notes SET text = 'edited' WHERE key = 1")
            return units(np.ones((len(texts), 8)))

    embed_rows(db, NOTES, Interrupted(), add(db, ["alpha", "beta"]))
    assert lacking_vectors(db, NOTES, "m") == [1]
