-- What freshness checks have learned: files' hashes, comparisons, moves. A cache; any row may be deleted.
CREATE TABLE freshness_notes (
    key TEXT PRIMARY KEY,
    noted_at REAL NOT NULL,
    value TEXT NOT NULL  -- JSON
);
