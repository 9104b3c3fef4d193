"""Read-only views of the store, for the command line and the page."""
