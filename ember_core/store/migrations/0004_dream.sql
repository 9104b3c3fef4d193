-- The dream cycle. These tables hold hashes and references but no text, so a purge has nothing to find here.

-- The ledger of calls to a language model. A row is written before its call, so a crash hides none.
CREATE TABLE model_calls (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    purpose TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    outcome TEXT NOT NULL,  -- started, answered or failed
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    estimated INTEGER NOT NULL DEFAULT 1,  -- the tokens were reckoned from bytes, not reported
    cost_usd REAL  -- the client's own estimate, where it gives one
);
CREATE INDEX model_calls_by_time ON model_calls (at);

-- How far a phase has come with a subject, and what it must not offer again.
CREATE TABLE dream_marks (
    workspace TEXT NOT NULL,
    phase TEXT NOT NULL,
    subject TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (workspace, phase, subject)
) WITHOUT ROWID;

-- The text of each memory that a phase has compared with its neighbours.
CREATE TABLE dream_compared (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    phase TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    PRIMARY KEY (memory, phase)
) WITHOUT ROWID;

-- Archived turns in which a phase has found something to propose, waiting for room in the inbox.
CREATE TABLE dream_leads (
    workspace TEXT NOT NULL,
    phase TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    turn INTEGER NOT NULL,  -- a key in the archive
    session TEXT NOT NULL,
    strength REAL NOT NULL,
    PRIMARY KEY (workspace, phase, fingerprint, session)
) WITHOUT ROWID;

-- Pairs of memories that may repeat or contradict each other. An edit to either ends the flag.
CREATE TABLE dream_flags (
    older INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    newer INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    hashes TEXT NOT NULL,
    kind TEXT NOT NULL,  -- duplicate, contradiction, or unclear (shown only to a model)
    reason TEXT NOT NULL,
    similarity REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',  -- open, judged or dismissed
    cycle TEXT NOT NULL,
    PRIMARY KEY (older, newer)
) WITHOUT ROWID;
CREATE INDEX dream_flags_by_newer ON dream_flags (newer);

CREATE INDEX changes_by_cycle ON changes (cycle) WHERE cycle IS NOT NULL;
