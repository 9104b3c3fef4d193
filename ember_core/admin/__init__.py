"""Work on all of a person's data at once: moving it, restoring it, purging from it, and pausing its capture."""
