-- The turns that the sync remote holds: those that this machine sent, and those that it received.
CREATE TABLE synced (mark BLOB PRIMARY KEY, is_own INTEGER NOT NULL) WITHOUT ROWID;
