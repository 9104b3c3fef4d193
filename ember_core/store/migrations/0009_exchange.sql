-- How often each field of a memory has changed, by which import and sync merge. See exchange/versions.py.
CREATE TABLE versions (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    stamps TEXT NOT NULL,  -- JSON: counts and hashes, and no text of the memory
    changed INTEGER NOT NULL,  -- the memory or its links were written to since
    sent INTEGER NOT NULL  -- the sync remote holds what the stamps describe
);
CREATE TRIGGER memory_changed AFTER UPDATE ON memories BEGIN
    UPDATE versions SET changed = 1 WHERE memory = new.key;
END;
CREATE TRIGGER link_added AFTER INSERT ON links BEGIN
    UPDATE versions SET changed = 1 WHERE memory = (SELECT key FROM memories WHERE id = new.source);
END;
CREATE TRIGGER link_removed AFTER DELETE ON links BEGIN
    UPDATE versions SET changed = 1 WHERE memory = (SELECT key FROM memories WHERE id = old.source);
END;

-- The purges that the sync remote tells of. A memory that is still here is only forgotten, until that is confirmed.
CREATE TABLE purge_notices (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- Those deleted here for any reason, such as a retention period, so that no sync brings them back.
CREATE TABLE deleted_memories (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    INSERT OR IGNORE INTO deleted_memories VALUES (old.id);
END;

-- The commit that last changed a shared file, once there is one.
ALTER TABLE shared ADD COLUMN author TEXT;
ALTER TABLE shared ADD COLUMN commit_sha TEXT;

CREATE INDEX memories_reaching ON memories (status) WHERE json_extract(details, '$.note.reach[0]') NOT NULL;
