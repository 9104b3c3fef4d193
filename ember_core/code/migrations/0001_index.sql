-- One repository's index, shared by its worktrees. Everything here can be rebuilt from the files.
CREATE TABLE meta (name TEXT PRIMARY KEY, value);
CREATE TABLE checkouts (id INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE, indexed_at REAL, head TEXT);

-- One content of one path, parsed once however many checkouts have it.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    hash TEXT NOT NULL,
    role TEXT NOT NULL,
    lines INTEGER NOT NULL,
    UNIQUE (path, hash)
);
CREATE TABLE mentions (version INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE, names TEXT NOT NULL);

CREATE TABLE files (
    checkout INTEGER NOT NULL REFERENCES checkouts ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,  -- changes when the file may have
    version INTEGER,  -- NULL for a file that was read and skipped
    PRIMARY KEY (checkout, path)
) WITHOUT ROWID;
CREATE INDEX files_by_version ON files (version, checkout);

-- The file itself is node 0; its definitions follow in order.
CREATE TABLE nodes (
    version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    parent INTEGER,
    name TEXT NOT NULL COLLATE NOCASE,
    qualified TEXT NOT NULL,
    kind TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (version, number)
) WITHOUT ROWID;
CREATE INDEX nodes_by_name ON nodes (name);
CREATE INDEX nodes_by_hash ON nodes (hash);

CREATE TABLE chunks (
    key INTEGER PRIMARY KEY,
    version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    kind TEXT NOT NULL,
    symbol TEXT NOT NULL,
    summarises INTEGER,  -- the node's number, if this row stands for its summary
    gist_hash TEXT NOT NULL,
    gist TEXT NOT NULL  -- what is embedded
);
CREATE INDEX chunks_by_version ON chunks (version, start_line);
CREATE INDEX chunks_by_gist ON chunks (gist_hash);
CREATE INDEX chunks_of_summaries ON chunks (version, summarises) WHERE summarises IS NOT NULL;
CREATE VIRTUAL TABLE chunks_fts USING fts5 (
    names, path, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE chunks_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE chunks_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));

-- The chunks that lack a vector of the model named in `meta`. Every search asks, so it is kept, not computed.
CREATE TABLE unembedded (key INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE);
CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN INSERT INTO unembedded VALUES (new.key); END;
CREATE TRIGGER chunk_embedded AFTER INSERT ON chunks_vectors
BEGIN DELETE FROM unembedded WHERE key = new.key; END;
CREATE TRIGGER vector_dropped AFTER DELETE ON chunks_vectors
BEGIN INSERT OR IGNORE INTO unembedded VALUES (old.key); END;

-- Vectors of code that no checkout has just now, kept for when its branch comes back.
CREATE TABLE spare_vectors (gist_hash TEXT NOT NULL UNIQUE, model TEXT NOT NULL, vector BLOB NOT NULL);
