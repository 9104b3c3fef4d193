"""The life of a memory: save, review, supersede, link, exchange."""
