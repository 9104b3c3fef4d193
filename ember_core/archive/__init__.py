"""The archive: past sessions and notes, unreviewed, and searched only on request."""
