"""One reader for each client's transcript format."""
