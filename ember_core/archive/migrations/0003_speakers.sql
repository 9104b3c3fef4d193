-- What learning needs to know of a turn in order to trust it.
ALTER TABLE turns ADD COLUMN via TEXT;  -- 'answer' or 'refusal', for a user's words that were no prompt
ALTER TABLE turns ADD COLUMN outside INTEGER NOT NULL DEFAULT 0;  -- outside text was read since the last prompt
