"""Definitions, their nesting and their fingerprints, from tree-sitter."""
