-- Memories that are, or were, a file under .ember/memories/. The versions of one file share its path.
CREATE TABLE shared (
    memory TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    path TEXT NOT NULL,
    state TEXT NOT NULL  -- 'present', or 'removed' once the file is known to be deleted
) WITHOUT ROWID;
CREATE INDEX shared_by_path ON shared (path);
