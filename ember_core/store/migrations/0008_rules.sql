-- A memory's claim to a place in the briefing: 0 for a fact. memory/journal.py keeps it up to date.
ALTER TABLE memories ADD COLUMN rule_weight REAL NOT NULL DEFAULT 0;
UPDATE memories SET rule_weight = rule_strength(coalesce(title || ': ', '') || content, kind);
-- In the order of recall/rulebook.py.
CREATE INDEX memories_rules ON memories (workspace, status, rule_weight + importance + (source NOT IN ('import', 'team')))
    WHERE rule_weight > 0;
