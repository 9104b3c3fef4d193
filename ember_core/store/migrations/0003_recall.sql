-- What ranking and the gate have learned. Without these rows recall still works, from its defaults.

CREATE TABLE calibrations (
    workspace TEXT NOT NULL,
    model TEXT NOT NULL,  -- '' for matching by keyword alone
    threshold REAL NOT NULL,
    baseline REAL NOT NULL,  -- the model's cosine between texts that have nothing in common
    size INTEGER NOT NULL,  -- how many memories there were,
    newest INTEGER NOT NULL,  -- and the highest key among them
    PRIMARY KEY (workspace, model)
) WITHOUT ROWID;

-- The vectors of recall/probes.txt, by the digest of their text.
CREATE TABLE probe_vectors (
    model TEXT NOT NULL,
    digest TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (model, digest)
);

CREATE TABLE memory_use (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    utility REAL NOT NULL,  -- from -1 to 1
    used_at REAL,  -- last read in full, or cited
    served_at REAL  -- last injected
);

CREATE TABLE regions (
    workspace TEXT NOT NULL,
    model TEXT NOT NULL,
    vitality REAL NOT NULL,  -- from 0 to 1
    centre BLOB NOT NULL
);

-- Pairs that were nearly the same when they were compared.
CREATE TABLE shadows (
    older INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    newer INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (older, newer)
) WITHOUT ROWID;
CREATE INDEX shadows_by_newer ON shadows (newer);
