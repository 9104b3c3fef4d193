-- What each memory tells its reader to use, as far as the repository held it when the memory was saved.
-- It is worked out from the text and git, so it is not journalled or exported, and the worker fills in what is missing.
CREATE TABLE memory_references (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    basis TEXT NOT NULL,  -- a digest of the text and of when it was last vouched for; an undo finds its old row
    held TEXT NOT NULL,   -- JSON
    PRIMARY KEY (memory, basis)
) WITHOUT ROWID;

-- The files that hold those things, so that an edit leads to the memories that it may disprove.
CREATE TABLE reference_files (
    path TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (path, memory)
) WITHOUT ROWID;
CREATE INDEX reference_files_by_memory ON reference_files (memory);
