-- Memories that are, or were, a file under .ember/memories/. The versions of one file share its path.
CREATE TABLE shared (
    memory TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    path TEXT NOT NULL,
    -- 'present': the file held this version when last seen; 'replaced': it has held another since;
    -- 'removed': it was deleted; 'unwritten': a successor made here, which it has never held
    state TEXT NOT NULL,
    stated TEXT NOT NULL,  -- JSON: a hash of each field as the file last gave it
    mine INTEGER NOT NULL  -- this person shared it, so their changes rewrite the file
) WITHOUT ROWID;
CREATE INDEX shared_by_path ON shared (path);
