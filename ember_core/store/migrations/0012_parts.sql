-- Vectors of the parts of long memories. A part's key is its memory's key times 64, plus its position.
CREATE TABLE memory_parts_vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TRIGGER parts_go_with_the_whole AFTER DELETE ON memories_vectors BEGIN
    DELETE FROM memory_parts_vectors WHERE key BETWEEN old.key * 64 AND old.key * 64 + 63;
END;
-- The worker embeds long memories again, with their parts. Until then they are found by keyword.
DELETE FROM memories_vectors WHERE key IN (SELECT key FROM memories WHERE length(content) > 1000);

-- A calibration now measures cosines alone. The old figure serves until the worker has measured again.
DELETE FROM calibrations WHERE model = '';
UPDATE calibrations SET threshold = threshold + 0.05, newest = 0;

-- The pairs that the dream cycle compares serve in its place.
DROP TABLE shadows;
