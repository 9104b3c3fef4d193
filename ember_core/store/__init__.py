"""SQLite: connections, migrations, backups and the log."""
