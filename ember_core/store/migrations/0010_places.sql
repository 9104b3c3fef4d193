-- The remote's address as git's config spells it. Hooks compare this; `remote` needs git to expand aliases.
ALTER TABLE repositories ADD COLUMN spelling TEXT;

-- Worktrees, and places that a repository has left, so that a folder which is gone still names its workspace.
CREATE TABLE folders (root TEXT PRIMARY KEY, workspace TEXT NOT NULL) WITHOUT ROWID;
