-- Sessions from which something was destroyed, so that a backup cannot bring back the hooks' copies of it.
CREATE TABLE removals (
    session TEXT NOT NULL,
    until REAL NOT NULL,
    every_turn INTEGER NOT NULL,  -- nothing that it said until then is archived, even if it is read later
    PRIMARY KEY (session, until, every_turn)
) WITHOUT ROWID;

-- JSON: folders that joined the workspace by a merge after the pause, which therefore never covered them.
ALTER TABLE pauses ADD COLUMN spares TEXT NOT NULL DEFAULT '[]';

-- A passage this short was cut out of sentences that had nothing to do with it. See purged.is_distinctive.
DELETE FROM purged WHERE letters < 16 AND NOT (words = letters AND words >= 8);
