"""The hybrid search that memories, the archive and the code index share."""
