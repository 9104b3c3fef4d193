"""SQLite: connections, migrations, backups and the log."""

STORE_FILE = "ember.db"
ARCHIVE_FILE = "archive.db"
WAIT_MS = 30_000  # for a lock, except in a hook
