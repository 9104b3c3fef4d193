-- Every file is read again by the next view, and what was parsed before is searched until then.
ALTER TABLE versions ADD COLUMN parser INTEGER NOT NULL DEFAULT 1;
ALTER TABLE files ADD COLUMN reason TEXT;  -- why a file without a version was left out
UPDATE files SET stamp = 0;

ALTER TABLE nodes ADD COLUMN size INTEGER NOT NULL DEFAULT 0;  -- bytes
ALTER TABLE chunks ADD COLUMN implemented_at INTEGER;  -- for an overload's stub, the line of its implementation
ALTER TABLE mentions ADD COLUMN imports TEXT NOT NULL DEFAULT '';

-- What static vectors are summed from.
CREATE TABLE word_vectors (model TEXT NOT NULL, word TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (model, word));
