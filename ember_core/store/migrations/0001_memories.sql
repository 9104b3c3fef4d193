-- Times are seconds since the epoch. Columns marked JSON hold JSON text.

CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    merged_into TEXT
) WITHOUT ROWID;

-- One row for each clone, or plain folder, of a workspace. Worktrees share their clone's row.
CREATE TABLE repositories (
    location TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    root TEXT,
    birthmark TEXT NOT NULL DEFAULT '',
    remote TEXT,
    root_commit TEXT
) WITHOUT ROWID;

CREATE TABLE memories (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace TEXT NOT NULL,  -- for a global memory, where it was saved
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    importance REAL NOT NULL,
    confidence REAL NOT NULL,
    pinned INTEGER NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    expires_at REAL,
    reviewed_at REAL,
    source TEXT NOT NULL,
    agent TEXT,
    session TEXT,
    branch TEXT,
    commit_sha TEXT,
    supersedes TEXT,  -- the memory that this one retires on becoming active
    content_hash TEXT NOT NULL,
    title TEXT,
    tags TEXT NOT NULL,  -- JSON
    anchors TEXT NOT NULL,  -- JSON
    details TEXT NOT NULL,  -- JSON: the evidence behind a draft or proposal
    content TEXT NOT NULL
);
CREATE INDEX memories_by_workspace ON memories (workspace, status, created_at);
CREATE INDEX memories_by_kind ON memories (workspace, status, kind, created_at);
CREATE INDEX memories_by_standing ON memories (workspace, status, pinned, importance, created_at);
CREATE INDEX memories_global ON memories (scope, status, created_at) WHERE scope = 'global';
CREATE INDEX memories_anchored ON memories (workspace, status, created_at) WHERE anchors != '[]';
CREATE INDEX memories_unreviewed ON memories (workspace, status, created_at) WHERE reviewed_at IS NULL;
CREATE INDEX memories_by_content ON memories (content_hash);
CREATE INDEX memories_by_session ON memories (session) WHERE session IS NOT NULL;

-- The paths in `anchors`, and where they have moved to, for looking memories up by file.
CREATE TABLE memory_files (
    path TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (path, memory)
) WITHOUT ROWID;
CREATE INDEX memory_files_by_memory ON memory_files (memory);

CREATE VIRTUAL TABLE memories_fts USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE memories_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE memories_sketches (model TEXT, block INTEGER, bits BLOB NOT NULL, PRIMARY KEY (model, block));

CREATE TABLE links (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (source, target, kind)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);

-- A change is what one command did, and is undone as a whole. The journal has its steps.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    workspace TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    cycle TEXT,  -- the dream cycle that made it
    undone_at REAL
);
CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    memory TEXT NOT NULL,
    before TEXT,  -- JSON: the fields that changed; NULL for a new memory
    after TEXT NOT NULL,  -- JSON
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX journal_by_change ON journal (change);
CREATE INDEX journal_by_memory ON journal (memory);

-- What was purged, so that an import does not bring it back.
CREATE TABLE tombstones (
    id TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (id, content_hash)
) WITHOUT ROWID;
CREATE INDEX tombstones_by_content ON tombstones (content_hash);

-- Hooks only ever append here, so that a write which meets a lock can be spooled and replayed.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    session TEXT NOT NULL,
    context TEXT NOT NULL,  -- a subagent's id, or '' for the main conversation
    workspace TEXT NOT NULL,
    agent TEXT NOT NULL,
    kind TEXT NOT NULL,
    call TEXT NOT NULL,  -- a hash of the hook's input, by which a second delivery of it is known
    data TEXT NOT NULL  -- JSON
);
CREATE INDEX events_by_session ON events (session, kind);
CREATE INDEX events_by_workspace ON events (workspace, kind, at);

CREATE TABLE sessions (
    id TEXT NOT NULL,
    workspace TEXT NOT NULL,
    agent TEXT NOT NULL,
    root TEXT NOT NULL,
    transcript TEXT,
    started_at REAL NOT NULL,
    seen_at REAL NOT NULL,
    PRIMARY KEY (id, workspace)
) WITHOUT ROWID;
CREATE INDEX sessions_by_time ON sessions (seen_at);
