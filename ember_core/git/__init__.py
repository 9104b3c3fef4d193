"""What git and the file system say about a checkout."""
