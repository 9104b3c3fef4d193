-- Times are seconds since the epoch.

CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,  -- may be an id that has since been merged into another
    id TEXT NOT NULL,
    agent TEXT,
    type TEXT NOT NULL,
    title TEXT,
    tags TEXT NOT NULL,  -- JSON
    next_turn INTEGER NOT NULL DEFAULT 0,  -- a deleted turn's number is not used again
    UNIQUE (id, workspace)
);

CREATE TABLE turns (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- readers use it as a cursor
    session INTEGER NOT NULL REFERENCES sessions,
    turn INTEGER NOT NULL,
    role TEXT NOT NULL,
    at REAL NOT NULL,
    exit_code INTEGER,
    mark BLOB NOT NULL UNIQUE,  -- a hash of the turn's identity in its source, so that it is stored once
    text TEXT NOT NULL,
    UNIQUE (session, turn)
);
CREATE INDEX turns_by_time ON turns (session, at);

-- Each turn is also indexed under its neighbours' words. With content, that would store every text five times.
CREATE VIRTUAL TABLE turns_fts USING fts5 (
    text, before, after, nearby, label,
    content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE turns_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE turns_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));

-- How far each transcript has been read.
CREATE TABLE bookmarks (
    path TEXT PRIMARY KEY,  -- a hash
    position INTEGER NOT NULL,
    seal TEXT NOT NULL,  -- a hash of the bytes before `position`, which a rewrite changes
    finished TEXT NOT NULL  -- the file's size and time when it was last read to its end
) WITHOUT ROWID;

-- The marks of deleted turns and sessions, so that their transcripts do not bring them back.
CREATE TABLE deleted (mark BLOB PRIMARY KEY) WITHOUT ROWID;

-- Purged passages: enough to recognise one, and too little to read it.
CREATE TABLE purged (
    digest TEXT PRIMARY KEY,
    opening INTEGER NOT NULL,  -- a few bits of a hash of the first word
    words INTEGER NOT NULL,
    letters INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE pauses (
    workspace TEXT NOT NULL,  -- '' for all
    started_at REAL NOT NULL,
    ended_at REAL
);
