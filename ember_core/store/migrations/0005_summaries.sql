-- Summaries of code, written by agents. They are found by qualified name and content hash, so branches,
-- worktrees and clones share them. `workspace` says where one was written, for exports.
CREATE TABLE code_summaries (
    hash TEXT NOT NULL,
    name TEXT NOT NULL,
    summary TEXT NOT NULL,
    description TEXT NOT NULL,
    workspace TEXT NOT NULL,
    agent TEXT,
    written_at REAL NOT NULL,
    PRIMARY KEY (hash, name)
);
CREATE INDEX code_summaries_by_time ON code_summaries (written_at);
