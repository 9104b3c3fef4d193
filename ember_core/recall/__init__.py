"""Choosing the memories to serve, and wording them."""
