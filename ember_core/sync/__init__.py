"""Keeping one person's machines alike through a private git remote."""
