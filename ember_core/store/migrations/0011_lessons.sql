-- What the next hook that can speak will tell the user. It holds references, and no text.
CREATE TABLE news (
    id INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,  -- or '' for any
    kind TEXT NOT NULL,
    memory INTEGER REFERENCES memories ON DELETE CASCADE
);

-- Formats 1 to 6 are Ember 0.1's. Its user is told once that what is learned waits for review.
INSERT INTO news (workspace, kind) SELECT '', 'upgraded' FROM pragma_user_version WHERE user_version BETWEEN 1 AND 6;
